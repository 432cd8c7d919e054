package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
)

// row is one of the 34 results that DevOps Daily published in "Queue or Log?"
// (repository queue-or-log) for Kafka 4.3.1, RabbitMQ 4.3.6 and NATS 2.15.0.
// They are oracles for the tests: the product never reads them.
type row struct {
	experiment, setup, settings string
	want                        []check
}

// check returns what is wrong with a run, or nothing.
type check func(runs.Run) string

const neverSettles = " budget=3s"

var published = []row{
	{"replay", "kafka-group", "", replays(1000)},
	{"replay", "kafka-share", "", append(replays(1000), refusesResetWith("NON_EMPTY_GROUP"))},
	{"replay", "rabbitmq-quorum", "", replays(0)},
	{"replay", "rabbitmq-stream", "", replays(1000)},
	{"replay", "nats-workqueue", "", append(replays(0), gauge("stored", 0))},
	{"replay", "nats-limits", "", replays(1000)},

	{"poison", "kafka-group", neverSettles, []check{blocks}},
	{"poison", "kafka-share", "", []check{givesUp(runs.Archived, 5), evidence("a plain read still finds it")}},
	{"poison", "rabbitmq-quorum", "on-fail=nack limit=default dead-letter=false in-flight=10" + neverSettles, []check{on42Else(givesUp(runs.Dropped, 21), loops)}},
	{"poison", "rabbitmq-quorum", "on-fail=nack limit=5 dead-letter=true in-flight=10" + neverSettles, []check{on42Else(givesUp(runs.DeadLettered, 6), loops)}},
	{"poison", "rabbitmq-quorum", "on-fail=reject limit=5 dead-letter=true in-flight=10", []check{givesUp(runs.DeadLettered, 6)}},
	{"poison", "rabbitmq-stream", neverSettles, []check{blocks}},
	{"poison", "nats-workqueue", "limit=5 in-flight=1", []check{givesUp(runs.Exhausted, 5), gauge("advisories", 1), gauge("stored", 1)}},
	{"poison", "nats-limits", "limit=5 in-flight=1", []check{givesUp(runs.Exhausted, 5), gauge("advisories", 1), gauge("stored", 100)}},

	{"parallel", "kafka-group", "", []check{spread(0, 0, 0, 40, 40, 40)}},
	{"parallel", "kafka-share", "producer-batch=whole in-flight=500", []check{spread(0, 0, 0, 40, 40, 40), batches(3, 40)}},
	{"parallel", "kafka-share", "producer-batch=whole in-flight=1", []check{spread(0, 0, 0, 40, 40, 40), batches(3, 40)}},
	{"parallel", "kafka-share", "producer-batch=single in-flight=1", []check{spreadsEvenly, batches(120, 1)}},
	{"parallel", "rabbitmq-quorum", "in-flight=1", []check{spreadsEvenly}},
	{"parallel", "rabbitmq-stream", "", []check{spread(120, 120, 120, 120, 120, 120)}},
	{"parallel", "nats-workqueue", "in-flight=1", []check{spreadsEvenly}},
	{"parallel", "nats-limits", "in-flight=1", []check{spreadsEvenly}},

	{"order", "kafka-group", "", []check{keepsOrder}},
	{"order", "rabbitmq-stream", "", []check{keepsOrder}},
	{"order", "kafka-share", "in-flight=500", []check{retriesLast, batches(1, 10)}},
	{"order", "kafka-share", "in-flight=1", []check{retriesLast, batches(1, 10)}},
	{"order", "rabbitmq-quorum", "in-flight=10", []check{retriesLast}},
	{"order", "rabbitmq-quorum", "in-flight=1", []check{keepsOrder}},
	{"order", "nats-workqueue", "in-flight=10 max-ack-pending=1000", []check{retriesLast}},
	{"order", "nats-limits", "in-flight=10 max-ack-pending=1000", []check{retriesLast}},
	{"order", "nats-workqueue", "in-flight=1 max-ack-pending=1000", []check{handlesAll(10)}},
	{"order", "nats-limits", "in-flight=1 max-ack-pending=1000", []check{handlesAll(10)}},
	{"order", "nats-workqueue", "in-flight=1 max-ack-pending=1", []check{keepsOrder}},
	{"order", "nats-limits", "in-flight=1 max-ack-pending=1", []check{keepsOrder}},
}

// unpublished are further results, as the lab gives them.
var unpublished = []row{
	{"poison", "rabbitmq-quorum", "limit=none" + neverSettles, []check{loops}},
	{"poison", "rabbitmq-quorum", "on-fail=discard", []check{givesUp(runs.DeadLettered, 1), evidence("rejected")}},
	{"poison", "rabbitmq-quorum", "on-fail=discard dead-letter=false", []check{givesUp(runs.Dropped, 1)}},
	{"poison", "rabbitmq-quorum", "on-fail=reject limit=0 consumers=3", []check{givesUp(runs.DeadLettered, 1)}},
	{"poison", "kafka-share", "limit=3 partitions=3", []check{givesUp(runs.Archived, 3)}},
	{"poison", "kafka-share", "on-fail=reject", []check{givesUp(runs.Archived, 1)}},
	{"poison", "kafka-group", "fail-times=60 partitions=3", []check{handlesAll(100)}},
}

func (r row) String() string {
	return strings.Join(strings.Fields(r.experiment+" "+r.setup+" "+r.settings), " ")
}

func (r row) repeats() int {
	if r.experiment == "order" {
		return 5
	}
	return 1
}

