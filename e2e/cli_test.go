package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", filepath.Join(scratch, "bin")+string(os.PathListSeparator)+env.Getenv("PATH"))
			env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, "state"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "save": save},
	})
}

// exits is the script command `exits CODE PROGRAM ARGS...`.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	got := "0"
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		got = strings.TrimPrefix(err.Error(), "exit status ")
	}
	if got != args[0] {
		ts.Fatalf("exit %s, want %s", got, args[0])
	}
}

// save is the script command `save FILE ARGS...`, which keeps a run under a known name.
func save(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("ackscope", append([]string{"run", "--json"}, args[1:]...)...))
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(ts.ReadFile("stdout")), 0o600))
}

func TestAnUnreachableBrokerExits3AndIsNamed(t *testing.T) {
	for setup, scheme := range map[string]string{"kafka-group": "", "rabbitmq-quorum": "amqp://me:hunter2@", "nats-limits": "nats://me:hunter2@"} {
		for _, silent := range []bool{false, true} {
			t.Run(setup+" silent="+strconv.FormatBool(silent), func(t *testing.T) {
				t.Parallel()
				// A listener that never accepts lets a client connect, and then says nothing.
				listener, err := net.Listen("tcp", "127.0.0.1:0")
				if err != nil {
					t.Fatal(err)
				}
				defer listener.Close()
				if !silent {
					_ = listener.Close()
				}
				flag, _, _ := strings.Cut(setup, "-")
				address, dir := listener.Addr().String(), t.TempDir()
				stdout, stderr, code := finish(t, ackscope("run", "poison", setup, "--"+flag, scheme+address, "--runs-dir", dir))
				if code != 3 || stdout != "" || !strings.Contains(stderr, address) || strings.Contains(stderr, "hunter2") {
					t.Errorf("exit %d, stdout %q, stderr %q", code, stdout, stderr)
				}
				if files, _ := os.ReadDir(dir); len(files) > 0 {
					t.Errorf("it saved %v", files)
				}
			})
		}
	}
}
