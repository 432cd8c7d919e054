package e2e

import (
	"slices"
	"testing"

	"ackscope/probes"
	"ackscope/runs"
)

// further has a row for each preset of the experiments beyond the core four, and of the incidents.
var further = slices.Concat(
	moreExperiments,
	incidents,
	queueIncidents,
	kafkaIncidents,
	natsIncidents,
	streamIncidents,
	bullMQIncidents,
	sqsIncidents,
)

var moreExperiments = []row{
	{"late-reader", "kafka-group", "", lateReaderReplays},
	{"late-reader", "kafka-share", "", lateReaderReplays},
	{"late-reader", "rabbitmq-stream", "", lateReaderReplays},
	{"late-reader", "nats-limits", "", lateReaderReplays},
	{"late-reader", "nats-ordered", "", lateReaderReplays},
	{"late-reader", "nats-core", "", []check{handles(5, 5, 0), settlesWith(fates{runs.Missed: 5})}},
	{"late-reader", "nats-workqueue", "", []check{handles(5), refuses("shipping", "audit")}},
	{"late-reader", "rabbitmq-quorum", "", []check{handles(3, 2, 0), handlesAll(5)}},
	{"late-reader", classic, "", []check{handles(3, 2, 0), handlesAll(5)}},
	{"late-reader", fanout, "", []check{handles(5, 5, 0), settlesWith(fates{runs.Missed: 5})}},

	{"fan-out", "nats-core", "", []check{handles(6, 6)}},
	{"fan-out", "rabbitmq-stream", "", []check{handles(6, 6)}},
	{"fan-out", "nats-queue-group", "", sharesSix},
	{"fan-out", "nats-workqueue", "", sharesSix},
	{"fan-out", "nats-limits", "", sharesSix},
	{"fan-out", "rabbitmq-quorum", "", sharesSix},
	{"fan-out", classic, "", sharesSix},
	{"fan-out", fanout, "", []check{handles(6, 6)}},
	{"fan-out", "kafka-group", "", sharesSix},
	{"fan-out", "kafka-share", "", sharesSix},

	{"away", "nats-core", "", []check{handles(6, 4), reads("b", 1, 2, 5, 6), unhandled(runs.Missed, 3, 4)}},
	{"away", classic, "", []check{handlesAll(6), duplicates(0)}},
	{"away", fanout, "", []check{handles(6, 6), reads("b", 1, 2, 3, 4, 5, 6)}},
	{"away", "nats-limits", "", []check{handles(6, 6), reads("b", 1, 2, 3, 4, 5, 6)}},
	{"away", "kafka-group", "", []check{handles(6, 6), reads("b", 1, 2, 3, 4, 5, 6)}},

	{"keys", "kafka-group", "", []check{handlesAll(30), handlesSorted(0, 0, 10, 10, 10), keysStay(true)}},
	{"keys", "rabbitmq-quorum", "", []check{handlesAll(30), keysStay(false)}},

	{"head-of-line", "kafka-group", "on-fail=retry", []check{
		endsWith(runs.Budget, fates{runs.Handled: 13, runs.Blocking: 1, runs.Blocked: 4}),
	}},
	{"head-of-line", "kafka-group", "on-fail=stop", []check{halts, fails(runs.Blocking, 1)}},
	{"head-of-line", "kafka-group", "on-fail=skip", []check{
		settlesWith(fates{runs.Handled: 17, runs.Skipped: 1}), breaksKeys(),
	}},
	{"head-of-line", "kafka-group", "on-fail=set-aside", []check{
		fails(runs.DeadLettered, 1), evidence("retry topic"), breaksKeys("k1"),
	}},
	{"head-of-line", "kafka-group", "on-fail=pause", []check{
		handlesAll(18), fails(runs.Handled, 2), breaksKeys(), othersFinishWhilePaused,
	}},

	{"uneven-work", "kafka-group", "", []check{handlesSorted(6, 6, 6), waitsBehindTheSlowOne(5)}},
	{"uneven-work", "rabbitmq-quorum", "in-flight=10", []check{handlesSorted(6, 6, 6), waitsBehindTheSlowOne(5)}},
	{"uneven-work", "rabbitmq-quorum", "in-flight=1", []check{handlesAll(18), waitsBehindTheSlowOne(0)}},
	{"uneven-work", "nats-workqueue", "", []check{handlesAll(18), waitsBehindTheSlowOne(0)}},

	{"timeout", "kafka-share", "slow-times=1", []check{handlesAll(5), duplicates(1), handsOver(runs.ByTimeout, true)}},
	{"timeout", "kafka-share", "slow-times=always limit=3", []check{duplicates(2), handsOver(runs.ByTimeout, true)}},
	{"timeout", "rabbitmq-quorum", "", []check{handlesAll(5), duplicates(1), handsOver(runs.ByTimeout, true)}},
	{"timeout", "nats-workqueue", "", []check{handlesAll(5), duplicates(1), handsOver(runs.ByTimeout, true)}},

	{"crash", "kafka-group", "", []check{handlesAll(10), handsOver(runs.ByCrash, true), comesBackAfter(5000)}},
	{"crash", "kafka-share", "", []check{handlesAll(10), handsOver(runs.ByCrash, false)}},
	{"crash", "rabbitmq-quorum", "fail-times=1", []check{handlesAll(10), handsOver(runs.ByCrash, false)}},
	{"crash", "rabbitmq-quorum", "fail-times=always", []check{
		fails(runs.DeadLettered, 3), handsOver(runs.ByCrash, false),
	}},
	{"crash", "rabbitmq-stream", "", []check{handles(10, 10), handsOver(runs.ByCrash, false)}},
	{"crash", "nats-workqueue", "", []check{handlesAll(10), handsOver(runs.ByCrash, false), comesBackAfter(1000)}},
	{"crash", "nats-limits", "", []check{handlesAll(10), handsOver(runs.ByCrash, false), comesBackAfter(1000)}},

	{"retention", "kafka-group", "", []check{isOvertaken}},
	{"retention", "nats-limits", "", []check{isOvertaken}},

	{"compaction", "kafka-group", "", []check{
		reads("new", 3, 5),
		reads("away", 1, 2, 3, 5),
		stale("b"),
		table("live", map[string]int{"a": 5, "c": 3}),
		table("new", map[string]int{"a": 5, "c": 3}),
		table("away", map[string]int{"a": 5, "b": 2, "c": 3}),
	}},
	{"compaction", "nats-limits", "", []check{
		reads("new", 3, 5, 6),
		stale(),
		table("new", map[string]int{"a": 5, "c": 3}),
		table("away", map[string]int{"a": 5, "c": 3}),
	}},
}

