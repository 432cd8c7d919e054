package e2e

import (
	"cmp"
	"slices"
	"strings"

	"ackscope/runs"
)

// This file has the rows of BullMQ and SQS. Each holds on the stand-in, and on real BullMQ or ElasticMQ.

const (
	bullMQ      = "bullmq"
	sqsStandard = "sqs-standard"
	sqsFIFO     = "sqs-fifo"
)

var jobQueueExtras = []row{
	{"replay", bullMQ, "", replays(1000)},
	{"replay", sqsStandard, "", replays(0)},
	{"replay", sqsFIFO, "", replays(0)},

	{"poison", bullMQ, "limit=default", []check{givesUp(runs.Exhausted, 1), gauge("failed", 1)}},
	{"poison", bullMQ, "limit=5", []check{givesUp(runs.Exhausted, 5), evidence("failed set, with attemptsMade 5")}},
	{"poison", sqsStandard, "limit=default" + neverSettles, []check{loops}},
	{"poison", sqsStandard, "limit=5", []check{givesUp(runs.DeadLettered, 5), evidence("ApproximateReceiveCount 6")}},
	{"poison", sqsFIFO, "limit=default" + neverSettles, []check{
		endsWith(runs.Budget, fates{runs.Handled: 10, runs.Looping: 1, runs.Blocked: 89}),
	}},
	{"poison", sqsFIFO, "limit=5", []check{givesUp(runs.DeadLettered, 5), isInOrder}},

	{"parallel", bullMQ, "", []check{spreadsEvenly}},
	{"parallel", sqsStandard, "", []check{spreadsEvenly}},
	{"parallel", sqsFIFO, "keys=1", []check{handlesAll(120), isInOrder, runsAtMostAtOnce(1)}},

	{"order", bullMQ, "", []check{retriesLast}},
	{"order", sqsStandard, "", []check{handlesAll(10), fails(runs.Handled, 2), promisesNoOrder}},
	{"order", sqsFIFO, "in-flight=1", []check{keepsOrder}},
	{"order", sqsFIFO, "in-flight=10 on-fail=release", []check{retriesLast}},
	{"order", sqsFIFO, "in-flight=10 on-fail=release-batch", []check{keepsOrder}},

	{"late-reader", bullMQ, "", []check{handlesAll(5), duplicates(0), lastGetsNothing}},
	{"late-reader", sqsStandard, "", []check{handlesAll(5), duplicates(0), lastGetsNothing}},
	{"fan-out", bullMQ, "", sharesSix},
	{"fan-out", sqsStandard, "", sharesSix},
	{"keys", sqsFIFO, "", []check{handlesAll(30), isInOrder, breaksKeys()}},
	{"uneven-work", bullMQ, "", []check{handlesAll(18), waitsBehindTheSlowOne(0)}},
	{"uneven-work", sqsStandard, "", []check{handlesAll(18), waitsBehindTheSlowOne(0)}},
	{"timeout", bullMQ, "", []check{handlesAll(5), duplicates(0)}},
	{"timeout", sqsStandard, "", []check{handlesAll(5), duplicates(1), handsOver(runs.ByTimeout, true)}},
	{"crash", bullMQ, "", []check{
		handlesAll(10), handsOver(runs.ByCrash, false), comesBackAfter(900),
		counts(runs.Counters{"attemptsMade": 0, "attemptsStarted": 2, "stalledCounter": 1}),
	}},
	{"crash", sqsStandard, "", []check{handlesAll(10), handsOver(runs.ByCrash, false), comesBackAfter(1000)}},
	{"crash", sqsFIFO, "", []check{handlesAll(10), handsOver(runs.ByCrash, false), comesBackAfter(1000), isInOrder}},
}

var bullMQIncidents = []row{
	{"no-retry-by-default", bullMQ, "limit=default", []check{fails(runs.Exhausted, 1), order(1, 3)}},
	{"no-retry-by-default", bullMQ, "limit=3", []check{handlesAll(3), order(1, 3, 2)}},
	{"job-kills-its-workers", bullMQ, "max-stalled=1", killsWorkers(2)},
	{"job-kills-its-workers", bullMQ, "max-stalled=3", killsWorkers(4)},
	{"blocked-event-loop", bullMQ, "handler=blocking consumers=2", []check{
		handlesAll(1), handles(1, 1), gauge("completed", 1), isRefusedWith("Missing lock for job"),
	}},
	{"blocked-event-loop", bullMQ, "handler=async", []check{handlesAll(1), handlesSorted(0, 1)}},
	{"blocked-event-loop", bullMQ, "consumers=1", []check{settlesWith(fates{runs.Exhausted: 1}), handles(2)}},
}

