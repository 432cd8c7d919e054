package labkit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// This file finds the tools with which the lab fetches and runs a server.

const oldestJava = 17

var javaVersion = regexp.MustCompile(`version "(\d+)`)

// Server describes what is being installed, for the progress and the errors.
type Server struct {
	Name    string
	Version string
	// Otherwise is a further way to get it, in words that follow "or". It may be empty.
	Otherwise string
	// Docker says how to run it in Docker instead, in the form of DockerAdvice.
	Docker string
}

// missing is the error for a tool that the user has to install. The advice says which, and how.
func (s Server) missing(advice, otherwise string) error {
	if otherwise != "" {
		advice += ", or " + otherwise
	}
	return fmt.Errorf("%s.\nOr use Docker%s", advice, s.Docker)
}

// Java returns the java command of JAVA_HOME or else of PATH, if it is new enough.
func (s Server) Java(ctx context.Context) (string, error) {
	java := "java"
	if home := os.Getenv("JAVA_HOME"); home != "" {
		java = filepath.Join(home, "bin", "java")
	}
	unusable := func(why string) error {
		const format = "%s needs Java %d or later, and %q %s: " +
			"install a JRE (Debian: apt install default-jre-headless; macOS: brew install openjdk)"
		return s.missing(fmt.Sprintf(format, s.Name, oldestJava, java, why), "set JAVA_HOME")
	}

	output, _ := exec.CommandContext(ctx, java, "-version").CombinedOutput()
	found := javaVersion.FindSubmatch(output)
	if found == nil {
		return "", unusable("does not run")
	}
	if major, _ := strconv.Atoi(string(found[1])); major < oldestJava {
		return "", unusable("is older")
	}
	return java, nil
}

// FromMaven copies into libs the jars that a Maven project depends on. The project gets the server's version
// as the property server.version.
func (s Server) FromMaven(ctx context.Context, site Site, project, libs string) error {
	mvn, err := exec.LookPath("mvn")
	if err != nil {
		return s.missing(s.Name+" is fetched with Maven, and mvn is not on PATH: "+
			"install it (Debian: apt install maven; macOS: brew install maven)", s.Otherwise)
	}
	if err := site.Write("pom.xml", project); err != nil {
		return err
	}
	download := exec.CommandContext(ctx, mvn,
		"--batch-mode", "--no-transfer-progress", "--update-snapshots", "--file", site.Path("pom.xml"),
		"-Dmaven.repo.local="+filepath.Join(site.CacheDir, "maven"), "-Dserver.version="+s.Version,
		"-DincludeScope=runtime", "-DoutputDirectory="+libs, "dependency:copy-dependencies")
	return site.RunTool(fmt.Sprintf("downloading %s %s with Maven, once", s.Name, s.Version), download)
}

// FromConda installs a package of conda-forge, in the server's version, into a new environment at prefix.
func (s Server) FromConda(ctx context.Context, site Site, packageName, prefix string) error {
	for _, name := range []string{"micromamba", "mamba", "conda"} {
		tool, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		create := exec.CommandContext(ctx, tool, "create", "--yes", "--prefix", prefix,
			"--override-channels", "--channel", "conda-forge", packageName+"="+s.Version)
		create.Env = append(os.Environ(), "CONDA_PKGS_DIRS="+filepath.Join(site.CacheDir, "conda"))
		return site.RunTool(fmt.Sprintf("downloading %s %s with %s, once", s.Name, s.Version, name), create)
	}
	return s.missing(s.Name+" comes from conda-forge, and micromamba, mamba and conda are not on PATH: "+
		"install one (macOS: brew install micromamba; elsewhere see mamba.readthedocs.io)", s.Otherwise)
}
