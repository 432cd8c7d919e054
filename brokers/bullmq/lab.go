package bullmq

import (
	"context"
	"os/exec"
	"path/filepath"
	"strconv"

	"ackscope/brokers/bullmq/internal/node"
	"ackscope/internal/labkit"
)

const labProcess = "valkey"

var labServer = labkit.Server{
	Name: "Valkey", Version: "9.1.0",
	Otherwise: "put valkey-server or redis-server on PATH (Debian: apt install redis-server; macOS: brew install valkey)",
	Docker: `:
  docker run --detach --publish 127.0.0.1:6379:6379 valkey/valkey
  ackscope --redis redis://127.0.0.1:6379`,
}

func labRecipe() *labkit.Recipe {
	return &labkit.Recipe{Processes: []string{labProcess}, Start: startInLab, OnRequest: true}
}

// startInLab installs the library and a server if need be, and launches the server. It keeps nothing on disk.
func startInLab(ctx context.Context, site labkit.Site) (labkit.Node, error) {
	if _, err := node.Install(ctx, site.Progress); err != nil {
		return labkit.Node{}, err
	}
	program, err := findServer(ctx, site)
	if err != nil {
		return labkit.Node{}, err
	}
	ports, err := labkit.FreePorts(1)
	if err != nil {
		return labkit.Node{}, err
	}
	site.Progress("starting " + filepath.Base(program))
	server := exec.Command(program,
		"--bind", "127.0.0.1", "--port", strconv.Itoa(ports[0]), "--save", "", "--appendonly", "no")
	started := labkit.Node{Address: "redis://" + labkit.Loopback(ports[0]), Version: node.Version}
	return started, site.Launch(labProcess, server)
}

// findServer takes the user's own Valkey or Redis, or else downloads Valkey.
func findServer(ctx context.Context, site labkit.Site) (program string, _ error) {
	for _, name := range []string{"valkey-server", "redis-server"} {
		if program, err := exec.LookPath(name); err == nil {
			return program, nil
		}
	}
	prefix, err := site.Install(ctx, "valkey-"+labServer.Version, func(prefix string) error {
		return labServer.FromConda(ctx, site, "valkey-server", prefix)
	})
	return filepath.Join(prefix, "bin", "valkey-server"), err
}
