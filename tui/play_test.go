package tui

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"ackscope/brokers/connect"
	"ackscope/runs"
)

func finishedPoison(t *testing.T, settings ...string) *user {
	t.Helper()
	u := newUser(t, connect.Choices{RabbitMQ: "embedded:4.2"})
	u.picks("poison", "rabbitmq-quorum", slices.Concat([]string{"work=0s", "budget=1s"}, settings)...)
	u.presses("enter")
	u.sees("dead-lettered after 6 attempts")
	return u
}

func TestStepThroughTheRunJustFinished(t *testing.T) {
	u := finishedPoison(t, "in-flight=1")
	u.presses("p", "home", "f")
	first := u.sees("paused", `last event +c1 +#10 nack`, "10 ack · 1 nack", "#10 has failed 1 time")
	u.presses("l", "l", "l")
	u.sees("2 nack|1[12] ack")
	u.presses("h", "left", "h")
	if again := u.screen(); again != first {
		t.Errorf("three steps on and back lead elsewhere:\n%s\n%s", first, again)
	}
	u.presses("F")
	u.sees("Nothing fails before this")
	u.presses("++++++++++++++")
	u.sees(" 16x ")
	u.presses("space")
	u.sees("the end", "99 ack · 6 nack", "1 dead-lettered")
	u.presses("0", "i")
	u.sees("up to 0.0s", "not published yet")
}

func TestTheInspectorTellsAMessagesLife(t *testing.T) {
	u := finishedPoison(t)
	u.presses("i")
	u.sees(`\[†10\]`, "† dead-lettered · 6 attempts", "evidence +read from", `c1 +attempt 1 → nack`, `attempt 6 → nack[\s┃]+x-delivery-count 5`)
	u.presses("end")
	u.sees("x-first-death-reason delivery_limit")
	u.presses("42")
	u.sees(`\[✓42\]`, "✓ handled · 1 attempt", `attempt 1 → ack`)
	u.presses("n")
	u.sees(`\[†10\]`)
}

func TestTheInspectorSumsUpALoop(t *testing.T) {
	u := startLoop(t)
	u.sees(`come back \d,\d{3}|come back \d{3}`)
	u.presses("i", "end")
	u.sees("↻ looping", `attempt 50 → nak`, `[\d,]+ more attempts?, up to number [\d,]+ → nak`)
	u.presses("/")
	if screen := u.sees("show only +#10", "frozen"); strings.Contains(screen, "→ ack") {
		t.Errorf("other messages show:\n%s", screen)
	}
}

func TestFilterThePanes(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("late-reader", "nats-limits", "work=0s", "fail-on=2", "fail-times=1")
	u.presses("enter")
	u.sees("p play")
	u.presses("p", "end")
	for _, c := range []struct {
		filter       string
		panes, lines int
	}{{"", 3, 18}, {"#3", 3, 3}, {"3,4 AUDIT", 1, 2}, {"nak", 3, 3}, {"redelivered c1 c2", 2, 2}, {"failed #1", 3, 0}} {
		u.presses("/", c.filter, "enter")
		screen := u.screen()
		if panes, lines := len(regexp.MustCompile(`[─━] c\d`).FindAllString(screen, -1)), strings.Count(screen, "deliver →"); panes != c.panes || lines != c.lines {
			t.Errorf("%q leaves %d panes and %d lines:\n%s", c.filter, panes, lines, screen)
		}
		if c.filter != "" {
			u.presses("esc")
		}
	}
	u.presses("/", "quack?", "enter")
	u.sees(`this run has no "quack\?"; it has .*nak`)
}

func TestOneKeyGivesTheContrast(t *testing.T) {
	u := finishedPoison(t)
	u.sees("v sets it beside RabbitMQ 4.3")
	u.presses("v")
	u.sees(`RabbitMQ 4\.2 +≠ +stand-in for RabbitMQ 4\.3`, `attempts 6 +≠ .*attempts endless`, "The outcomes differ. +v sets A beside on-fail=reject")
	u.presses("v")
	u.sees("on-fail nack +≠ +on-fail reject", "met the same fates")
	u.presses("tab", "enter")
	u.sees("on-fail reject", "saved ")
	u.presses("esc", "v")
	u.sees("in-flight 10 +≠ +in-flight 1 ", "the end")
	u.presses("esc")
	u.sees("p play")
}