var incidents = []row{
	{"upgrade-loop", "rabbitmq-quorum", "on-fail=nack", []check{
		on42Else(fails(runs.DeadLettered, 5), endsWith(runs.Budget, fates{runs.Looping: 1})),
	}},
	{"upgrade-loop", "rabbitmq-quorum", "on-fail=reject", []check{fails(runs.DeadLettered, 5)}},
	{"silent-drop", "rabbitmq-quorum", "", []check{fails(runs.Dropped, 21)}},
	{"innocent-neighbours", "rabbitmq-quorum", "in-flight=5", []check{
		fails(runs.DeadLettered, 3), unhandled(runs.DeadLettered, 1, 2, 3, 4, 5),
	}},
	{"innocent-neighbours", "rabbitmq-quorum", "in-flight=1", []check{
		settlesWith(fates{runs.Handled: 4, runs.DeadLettered: 1}),
	}},
	{"hung-handler", "rabbitmq-quorum", "", []check{
		on42Else(isEvicted("closed the channel", 2), isEvicted("cancelled the consumer", 0)),
		on42Else(fails(runs.DeadLettered, 3), fails(runs.Looping, 5)),
	}},
	{"back-of-the-queue", "rabbitmq-quorum", "limit=none", []check{on42Else(order(2, 3, 1), order(1, 2, 3))}},
	{"back-of-the-queue", "rabbitmq-quorum", "limit=5", []check{order(1, 2, 3)}},
	{"overtaken-reader", "kafka-group", "offset-reset=earliest", []check{
		order(1, 2, 3, 7, 8, 9, 10), unhandled(runs.Expired, 4, 5, 6),
	}},
	{"overtaken-reader", "kafka-group", "offset-reset=latest", []check{
		order(1, 2, 3), unhandled(runs.Expired, 4, 5, 6), unhandled(runs.Skipped, 7, 8, 9, 10),
	}},
	{"not-compacted-yet", "kafka-group", "", []check{reads("before", 1, 2, 3), reads("after", 3)}},
	{"one-batch-one-member", "kafka-share", "acquire-mode=batch_optimized", []check{
		handlesSorted(0, 0, 12), batches(1, 12),
	}},
	{"one-batch-one-member", "kafka-share", "acquire-mode=record_limit", []check{
		handlesAll(12), noneIdle, batches(1, 12),
	}},
	{"left-in-the-work-queue", "nats-workqueue", "", []check{fails(runs.Exhausted, 3), gauge("stored", 1)}},
	{"nak-ignores-backoff", "nats-limits", "retry-delay=none", []check{fails(runs.Exhausted, 4), attemptsSpan(0, 999)}},
	{"nak-ignores-backoff", "nats-limits", "retry-delay=1s", []check{
		fails(runs.Exhausted, 4), attemptsSpan(3000, 45_000),
	}},
	{"second-consumer-refused", "nats-workqueue", "", []check{handlesAll(4), refuses("second")}},
}

