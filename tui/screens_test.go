package tui

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"

	"ackscope/brokers/connect"
	"ackscope/runs"
)

func TestPickRunAndFindItSaved(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("poison", "nats-workqueue", "work=0s")
	u.pointsAt("limit", "left")
	u.sees(`limit +‹ 3 › +max_deliver`)
	u.presses("enter")
	u.sees("gave up on message #10 after 3 attempts", "MAX_DELIVERIES", `NATS 2\S+ \(embedded\)`, "saved ")

	saved := u.savedRuns()
	if len(saved) != 1 || saved[0].Run.Knobs["limit"] != "3" || saved[0].Run.Result.Failing.Fate != runs.Exhausted {
		t.Fatalf("saved %+v", saved)
	}
	u.presses("r")
	u.sees(`▸ .* poison +nats-workqueue .* settled`, filepath.Base(saved[0].Path))
	u.presses("enter")
	u.sees("1 exhausted")
	u.presses("p", "end")
	u.sees("99 ack · 3 nak", `advisories +1`, "EXHAUSTED")
}

func TestChangeAKnobAndRunAgain(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("order", "nats-limits", "work=0s", "in-flight=10")
	u.presses("enter")
	u.sees("broken: 1 2 4-10 3")
	u.presses("e")
	u.pointsAt("max-ack-pending", "1", "enter", "enter")
	u.sees("kept: 1-10", "in-flight 10 · max-ack-pending 1 ")
	if saved := u.savedRuns(); len(saved) != 2 {
		t.Errorf("%d runs were saved, want 2", len(saved))
	}
}

func startLoop(t *testing.T) *user {
	t.Helper()
	u := newUser(t, connect.Choices{})
	u.picks("poison", "nats-limits", "work=0s", "limit=none", "in-flight=10", "budget=10m")
	u.presses("enter")
	u.sees(`LOOP +#10 has come back [\d,]+ times`, `#10 deliver → nak ×[\d,]+`, "99 handled", "1 looping", `[▁-▇] [\d,]+/s`)
	return u
}

func TestWatchALoopAndStopIt(t *testing.T) {
	u := startLoop(t)
	u.presses("space")
	frozen := u.sees("frozen at")
	u.program.Send(ticked{time.Second})
	if later := u.screen(); later != frozen {
		t.Errorf("the frozen screen moved:\n%s\n%s", frozen, later)
	}
	u.presses("space")
	u.sees("running")

	u.presses("z", "home")
	if screen := u.sees("#0  deliver → ack", "below", "frozen"); strings.Contains(screen, "─ broker") {
		t.Errorf("zoom left the other panes:\n%s", screen)
	}
	u.presses("z", "space", "?")
	u.sees("stop the run and save it")
	u.presses("?")
	u.sees("keeps coming back")
	u.presses("x")
	u.program.Send(tea.WindowSizeMsg{Width: 120, Height: 40})
	if rows := strings.Split(u.sees("LOOP", "─ broker"), "\n"); len(rows) != 40 {
		t.Errorf("%d rows after resizing to 40", len(rows))
	}

	u.presses("s")
	u.sees("stopped", "still looping")
	if saved := u.savedRuns(); len(saved) != 1 || saved[0].Run.Ended != runs.Cancelled || saved[0].Run.Result.Failing.Fate != runs.Looping {
		t.Errorf("saved %+v", saved)
	}
}

func TestQuittingSavesTheRun(t *testing.T) {
	for key, interrupted := range map[string]bool{"q": false, "ctrl+c": true} {
		u := startLoop(t)
		u.presses(key)
		<-u.finished
		outcomes := u.model.session.close()
		if len(outcomes) != 1 || outcomes[0].Run.Ended != runs.Cancelled || len(u.savedRuns()) != 1 || u.model.interrupted != interrupted {
			t.Errorf("after %s: %d outcomes, interrupted %v", key, len(outcomes), u.model.interrupted)
		}
	}
}

func TestABadKnobIsExplainedAndCanBeReset(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("poison", "nats-limits", "messages=q")
	u.presses("enter")
	u.sees(`messages is "q", but must be a whole number`)
	u.presses("backspace")
	u.sees(`messages +‹ 100 ›`, `work +30ms`)
}

func TestAnUnreachableBrokerIsAMessage(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_ = listener.Close()

	u := newUser(t, connect.Choices{RabbitMQ: "amqp://me:hunter2@" + address, Kafka: "lab"})
	u.picks("poison", "rabbitmq-quorum")
	u.presses("enter")
	if screen := u.sees("cannot use RabbitMQ at amqp://"+address, "--rabbitmq"); strings.Contains(screen, "hunter2") {
		t.Errorf("the password shows:\n%s", screen)
	}
	u.presses("tab", "tab")
	u.pointsAt("kafka-group")
	u.sees("ackscope lab up kafka")
}

func TestABadFileIsListedWithItsCause(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.presses("r")
	u.sees("and 0 of yours")
	if err := os.WriteFile(filepath.Join(u.store.Dir, "cut.json"), []byte(`{"format": 1,`), 0o600); err != nil {
		t.Fatal(err)
	}
	u.presses("esc", "r")
	u.sees("cut.json +✗ unreadable", `cut\s+short`)
}
