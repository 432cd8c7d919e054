package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"ackscope/brokers/rabbitmq"
)

// condaRabbitMQ is the newest RabbitMQ that conda-forge has.
const condaRabbitMQ = "4.2.5"

func rabbitRecipe() recipe {
	return recipe{processes: []string{"rabbitmq", "epmd"}, setups: rabbitmq.Setups(), start: startRabbit}
}

// rabbitInstall is a RabbitMQ on disk.
type rabbitInstall struct {
	server, epmd, version string
	searchPath            string // a PATH on which its Erlang comes first
}

func startRabbit(ctx context.Context, s site) (Node, error) {
	install, err := findRabbit(ctx, s)
	if err != nil {
		return Node{}, err
	}
	ports, err := freePorts(5)
	if err != nil {
		return Node{}, err
	}
	amqpPort, httpPort, distributionPort, epmdPort, streamPort := ports[0], ports[1], ports[2], ports[3], ports[4]
	if err := s.write("rabbitmq.conf",
		"listeners.tcp.1 = "+loopback(amqpPort),
		"stream.listeners.tcp.1 = "+loopback(streamPort), "stream.advertised_host = 127.0.0.1",
		"management.tcp.ip = 127.0.0.1",
		fmt.Sprint("management.tcp.port = ", httpPort),
		"distribution.listener.interface = 127.0.0.1",
		"log.console = true", "log.console.use_colors = off", "log.file = false",
		strings.Join(s.RabbitMQConfig, "\n"),
	); err != nil {
		return Node{}, err
	}
	if err := s.write("enabled_plugins", "[rabbitmq_management, rabbitmq_stream]."); err != nil {
		return Node{}, err
	}
	// Before 4.3, consumer timeouts are checked at this interval, which is a minute by default.
	if err := s.write("advanced.config", "[{rabbit, [{channel_tick_interval, 100}]}]."); err != nil {
		return Node{}, err
	}

	// Nothing of the user's environment or of a system-wide RabbitMQ reaches this node.
	environment := []string{
		"PATH=" + install.searchPath, "LANG=C.UTF-8", "HOME=" + s.dir,
		"ERL_EPMD_ADDRESS=127.0.0.1", fmt.Sprint("ERL_EPMD_PORT=", epmdPort),
		"RABBITMQ_NODENAME=ackscope@localhost", fmt.Sprint("RABBITMQ_DIST_PORT=", distributionPort),
		"RABBITMQ_CONF_ENV_FILE=" + s.path("rabbitmq-env.conf"),
		"RABBITMQ_CONFIG_FILE=" + s.path("rabbitmq.conf"),
		"RABBITMQ_ADVANCED_CONFIG_FILE=" + s.path("advanced.config"),
		"RABBITMQ_ENABLED_PLUGINS_FILE=" + s.path("enabled_plugins"),
		"RABBITMQ_MNESIA_BASE=" + s.path("data"),
		"RABBITMQ_LOG_BASE=" + s.path("log"),
		"RABBITMQ_PID_FILE=" + s.path("beam.pid"),
		// Erlang's schedulers spin while they wait, which starves the consumers on a small machine.
		"RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS=-kernel inet_dist_use_interface {127,0,0,1} -start_epmd false +sbwt none +sbwtdcpu none +sbwtdio none",
	}
	s.Progress("starting RabbitMQ " + install.version)
	// Erlang would start epmd as a daemon that nobody could later tell from the user's own.
	epmd, server := exec.Command(install.epmd), exec.Command(install.server)
	epmd.Env, server.Env = environment, environment
	if err := (process{s.dir, "epmd"}).start(epmd); err != nil {
		return Node{}, err
	}
	node := Node{Address: "amqp://" + loopback(amqpPort), Version: install.version, Management: "http://" + loopback(httpPort), StreamPort: streamPort}
	return node, process{s.dir, "rabbitmq"}.start(server)
}

func findRabbit(ctx context.Context, s site) (rabbitInstall, error) {
	if s.RabbitMQVersion != "" {
		return rabbitFromConda(ctx, s, s.RabbitMQVersion)
	}
	if install, found := rabbitOnPath(s); found {
		return install, nil
	}
	return rabbitFromConda(ctx, s, condaRabbitMQ)
}

// rabbitOnPath finds a RabbitMQ 4 that the user has installed.
func rabbitOnPath(s site) (rabbitInstall, bool) {
	server, err := exec.LookPath("rabbitmq-server")
	if err != nil {
		return rabbitInstall{}, false
	}
	// Linux packages put a wrapper on PATH that insists on root. The scripts themselves do not.
	if unwrapped, err := exec.LookPath(filepath.Join(filepath.Dir(server), "../lib/rabbitmq/bin/rabbitmq-server")); err == nil {
		server = unwrapped
	}
	version := installedVersion(server)
	epmd, err := exec.LookPath("epmd")
	if err != nil || !strings.HasPrefix(version, "4.") {
		s.Progress(fmt.Sprintf("passing over %s: the lab needs RabbitMQ 4, with Erlang's epmd on PATH", server))
		return rabbitInstall{}, false
	}
	return rabbitInstall{server: server, epmd: epmd, version: version, searchPath: os.Getenv("PATH")}, true
}

// installedVersion reads the name of the server's own plugin. Asking rabbitmqctl
// would leave an epmd daemon behind, listening on every interface.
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

func rabbitFromConda(ctx context.Context, s site, version string) (rabbitInstall, error) {
	prefix, err := s.install(ctx, "rabbitmq-"+version, func(prefix string) error {
		for _, name := range []string{"micromamba", "mamba", "conda"} {
			if tool, err := exec.LookPath(name); err == nil {
				create := exec.CommandContext(ctx, tool, "create", "--yes", "--prefix", prefix,
					"--override-channels", "--channel", "conda-forge", "rabbitmq-server="+version)
				create.Env = append(os.Environ(), "CONDA_PKGS_DIRS="+filepath.Join(s.cache, "conda"))
				return s.runTool(fmt.Sprintf("downloading RabbitMQ %s with %s, once", version, name), create)
			}
		}
		return missing("RabbitMQ comes from conda-forge, and micromamba, mamba and conda are not on PATH: " +
			"install one (macOS: brew install micromamba; elsewhere see mamba.readthedocs.io), or put a rabbitmq-server 4.x on PATH.")
	})
	bin := filepath.Join(prefix, "bin")
	return rabbitInstall{
		server: filepath.Join(prefix, "lib", "rabbitmq", "sbin", "rabbitmq-server"), epmd: filepath.Join(bin, "epmd"),
		version: version, searchPath: bin + string(os.PathListSeparator) + os.Getenv("PATH"),
	}, err
}