// variations are runs that no preset makes.
var variations = []row{
	{"order", "nats-limits", "messages=5 fail-on=2 in-flight=5 max-ack-pending=5", []check{order(1, 3, 4, 5, 2)}},
	{"order", "nats-limits", "messages=5 fail-on=2 in-flight=5 max-ack-pending=1", []check{order(1, 2, 3, 4, 5)}},
	{"order", "nats-workqueue", "messages=5 fail-on=2 in-flight=5 max-ack-pending=5", []check{order(1, 3, 4, 5, 2)}},
	{"order", "nats-workqueue", "messages=5 fail-on=2 in-flight=5 max-ack-pending=1", []check{order(1, 2, 3, 4, 5)}},
	{"order", "nats-ordered", "", []check{keepsOrder}},
	{"parallel", "kafka-share", "acquire-mode=record_limit in-flight=1", []check{spreadsEvenly, batches(3, 40)}},
	{"crash", "rabbitmq-quorum", "consumers=1", []check{unhandled(runs.DeadLettered, 2, 3, 4, 5, 6)}},
	{"crash", "kafka-share", "consumers=1 fail-times=always limit=2", []check{
		unhandled(runs.Archived, 2, 3, 4, 5, 6, 7, 8, 9),
	}},
	{"crash", "kafka-group", "session-timeout=1s work=50ms", []check{handlesAll(10)}},
	{"crash", "kafka-group", "session-timeout=5m budget=2s", []check{fails(runs.Blocking, 1)}},
	{"overtaken-reader", "kafka-share", "", []check{order(1, 2, 3, 7, 8, 9, 10)}},
	{"head-of-line", "rabbitmq-stream", "on-fail=set-aside", []check{
		settlesWith(fates{runs.Handled: 17, runs.DeadLettered: 1}), evidence("retry queue"),
	}},
}

// furtherExperiments returns the names of the experiments that further covers.
func furtherExperiments() (names []string) {
	for _, scenario := range probes.Catalog(probes.More, probes.Incidents) {
		names = append(names, scenario.Name)
	}
	return names
}

// verifyFurther wants one run for each row of further, and holds it to that row.
func verifyFurther(t *testing.T, all []runs.Run) {
	t.Helper()
	if len(all) != len(further) {
		t.Errorf("%d runs, for %d rows", len(all), len(further))
	}
	for _, r := range further {
		r.verify(t, filtered(all, r.matches))
	}
}

func testVariations(t *testing.T, brokerFlags ...string) {
	all := slices.Concat(variations, queueVariations, kafkaVariations, natsVariations, jobQueueVariations)
	testRows(t, all, brokerFlags...)
}

func TestVariationsWithNothingInstalled(t *testing.T) { testVariations(t, embedded...) }

func TestTheOlderStandInHasTheOlderIncidents(t *testing.T) {
	differIn42 := []string{"upgrade-loop", "hung-handler", "back-of-the-queue"}
	rows := filtered(further, func(r row) bool { return slices.Contains(differIn42, r.experiment) })
	testRows(t, rows, "--rabbitmq", "embedded:4.2")
}
