// Package lab runs real brokers on loopback, without root or Docker. The brokers outlive the command that starts
// them. Each product has a recipe for its own broker, and this package follows it.
//
// A broker is named by its product in lower case, such as "kafka".
package lab

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"

	"ackscope/brokers"
	"ackscope/internal/labkit"
)

// Lab is a place where brokers are installed and run.
type Lab struct {
	// StateDir has a folder for each broker that is up.
	StateDir string
	// CacheDir keeps the downloads.
	CacheDir string
}

// Default returns the user's lab, under the XDG state and cache directories.
func Default() Lab {
	return Lab{
		StateDir: filepath.Join(xdg.StateHome, "ackscope", "lab"),
		CacheDir: labkit.DefaultCacheDir(),
	}
}

// Node is a broker that is up.
type Node struct {
	Address string `json:"address"`
	Version string `json:"version"`
	// Management is the address of its HTTP API, if it has one.
	Management string `json:"management,omitempty"`
	// StreamPort is where RabbitMQ speaks the stream protocol.
	StreamPort int `json:"stream_port,omitempty"`
}

// Status returns a broker's node, if it became ready and still runs. It dials nothing.
func (l Lab) Status(broker string) (node Node, up bool) {
	in, err := l.instanceOf(broker)
	if err != nil {
		return Node{}, false
	}
	data, err := os.ReadFile(in.nodeFile())
	if err != nil || json.Unmarshal(data, &node) != nil || !in.running() {
		return Node{}, false
	}
	return node, true
}

// HasDied reports whether a broker became ready and no longer runs, although nobody took it down.
func (l Lab) HasDied(broker string) bool {
	in, err := l.instanceOf(broker)
	if err != nil {
		return false
	}
	if _, err := os.Stat(in.nodeFile()); err != nil {
		return false
	}
	_, up := l.Status(broker)
	return !up
}

// Up starts a broker unless it is running, and returns once it has carried a message.
func (l Lab) Up(ctx context.Context, broker string, options Options) (Node, error) {
	in, err := l.instanceOf(broker)
	if err != nil {
		return Node{}, err
	}
	if !labkit.Supported {
		return Node{}, errors.New("the lab does not run on Windows; use WSL, or Docker" + labkit.DockerAdvice)
	}
	unlock, err := labkit.Lock(ctx, in.dir)
	if err != nil {
		return Node{}, err
	}
	defer unlock()

	site := options.siteFor(broker)
	site.Dir = in.dir
	site.CacheDir = l.CacheDir
	node, up := l.Status(broker)
	if !up {
		return in.start(ctx, site)
	}
	if site.Version != "" && site.Version != node.Version {
		return Node{}, brokers.Invalid("%s %s is up; run `ackscope lab down %s` before you start %s",
			in.product.NameInLab(), node.Version, broker, site.Version)
	}
	site.Progress("already running")
	return node, in.awaitReady(ctx, node)
}

// Down stops a broker that Up started and deletes its data. It reports whether one was running.
func (l Lab) Down(ctx context.Context, broker string) (stopped bool, err error) {
	in, err := l.instanceOf(broker)
	if err != nil {
		return false, err
	}
	unlock, err := labkit.Lock(ctx, in.dir)
	if err != nil {
		return false, err
	}
	defer unlock()
	return in.remove()
}
