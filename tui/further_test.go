package tui

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/charmbracelet/x/ansi"

	"ackscope/brokers/connect"
	"ackscope/runs"
	"ackscope/runs/recorded"
)

// Each case is a recording from a real broker, shown up to the last event before one that matches.
func TestEachExperimentMakesItsPointOnTheLiveScreen(t *testing.T) {
	isEnd := func(e runs.Event) bool { return e.Kind == runs.KindEnd }
	acks := func(message int) func(runs.Event) bool {
		return func(e runs.Event) bool { return e.Kind == runs.KindAck && e.Message.Is(message) }
	}
	for _, c := range []struct {
		experiment, setup, onFail string
		until                     func(runs.Event) bool
		shows                     []string
	}{
		{"late-reader", "nats-core", "", isEnd, []string{`audit +∘1 +∘2`, `MISSED +audit has not had #1-5`, "it was not"}},
		{"late-reader", "nats-workqueue", "", isEnd, []string{`REFUSED .* audit`, "10099"}},
		{"late-reader", "kafka-group", "", isEnd, []string{`audit +✓1.*✓5 ?▸`, `stored +5`}},
		{"fan-out", "nats-core", "", isEnd, []string{`c1 +✓1.*✓6`, `c2 +✓1.*✓6`}},
		{"away", "kafka-group", "", acks(4), []string{`AWAY +b is not connected`, `b +✓1 +✓2 ?▸·3 +·4`}},
		{"keys", "kafka-group", "", isEnd, []string{`#27 k3`, "IDLE +2 of 5"}},
		{"head-of-line", "kafka-group", "retry", isEnd, []string{`p1 +✓1 ?▸■4 +○7`, "STUCK"}},
		{"head-of-line", "kafka-group", "stop", isEnd, []string{"HALTED +c1 stopped"}},
		{"head-of-line", "kafka-group", "skip", isEnd, []string{`»4 +✓7`, "SKIPPED"}},
		{"head-of-line", "kafka-group", "set-aside", isEnd, []string{"SET ASIDE +#4", "key k1 go ahead"}},
		{"head-of-line", "kafka-group", "pause", func(e runs.Event) bool { return e.Kind == runs.KindFix }, []string{"ALERT +c1 paused p1 at #4", "13 handled"}},
		{"uneven-work", "kafka-group", "", acks(0), []string{`IDLE +2 of 3 consumers have nothing to do, with 5 waiting`, "idle for", `on #0 for`}},
		{"timeout", "kafka-share", "", isEnd, []string{`available → in flight on c\d → timed out after .* → redelivered to c\d`, "duplicate", "‼"}},
		{"crash", "nats-workqueue", "", func(e runs.Event) bool { return e.Attempt == 2 }, []string{"IN LIMBO .* #2", "crashed, holding"}},
		{"crash", "kafka-share", "", isEnd, []string{`CRASH +c\d died holding #2-9`}},
		{"innocent-neighbours", "rabbitmq-quorum", "", isEnd, []string{"DEAD-LETTERED +#1"}},
		{"retention", "nats-limits", "", isEnd, []string{`✓×+✓✓`, `EXPIRED .*-20`}},
		{"compaction", "kafka-group", "", isEnd, []string{`log +· +· +c +· +a +·`, `away .* a=5 b=2! c=3`, "STALE +away still has the row b"}},
	} {
		entries := recorded.List()
		run, err := entries[slices.IndexFunc(entries, func(e runs.Entry) bool {
			return e.Run.Experiment == c.experiment && e.Run.Setup == c.setup && (c.onFail == "" || string(e.Run.Knobs["on-fail"]) == c.onFail)
		})].Open()
		if err != nil {
			t.Fatal(err)
		}
		m, next := idleModel(t), slices.IndexFunc(run.Events, c.until)
		run.Events = append(run.Events[:next], runs.Event{Micros: run.Events[next].Micros})
		screen := ansi.Strip(render(m, liveViewOf(m, run), 80, 24))
		for _, pattern := range c.shows {
			if !regexp.MustCompile(pattern).MatchString(screen) {
				t.Errorf("it does not show %q:\n%s", pattern, screen)
			}
		}
	}
}

func TestThePickerSaysWhyAPairHasNoMeaning(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("timeout", "nats-core")
	u.presses("enter")
	u.sees("Not on nats-core: nothing is acknowledged", `nats-core .* does not apply`)
}

func TestThePickerRunsAFileFromTheScenariosFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("scenarios", 0o700); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{"bad.toml": "\ntitel = 1", "mine.TOML": "title = 'Is it 11?'\nsetup = 'nats-core'\nexpect.handled = 11"} {
		if err := os.WriteFile(filepath.Join("scenarios", name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	u := newUser(t, connect.Choices{})
	u.sees("1 of 27")
	u.pointsAt("bad")
	u.sees(`bad.toml:2: unknown key "titel"`)
	u.presses("down")
	u.sees(`Is it 11\?`, "▸ nats-core")
	u.presses("enter")
	u.sees(`FAILED +handled: expected 11, got 10`)
	u.presses("e")
	u.pointsAt("messages", "11", "enter", "enter")
	u.sees("1 of 1 held")
}

func TestTheMatrixHasAGridForEachGroup(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.presses("m", "n")
	u.sees("late-reader +fan-out", "column 1 of 10")
	u.presses("n", "enter", "right")
	u.sees(`incidents`, `▸!dropped`, "silently dropped after 21")
}