func TestRunTwoPicksSideBySide(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("replay", "nats-workqueue", "messages=10", "work=0s")
	u.presses("v", "tab")
	u.sees("This is A")
	u.picks("replay", "nats-limits", "messages=10", "work=0s")
	u.sees("setup nats-workqueue against nats-limits")
	u.presses("enter")
	u.sees(`A +nats-workqueue +≠ +B +nats-limits`, `replayed 0 +≠ +replayed 10`)

	u.presses("esc", "r")
	u.sees("2 of yours")
	u.presses("v")
	u.sees("Now choose B")
	u.presses("down", "enter")
	u.sees("side by side", "The outcomes differ")
}

func TestLeavingAComparisonStopsItsRuns(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("order", "nats-limits", "work=1h")
	u.presses("v", "enter")
	u.sees("side by side.* running", "1 in hand")
	u.presses("esc")
	u.sees("run both")
	for _, live := range u.model.session.runs {
		if ended := live.Wait().Run.Ended; ended != runs.Cancelled {
			t.Errorf("a run ended as %s", ended)
		}
	}
}

func TestChooseNamesSetupsAndBacksItsClaims(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.presses("c")
	u.sees("belong on a queue", "▸ rabbitmq-quorum", "on-fail=reject", "not tried yet")
	u.presses("right", "end", "l")
	u.sees("belong on a log", "▸ kafka-group")
	u.presses("tab", "end")
	u.sees("It does not fit: it stores nothing")
	u.pointsAt("nats-ordered", "enter")
	u.sees(`nats-ordered +3 of 3 backed`, `fits +✓`, `on NATS 2\S+ \(embedded\)`)
	u.presses("tab", "enter")
	u.sees("late-reader · nats-ordered", "1 of 1 held")
}

// largeRun is a queue's run of a hundred thousand messages, with one in a thousand retried.
func largeRun() runs.Run {
	const messages = 100_000
	var run runs.Run
	add := func(e runs.Event) {
		e.Micros = int64(len(run.Events)) * 30
		run.Events = append(run.Events, e)
	}
	add(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{Messages: messages, Partitions: 1}})
	add(runs.Event{Kind: runs.KindReader, Reader: "r", Rules: &runs.Rules{}})
	for c := range 6 {
		add(runs.Event{Kind: runs.KindJoin, Reader: "r", Consumer: fmt.Sprint("c", c)})
	}
	add(runs.Event{Kind: runs.KindBegin})
	for m := range messages {
		add(runs.Event{Kind: runs.KindPublish, Message: runs.Int(m), Key: "k0", Offset: runs.Int(m)})
	}
	for m := range messages {
		e := runs.Event{Consumer: fmt.Sprint("c", m%6), Message: runs.Int(m), Verb: "ack"}
		kinds := []runs.Kind{runs.KindDeliver, runs.KindFail, runs.KindDeliver, runs.KindAck}
		for _, e.Kind = range kinds[min(m%1000, 1)*2:] {
			add(e)
		}
	}
	add(runs.Event{Kind: runs.KindEnd, Ended: runs.Settled})
	return run
}

// One operation is a key and the frame that answers it.
func BenchmarkSeekInAHundredThousandMessages(b *testing.B) {
	m, run := idleModel(b), largeRun()
	play := newPlayView(newPanes(run.Header, &run, m.picker.setups), nil)
	keys, next, slowest := strings.Fields("end 1 9 left 5 [ F 8 0 7 f ] 3 left 6"), 0, time.Duration(0)
	for b.Loop() {
		start := time.Now()
		play.press(keys[next%len(keys)])
		render(m, play, 80, 24)
		next, slowest = next+1, max(slowest, time.Since(start))
	}
	b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
}
