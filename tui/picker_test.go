package tui

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/runs"
)

// writeFiles writes text files into a folder, by name.
func writeFiles(t *testing.T, folder string, files map[string]string) {
	t.Helper()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func TestPickRunAndFindItSaved(t *testing.T) {
	user := startProgram(t)
	user.picks("poison", "nats-workqueue", "work=0s")
	user.selects("limit")
	user.presses("left")
	user.sees(`limit +‹ 3 › +max_deliver`)
	user.presses("enter")
	user.sees("gave up on message #10 after 3 attempts", `NATS 2\S+ \(embedded\)`, "saved ")
	user.presses("down", "down", "down", "down")
	user.sees("MAX_DELIVERIES")

	saved := user.savedRuns()
	if len(saved) != 1 || saved[0].Run.Knobs["limit"] != "3" || saved[0].Run.Result.Failing.Fate != runs.Exhausted {
		t.Fatalf("saved %+v", saved)
	}
	user.presses("r")
	user.sees(`▸ .* poison +nats-workqueue .* settled`, filepath.Base(saved[0].Path))
	user.presses("enter")
	user.sees("1 exhausted")
	user.presses("p", "end")
	user.sees("99 ack · 3 nak", `advisories +1`, "EXHAUSTED")
}

func TestChangeAKnobAndRunAgain(t *testing.T) {
	user := startProgram(t)
	user.picks("order", "nats-limits", "work=0s", "in-flight=10")
	user.presses("enter")
	user.sees("broken: 1 2 4-10 3")
	user.presses("e")
	user.selects("max-ack-pending")
	user.presses("1", "enter", "enter")
	user.sees("kept: 1-10", "in-flight 10 · max-ack-pending 1 ")
	if saved := user.savedRuns(); len(saved) != 2 {
		t.Errorf("%d runs were saved, want 2", len(saved))
	}
}

func TestABadKnobIsExplainedAndCanBeReset(t *testing.T) {
	user := startProgram(t)
	user.picks("poison", "nats-limits", "messages=q")
	user.presses("enter")
	user.sees(`messages is "q", but must be a whole number`)
	user.presses("backspace")
	user.sees(`messages +‹ 100 ›`, `work +30ms`)
}

func TestAnUnreachableBrokerIsAMessage(t *testing.T) {
	// Take a free port and close it again, so that nothing listens there.
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()

	user := startApp(t, newApp(t, connect.Choices{RabbitMQ: "amqp://me:hunter2@" + address, Kafka: "lab"}))
	user.picks("poison", "rabbitmq-quorum")
	user.presses("enter")
	frame := user.sees("cannot use RabbitMQ at amqp://"+address, "--rabbitmq")
	if strings.Contains(frame, "hunter2") {
		t.Errorf("the password shows:\n%s", frame)
	}
	user.presses("tab", "tab")
	user.selects("kafka-group")
	user.sees("ackscope lab up kafka")
}

func TestANackLoopsOnTheNewerStandInOnly(t *testing.T) {
	user := startProgram(t)
	user.picks("poison", "rabbitmq-quorum", "work=0s")
	user.sees(`rabbitmq-quorum .* stand-in for 4\.3`, "L starts a real RabbitMQ")
	user.presses("b")
	user.sees(`rabbitmq-quorum .* stand-in for 4\.2`)
	user.presses("enter")
	user.sees(`stand-in for RabbitMQ 4\.2 +settled`, "dead-lettered after 6 attempts", `RabbitMQ 4\.3 may differ: b`)
	user.presses("b")
	user.sees(
		`stand-in for RabbitMQ 4\.3 +running`,
		`LOOP .* despite a limit of 5`,
		"not counting a nack",
		"x-acquired-count",
	)
	user.presses("?")
	user.sees(`stand-in for RabbitMQ 4\.3`, "stop the run")
}

// stalledLab is a connector whose lab reports one stage, and then waits until it is told to fail.
type stalledLab struct {
	brokers.Connector
	fail chan error
}

func (s stalledLab) StartLab(ctx context.Context, _ brokers.Setup, progress func(string)) error {
	progress("downloading it")
	select {
	case err := <-s.fail:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestThePickerStartsTheLabWithProgress(t *testing.T) {
	app := newApp(t, connect.Choices{})
	connector := stalledLab{Connector: app.Runner.Connector, fail: make(chan error)}
	app.Runner.Connector = connector
	user := startApp(t, app)
	user.presses("L")
	user.sees("The lab's Kafka: downloading it")
	connector.fail <- errors.New("Kafka needs Java 17\nOr use Docker")
	user.sees(`✗ Kafka needs Java 17 *\n +Or use Docker`)
}

func TestThePickerSaysWhyAPairHasNoMeaning(t *testing.T) {
	user := startProgram(t)
	user.picks("timeout", "nats-core")
	user.presses("enter")
	user.sees("Not on nats-core: nothing is acknowledged", `nats-core .* does not apply`)
}

func TestThePickerRunsAFileFromTheScenariosFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	writeFiles(t, "scenarios", map[string]string{
		"bad.toml":  "\ntitel = 1",
		"mine.TOML": "title = 'Is it 11?'\nsetup = 'nats-core'\nexpect.handled = 11",
	})
	user := startProgram(t)
	user.sees("1 of 49")
	user.selects("bad")
	user.sees(`bad.toml:2: unknown key "titel"`)
	user.presses("down")
	user.sees(`Is it 11\?`, "It runs on nats-core")
	user.presses("enter")
	user.sees(`FAILED +handled: expected 11, got 10`)
	user.presses("e")
	user.selects("messages")
	user.presses("11", "enter", "enter")
	user.sees("1 of 1 held")
}