var sqsIncidents = []row{
	{"batch-outlasts-visibility", sqsStandard, "in-flight=10", []check{
		handlesAll(10), repeatsAtLeast(6), isRefusedWith("receipt handle is out of date"),
	}},
	{"batch-outlasts-visibility", sqsStandard, "in-flight=1", []check{handlesAll(10), duplicates(0)}},
	{"poison-blocks-its-group", sqsFIFO, "limit=default", []check{
		endsWith(runs.Budget, fates{runs.Handled: 6, runs.Pending: 1, runs.Blocked: 3}), isInOrder,
	}},
	{"poison-blocks-its-group", sqsFIFO, "limit=2", []check{handlesCount(9), fails(runs.DeadLettered, 2), isInOrder}},
	{"batch-dead-lettered-together", sqsFIFO, "in-flight=10", []check{
		unhandled(runs.DeadLettered, 3, 4, 5, 6, 7, 8, 9, 10), delivers(1, 2, 3, 3, 3),
	}},
	{"batch-dead-lettered-together", sqsFIFO, "in-flight=1", []check{unhandled(runs.DeadLettered, 3), handlesCount(9)}},
}

// jobQueueVariations are runs that no preset makes.
var jobQueueVariations = []row{
	{"poison", bullMQ, "on-fail=unrecoverable", []check{givesUp(runs.Terminated, 1)}},
	{"poison", bullMQ, "limit=none max-attempts=200", []check{loops}},
	{"poison", bullMQ, "limit=3 retry-delay=200ms", []check{givesUp(runs.Exhausted, 3), comesBackAfter(390)}},
	{"parallel", bullMQ, "consumers=1 in-flight=6 messages=24", []check{handlesAll(24), runsAtMostAtOnce(6)}},
	{"uneven-work", bullMQ, "consumers=1 in-flight=3", []check{handlesAll(18), waitsBehindTheSlowOne(0)}},
	{"poison", bullMQ, "on-fail=hang budget=2s", []check{
		endsWith(runs.Budget, fates{runs.Handled: 10, runs.Pending: 1, runs.Blocked: 89}),
	}},
	// The jobs that run beside the one that kills their worker stall with it.
	{"job-kills-its-workers", bullMQ, "in-flight=3 max-stalled=0 work=1m fail-after=500ms", []check{
		unhandled(runs.Exhausted, 1, 2, 3), delivers(1, 2, 3),
	}},
	{"parallel", sqsFIFO, "keys=120", []check{handlesAll(120), noneIdle, runsAtMostAtOnce(6)}},
	{"long-job-sent-twice", sqsFIFO, "in-progress=200ms", isKeptBySignals},
}

func isInOrder(run runs.Run) string {
	return unless(run.Result.InOrder, "it handled %v, out of order", run.Result.Order)
}

// promisesNoOrder wants a run that happens to be in order to warn against relying on that.
func promisesNoOrder(run runs.Run) string {
	warns := slices.ContainsFunc(run.Result.Warnings, func(w runs.Warning) bool { return w.Name == "order" })
	return unless(!run.Result.InOrder || warns, "it is in order, with the warnings %v", run.Result.Warnings)
}

func lastGetsNothing(run runs.Run) string {
	got := run.Result.PerConsumer
	return unless(len(got) == 3 && got[2] == 0, "the consumers handled %v", got)
}

// counts wants the failing message's last delivery to have come with those counters.
func counts(want runs.Counters) check {
	return func(run runs.Run) (wrong string) {
		got := run.Result.Failing.Counters
		for name, count := range want {
			wrong = cmp.Or(wrong, unless(got[name] == count, "the counters are %v, want %v", got, want))
		}
		return wrong
	}
}

func killsWorkers(count int) []check {
	return []check{fails(runs.Exhausted, count), evidence("job stalled more than allowable limit"), handlesCount(2)}
}

// delivers wants the handlers to have been called with exactly those messages, in that order.
func delivers(want ...int) check {
	return func(run runs.Run) string {
		var got []int
		for _, e := range filtered(run.Events, ofKind(runs.KindDeliver)) {
			got = append(got, e.Message.N)
		}
		return same("deliveries", got, want)
	}
}

func repeatsAtLeast(least int) check {
	return func(run runs.Run) string {
		return unless(run.Result.Duplicates >= least, "%d duplicates, want %d or more", run.Result.Duplicates, least)
	}
}

// isRefusedWith wants the broker to have declined some ack, with that text.
func isRefusedWith(want string) check {
	return func(run runs.Run) string {
		refusals := filtered(run.Events, ofKind(runs.KindUnconfirmed))
		says := func(e runs.Event) bool { return strings.Contains(e.Text, want) }
		return unless(slices.ContainsFunc(refusals, says), "the refusals are %+v, want %q in one", refusals, want)
	}
}

// runsAtMostAtOnce wants that to be the most handlers that ever ran at one time.
func runsAtMostAtOnce(want int) check {
	return func(run runs.Run) string {
		running, most := 0, 0
		for _, e := range run.Events {
			switch e.Kind {
			case runs.KindDeliver:
				running++
				most = max(most, running)
			case runs.KindAck, runs.KindFail:
				running--
			}
		}
		return unless(most == want, "up to %d handlers ran at once, want %d", most, want)
	}
}
