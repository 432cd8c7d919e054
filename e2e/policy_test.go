//go:build unix

package e2e

import (
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"ackscope/brokers/rabbitmq"
)

// startStandIn gives the address of a stand-in for RabbitMQ 4.3, which the program takes for the user's own broker.
func startStandIn(t *testing.T) string {
	server := must(rabbitmq.Embedded()[0].Start())
	t.Cleanup(func() { _ = server.Close() })
	return server.Address()
}

// Before 4.2.5, the management API leaves the policy out of an answer that has no statistics.
func TestThePolicyGuardDoesNotFailOpen(t *testing.T) {
	const (
		bare     = `{"arguments": {}}`
		policed  = `{"arguments": {}, "policy": "house", "effective_policy_definition": {"dead-letter-exchange": "real"}}`
		matching = `[{"pattern": "^ackscope"}]`
	)
	address := startStandIn(t)
	for name, c := range map[string]struct {
		policies, withStatistics string
		code                     int
		says                     string
	}{
		"the statistics have the policy":   {matching, policed, 3, `sends this queue's dead letters to the exchange "real"`},
		"a pattern that Go cannot read":    {`[{"pattern": "^(?!amq)"}]`, policed, 3, "sends this queue's dead letters"},
		"the list of policies is withheld": {"", policed, 3, "sends this queue's dead letters"},
		"the statistics are off":           {matching, bare, 3, "does not say which policy applies"},
		"no policy matches":                {`[{"pattern": "^orders"}]`, bare, 0, "none applies"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api := fakeManagement(t, func(path string) string {
				switch {
				case strings.Contains(path, "policies/"):
					return c.policies
				case strings.Contains(path, "disable_stats"):
					return bare
				}
				return c.withStatistics
			})
			told := mustExit(t, c.code, "run", "silent-drop", "--rabbitmq", address, "--rabbitmq-management", api, "--runs-dir", t.TempDir())
			if !strings.Contains(told, c.says) || c.code != 0 && strings.Contains(told, "publishing") {
				t.Error(told)
			}
		})
	}
}

func TestWithoutTheManagementAPIARunWarnsAndGoesOn(t *testing.T) {
	if _, stderr, code := runFile(t, `setup = "rabbitmq-quorum"`, "--rabbitmq", startStandIn(t)); code != 0 || !strings.Contains(stderr, "warning: a policy could") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func TestDoctorDialsTheStreamPortOnlyIfItIsNamed(t *testing.T) {
	address := startStandIn(t)
	if told := mustExit(t, 0, "doctor", "rabbitmq", "--rabbitmq", address); !strings.Contains(told, "not tried  rabbitmq-superstream") {
		t.Error(told)
	}
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	var dialled atomic.Bool
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			dialled.Store(true)
			_ = conn.Close()
		}
	}()
	mustExit(t, 3, "doctor", "rabbitmq", "--rabbitmq", address+"?stream_port="+portOf(listener.Addr().String()))
	if !dialled.Load() {
		t.Error("the port that was named is not dialled")
	}
}
