package rabbitmq

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ackscope/internal/labkit"
)

// newestOnConda is the newest RabbitMQ that conda-forge has.
const newestOnConda = "4.2.5"

// installation is a RabbitMQ on disk.
type installation struct {
	server, epmd string // the two programs
	version      string
	searchPath   string // a PATH on which its Erlang comes first
}

// findInstallation takes the version that is asked for, else the user's own RabbitMQ, else the newest download.
func findInstallation(ctx context.Context, site labkit.Site) (installation, error) {
	if site.Version != "" {
		return installFromConda(ctx, site, site.Version)
	}
	if installed, found := installationOnPath(site); found {
		return installed, nil
	}
	return installFromConda(ctx, site, newestOnConda)
}

// installationOnPath finds a RabbitMQ 4 that the user has installed.
func installationOnPath(site labkit.Site) (_ installation, found bool) {
	server, err := exec.LookPath("rabbitmq-server")
	if err != nil {
		return installation{}, false
	}
	// Linux packages put a wrapper on PATH that insists on root. The script behind it does not.
	script := filepath.Join(filepath.Dir(server), "../lib/rabbitmq/bin/rabbitmq-server")
	if unwrapped, err := exec.LookPath(script); err == nil {
		server = unwrapped
	}
	version := installedVersion(server)
	epmd, err := exec.LookPath("epmd")
	if err != nil || !strings.HasPrefix(version, "4.") {
		site.Progress(fmt.Sprintf("passing over %s: the lab needs RabbitMQ 4, with Erlang's epmd on PATH", server))
		return installation{}, false
	}
	return installation{server: server, epmd: epmd, version: version, searchPath: os.Getenv("PATH")}, true
}

// installedVersion reads the version from the name of the server's own plugin, or is empty.
// Asking rabbitmqctl would leave an epmd daemon behind, listening on every interface.
func installedVersion(server string) string {
	script, _ := filepath.EvalSymlinks(server)
	plugins, _ := os.ReadDir(filepath.Join(script, "..", "..", "plugins"))
	for _, plugin := range plugins {
		if version, found := strings.CutPrefix(plugin.Name(), "rabbit-"); found {
			return strings.TrimSuffix(version, ".ez")
		}
	}
	return ""
}

// installFromConda downloads a version into the cache, unless it is there.
func installFromConda(ctx context.Context, site labkit.Site, version string) (installation, error) {
	server := labkit.Server{
		Name: Product, Version: version, Otherwise: "put a rabbitmq-server 4.x on PATH", Docker: labkit.DockerAdvice,
	}
	prefix, err := site.Install(ctx, "rabbitmq-"+version, func(prefix string) error {
		return server.FromConda(ctx, site, "rabbitmq-server", prefix)
	})
	if err != nil {
		return installation{}, err
	}
	bin := filepath.Join(prefix, "bin")
	return installation{
		server:     filepath.Join(prefix, "lib", "rabbitmq", "sbin", "rabbitmq-server"),
		epmd:       filepath.Join(bin, "epmd"),
		version:    version,
		searchPath: bin + string(os.PathListSeparator) + os.Getenv("PATH"),
	}, nil
}
