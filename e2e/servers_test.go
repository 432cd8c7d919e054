package e2e

import (
	"cmp"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	gonats "github.com/nats-io/nats.go"
)

// patience only keeps a broken program from hanging the tests.
const patience = 2 * time.Minute

// eventually waits for a state. Its check says what is still wrong.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// requireEmpty allows a confirmed deletion a moment to reach a broker's listings.
func requireEmpty(t *testing.T, held func() []string) {
	t.Helper()
	eventually(t, func() error {
		if left := held(); len(left) > 0 {
			return fmt.Errorf("the brokers still hold %v", left)
		}
		return nil
	})
}

// takenPorts keeps two servers that have not started yet from getting the same.
var takenPorts sync.Map

func freeAddress(t testing.TB) string {
	t.Helper()
	for {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		_ = listener.Close()
		if _, taken := takenPorts.LoadOrStore(listener.Addr().String(), true); !taken {
			return listener.Addr().String()
		}
	}
}

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func writeFile(t testing.TB, path string, lines ...string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	return path
}

// daemon is a broker in a process of its own, which ends with the test.
type daemon struct {
	*os.Process
	address string
}

func startDaemon(t testing.TB, cmd *exec.Cmd, address string) daemon {
	t.Helper()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	return daemon{cmd.Process, address}
}

func (d daemon) awaitListening(t testing.TB) daemon {
	t.Helper()
	eventually(t, func() error {
		conn, err := net.Dial("tcp", d.address)
		if err == nil {
			_ = conn.Close()
		}
		return err
	})
	return d
}

// natsConfigVariable turns the test program into a NATS server.
const natsConfigVariable = "E2E_NATS_CONFIG"

func serveNATS(config string) {
	options, err := server.ProcessConfigFile(config)
	if err != nil {
		panic(err)
	}
	s, err := server.NewServer(options)
	if err != nil {
		panic(err)
	}
	s.Start()
	s.WaitForShutdown()
	os.Exit(0)
}

func startNATS(t testing.TB, config ...string) daemon {
	t.Helper()
	address := freeAddress(t)
	return startNATSAt(t, address, append(config, "listen: "+address, fmt.Sprintf("jetstream {store_dir: %q}", t.TempDir()))...)
}

// startNATSAt takes a whole configuration, so that a server can be started again as it was.
func startNATSAt(t testing.TB, address string, config ...string) daemon {
	t.Helper()
	cmd := exec.Command(os.Args[0])
	cmd.Env, cmd.Stderr = append(os.Environ(), natsConfigVariable+"="+writeFile(t, "nats.conf", config...)), os.Stderr
	return startDaemon(t, cmd, address).awaitListening(t)
}

func jetStream(t testing.TB, address string) (js gonats.JetStreamContext, disconnect func()) {
	t.Helper()
	conn, err := gonats.Connect(address, gonats.NoReconnect())
	if err == nil {
		js, err = conn.JetStream()
	}
	if err != nil {
		t.Fatal(err)
	}
	return js, conn.Close
}

func heldByNATS(t *testing.T, address string) (streams []string) {
	t.Helper()
	js, disconnect := jetStream(t, address)
	defer disconnect()
	if _, err := js.AccountInfo(); err != nil {
		return []string{err.Error()}
	}
	for name := range js.StreamNames() {
		streams = append(streams, name)
	}
	return streams
}
