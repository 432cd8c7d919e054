// Package node runs the real BullMQ library, in Node processes that script/bridge.cjs drives.
package node

import (
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/cespare/xxhash/v2"
	"golang.org/x/mod/semver"

	"ackscope/brokers"
	"ackscope/internal/labkit"
)

const (
	// Version is the BullMQ that script/package.json pins.
	Version    = "6.9.0"
	oldestNode = "v20"
	scriptName = "bridge.cjs"
)

//go:embed script/bridge.cjs script/package.json script/package-lock.json
var embedded embed.FS

// scriptFiles cannot fail, since the folder is compiled in.
var scriptFiles, _ = fs.Sub(embedded, "script")

// Installation is a Node, and a folder with the script and the library.
type Installation struct {
	NodeVersion string
	node, dir   string
}

// folderName changes with the files, so that two releases of ackscope can share the cache.
func folderName() string {
	digest := xxhash.New()
	for _, name := range []string{scriptName, "package-lock.json"} {
		data, _ := fs.ReadFile(scriptFiles, name)
		_, _ = digest.Write(data)
	}
	return fmt.Sprintf("bullmq-%s-%08x", Version, uint32(digest.Sum64()))
}

// IsInstalled is false until the library has been downloaded.
func IsInstalled() bool { return labkit.Site{CacheDir: labkit.DefaultCacheDir()}.Has(folderName()) }

// Install finds Node, and downloads the library into the user's cache unless it is there.
func Install(ctx context.Context, progress func(stage string)) (found Installation, err error) {
	if found.node, err = exec.LookPath("node"); err != nil {
		return found, missing("node is not on PATH")
	}
	printed, _ := exec.CommandContext(ctx, found.node, "--version").Output()
	version := strings.TrimSpace(string(printed))
	if semver.Compare(version, oldestNode) < 0 {
		return found, missing(fmt.Sprintf("%s gives its version as %q", found.node, version))
	}
	found.NodeVersion = strings.TrimPrefix(version, "v")

	site := labkit.Site{CacheDir: labkit.DefaultCacheDir(), Progress: progress}
	found.dir, err = site.Install(ctx, folderName(), func(dir string) error {
		site.Dir = dir
		return download(ctx, site)
	})
	return found, err
}

// download takes exactly the packages of the lock file, and runs none of their install scripts.
func download(ctx context.Context, site labkit.Site) error {
	npm, err := exec.LookPath("npm")
	if err != nil {
		return missing("npm is not on PATH")
	}
	if err := os.CopyFS(site.Dir, scriptFiles); err != nil {
		return err
	}
	install := exec.CommandContext(
		ctx,
		npm,
		"ci",
		"--omit=dev",
		"--omit=optional",
		"--ignore-scripts",
		"--no-audit",
		"--no-fund",
	)
	install.Dir = site.Dir
	if err := site.RunTool("downloading BullMQ "+Version+" with npm, once", install); err != nil {
		return brokers.Unsupported(
			"%w\nCheck that npm can reach its registry, or use the stand-in with --redis embedded",
			err,
		)
	}
	return nil
}

func missing(what string) error {
	return brokers.Unsupported("the real BullMQ needs Node %s or later with npm, and %s: install them (see nodejs.org; "+
		"Debian 13: apt install nodejs npm; macOS: brew install node), or use the stand-in with --redis embedded",
		strings.TrimPrefix(oldestNode, "v"), what)
}

func (in Installation) command() *exec.Cmd {
	return exec.Command(in.node, filepath.Join(in.dir, scriptName))
}