func (r row) verify(t *testing.T, got []runs.Run) {
	t.Helper()
	if len(got) != r.repeats() {
		t.Errorf("%s: %d runs, want %d", r, len(got), r.repeats())
	}
	for _, run := range got {
		for _, check := range r.want {
			if wrong := check(run); wrong != "" {
				t.Errorf("%s on %s: %s", r, run.Broker, wrong)
			}
		}
	}
}

// testRows runs rows through `ackscope run --json`.
func testRows(t *testing.T, rows []row, brokerFlags ...string) {
	for _, r := range rows {
		t.Run(r.String(), func(t *testing.T) {
			args := slices.Concat([]string{"run", r.experiment, r.setup, "--repeat", fmt.Sprint(r.repeats())}, setFlags(r.settings), brokerFlags)
			r.verify(t, runJSON(t, args...))
		})
	}
}

func unless(holds bool, format string, args ...any) string {
	if holds {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

func handlesAll(messages int) check {
	return func(run runs.Run) string {
		r := run.Result
		return unless(run.Ended == runs.Settled && r.Handled == messages && maps.Equal(r.Fates, map[runs.Fate]int{runs.Handled: messages}),
			"ended as %s with %v, want all %d handled", run.Ended, r.Fates, messages)
	}
}

func replays(count int) []check {
	return []check{handlesAll(1000), func(run runs.Run) string {
		r := run.Result
		return unless(r.RereadBeforeReset.Is(0) && r.Replayed.Is(count), "reread %v and replayed %v, want 0 and %d", r.RereadBeforeReset, r.Replayed, count)
	}}
}

func refusesResetWith(code string) check {
	return func(run runs.Run) string {
		return unless(strings.Contains(run.Result.ResetRefused, code), "the reset with active members gave %q, want %s", run.Result.ResetRefused, code)
	}
}

func gauge(name string, want int) check {
	return func(run runs.Run) string {
		got, read := run.Result.Gauges[name]
		return unless(read && got == want, "the gauges are %v, want %s %d", run.Result.Gauges, name, want)
	}
}

func evidence(want string) check {
	return func(run runs.Run) string {
		return unless(strings.Contains(run.Result.Failing.Evidence, want), "the evidence is %q", run.Result.Failing.Evidence)
	}
}

func poisoned(run runs.Run, ended runs.Ending, fate runs.Fate, fates map[runs.Fate]int, rightAttempts bool) string {
	r := run.Result
	return unless(run.Ended == ended && r.Handled == fates[runs.Handled] && maps.Equal(r.Fates, fates) && r.Failing.Message == 10 && r.Failing.Fate == fate && rightAttempts,
		"ended as %s with %v and %+v, want %s with %v", run.Ended, r.Fates, r.Failing, ended, fates)
}

func givesUp(fate runs.Fate, attempts int) check {
	return func(run runs.Run) string {
		return poisoned(run, runs.Settled, fate, map[runs.Fate]int{runs.Handled: 99, fate: 1}, run.Result.Failing.Attempts == attempts)
	}
}

// loops reads "thousands" as more than 50, since the count follows the machine's speed.
func loops(run runs.Run) string {
	return poisoned(run, runs.Budget, runs.Looping, map[runs.Fate]int{runs.Handled: 99, runs.Looping: 1}, run.Result.Failing.Attempts > 50)
}

func blocks(run runs.Run) string {
	fates := map[runs.Fate]int{runs.Handled: 10, runs.Blocking: 1, runs.Blocked: 89}
	return poisoned(run, runs.Budget, runs.Blocking, fates, run.Result.Failing.Attempts > 1)
}

// on42Else allows for RabbitMQ before 4.3, where a nack still counts toward the limit.
func on42Else(old, current check) check {
	return func(run runs.Run) string {
		if run.Broker.Version < "4.3" {
			return old(run)
		}
		return current(run)
	}
}

func spread(want ...int) check {
	return func(run runs.Run) string {
		got := slices.Sorted(slices.Values(run.Result.PerConsumer))
		return handlesAll(120)(run) + unless(slices.Equal(got, want) && run.Result.Handles == sum(want), "spread as %v, want %v", got, want)
	}
}

// spreadsEvenly reads "20 each" as a sum of 120 with at least 17 each.
func spreadsEvenly(run runs.Run) string {
	got := run.Result.PerConsumer
	return handlesAll(120)(run) + unless(len(got) == 6 && sum(got) == 120 && slices.Min(got) >= 17, "spread as %v, want about 20 each", got)
}

func sum(numbers []int) (total int) {
	for _, n := range numbers {
		total += n
	}
	return total
}

func batches(count, size int) check {
	return func(run runs.Run) string {
		got := runs.Fold(run.Events).Batches
		return unless(len(got) == count && !slices.ContainsFunc(got, func(b runs.Batch) bool { return b.Count != size }), "the batches are %v, want %d of %d", got, count, size)
	}
}

func ordered(run runs.Run, want ...int) string {
	r := run.Result
	return handlesAll(10)(run) + unless(slices.Equal(r.Order, want) && r.InOrder == slices.IsSorted(want) && r.Failing.Attempts == 2,
		"handled as %v (in order: %v) with %+v, want %v", r.Order, r.InOrder, r.Failing, want)
}

func keepsOrder(run runs.Run) string  { return ordered(run, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10) }
func retriesLast(run runs.Run) string { return ordered(run, 1, 2, 4, 5, 6, 7, 8, 9, 10, 3) }
