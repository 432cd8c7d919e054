// Package lab runs real Kafka and RabbitMQ on loopback, without root or Docker.
// The brokers outlive the command that starts them.
package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"

	"ackscope/brokers"
	"ackscope/brokers/rabbitmq"
)

// The brokers that a lab can run.
const (
	Kafka    = "kafka"
	RabbitMQ = "rabbitmq"
)

const (
	nodeFile = "node.json"
	logFile  = "broker.log"
	// startTimeout allows for a first start on a Raspberry Pi.
	startTimeout = 4 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Lab is a place where brokers are installed and run.
type Lab struct {
	StateDir string
	CacheDir string
}

// Default returns the user's lab, under the XDG state and cache directories.
func Default() Lab {
	return Lab{StateDir: filepath.Join(xdg.StateHome, "ackscope", "lab"), CacheDir: filepath.Join(xdg.CacheHome, "ackscope")}
}

// Node is a broker that is up.
type Node struct {
	Address    string `json:"address"`
	Version    string `json:"version"`
	Management string `json:"management,omitempty"`
	// StreamPort is where RabbitMQ speaks the stream protocol.
	StreamPort int `json:"stream_port,omitempty"`
}

// FullAddress is the address with all that an adapter needs to know.
func (n Node) FullAddress() string {
	if n.StreamPort == 0 {
		return n.Address
	}
	return fmt.Sprintf("%s?%s=%d", n.Address, rabbitmq.StreamPortOption, n.StreamPort)
}

// Options adjust how a broker is brought up.
type Options struct {
	// KafkaVersion is fetched from Maven. If empty, KAFKA_HOME or DefaultKafkaVersion is used.
	KafkaVersion string
	// RabbitMQVersion is fetched from conda-forge. If empty, one on PATH or else the newest known is used.
	RabbitMQVersion string
	// RabbitMQConfig holds further lines for rabbitmq.conf.
	RabbitMQConfig []string
	// Progress is told of each stage.
	Progress func(stage string)
}

// recipe is how one kind of broker is run.
type recipe struct {
	// processes are named in the order in which they are stopped.
	processes []string
	setups    []brokers.Setup
	start     func(ctx context.Context, s site) (Node, error)
}

func recipeFor(broker string) (recipe, error) {
	switch broker {
	case Kafka:
		return kafkaRecipe(), nil
	case RabbitMQ:
		return rabbitRecipe(), nil
	}
	return recipe{}, fmt.Errorf("the lab has no broker %q", broker)
}

// site is the folder of one broker, while it is being brought up.
type site struct {
	Options
	dir, cache string
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) write(name string, lines ...string) error {
	return maybe.WriteFile(s.path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

func (l Lab) dir(broker string) string { return filepath.Join(l.StateDir, broker) }

// Status returns a broker's node, if it became ready and still runs. It dials nothing.
func (l Lab) Status(broker string) (node Node, up bool) {
	recipe, err := recipeFor(broker)
	if err != nil {
		return Node{}, false
	}
	data, err := os.ReadFile(filepath.Join(l.dir(broker), nodeFile))
	if err != nil || json.Unmarshal(data, &node) != nil || !recipe.running(l.dir(broker)) {
		return Node{}, false
	}
	return node, true
}

// HasDied reports whether a broker became ready and no longer runs, although nobody took it down.
func (l Lab) HasDied(broker string) bool {
	_, err := os.Stat(filepath.Join(l.dir(broker), nodeFile))
	_, up := l.Status(broker)
	return err == nil && !up
}

func (r recipe) running(dir string) bool {
	for _, name := range r.processes {
		if !(process{dir, name}).running() {
			return false
		}
	}
	return true
}

func (r recipe) stop(dir string) (stopped bool, err error) {
	for _, name := range r.processes {
		p := process{dir, name}
		stopped = stopped || p.running()
		err = errors.Join(err, p.stop())
	}
	return stopped, err
}

// Up starts a broker unless it is running, and returns once it has carried a message.
func (l Lab) Up(ctx context.Context, broker string, options Options) (Node, error) {
	recipe, err := recipeFor(broker)
	if err != nil {
		return Node{}, err
	}
	if !supported {
		return Node{}, errors.New("the lab does not run on Windows; use WSL, or Docker" + composeCommands)
	}
	unlock, err := lock(ctx, l.dir(broker))
	if err != nil {
		return Node{}, err
	}
	defer unlock()

	if node, up := l.Status(broker); up {
		if broker == Kafka && options.KafkaVersion != "" && options.KafkaVersion != node.Version {
			return Node{}, brokers.Invalid("Kafka %s is up; run `ackscope lab down kafka` before you start %s", node.Version, options.KafkaVersion)
		}
		options.Progress("already running")
		return node, awaitService(ctx, recipe, l.dir(broker), node)
	}
	if _, err := l.clear(broker, recipe); err != nil {
		return Node{}, err
	}
	s := site{Options: options, dir: l.dir(broker), cache: l.CacheDir}
	node, err := s.bringUp(ctx, recipe)
	if err != nil {
		_, stopErr := recipe.stop(s.dir)
		return Node{}, errors.Join(withLogTail(err, s.path(logFile)), stopErr)
	}
	return node, nil
}

func (s site) bringUp(ctx context.Context, recipe recipe) (Node, error) {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return Node{}, err
	}
	node, err := recipe.start(ctx, s)
	if err != nil {
		return Node{}, err
	}
	s.Progress("waiting until it carries a message")
	if err := awaitService(ctx, recipe, s.dir, node); err != nil {
		return Node{}, err
	}
	data, err := json.Marshal(node)
	if err != nil {
		return Node{}, err
	}
	return node, s.write(nodeFile, string(data))
}

// Down stops a broker that Up started and deletes its data. It reports whether one was running.
func (l Lab) Down(ctx context.Context, broker string) (stopped bool, err error) {
	recipe, err := recipeFor(broker)
	if err != nil {
		return false, err
	}
	unlock, err := lock(ctx, l.dir(broker))
	if err != nil {
		return false, err
	}
	defer unlock()
	return l.clear(broker, recipe)
}

func (l Lab) clear(broker string, recipe recipe) (stopped bool, err error) {
	if stopped, err = recipe.stop(l.dir(broker)); err != nil {
		return stopped, err
	}
	return stopped, os.RemoveAll(l.dir(broker))
}

// lock keeps two commands from working on one folder at once.
func lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, fmt.Errorf("%w; point XDG_STATE_HOME and XDG_CACHE_HOME at writable folders", err)
	}
	file := flock.New(dir + ".lock")
	if _, err := file.TryLockContext(ctx, pollInterval); err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}

// freePorts finds n loopback ports that nothing listens on now.
func freePorts(n int) ([]int, error) {
	ports := make([]int, n)
	for i := range ports {
		listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
		if err != nil {
			return nil, err
		}
		// Held until all are chosen, so that they differ.
		defer listener.Close()
		ports[i] = listener.Addr().(*net.TCPAddr).Port
	}
	return ports, nil
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }
