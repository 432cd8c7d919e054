package e2e

import (
	"slices"
	"testing"

	"ackscope/runs"
)

const (
	classic     = "rabbitmq-classic"
	fanout      = "rabbitmq-fanout"
	superStream = "rabbitmq-superstream"
)

// extras has a row for each preset that runs only under `suite --all`.
var extras = slices.Concat(classicExtras, classicTimeouts, superStreamExtras, jobQueueExtras)

var classicExtras = []row{
	{"replay", classic, "", replays(0)},
	{"replay", fanout, "", replays(0)},
	{"poison", classic, "on-fail=nack budget=3s", []check{loops}},
	{"poison", classic, "on-fail=discard", []check{givesUp(runs.DeadLettered, 1)}},
	{"poison", fanout, "budget=3s", []check{loops}},
	{"parallel", classic, "", []check{spreadsEvenly}},
	{"parallel", fanout, "", []check{spreadsEvenly}},
	{"order", classic, "in-flight=10", []check{retriesLast}},
	{"order", classic, "in-flight=1", []check{keepsOrder}},
	{"order", fanout, "", []check{retriesLast}},
	{"keys", classic, "", []check{handlesAll(30), keysStay(false)}},
	{"keys", fanout, "", []check{handlesAll(30), keysStay(false)}},
	{"uneven-work", classic, "", []check{handlesAll(18), waitsBehindTheSlowOne(0)}},
	{"uneven-work", fanout, "", []check{handlesAll(18), waitsBehindTheSlowOne(0)}},
	{"crash", classic, "", []check{handlesAll(10), handsOver(runs.ByCrash, false)}},
	{"crash", fanout, "", []check{handlesAll(10), handsOver(runs.ByCrash, false)}},
}

// classicTimeouts need a RabbitMQ before 4.3.
var classicTimeouts = []row{
	{"timeout", classic, "", []check{handlesAll(5), duplicates(1), handsOver(runs.ByTimeout, true)}},
	{"timeout", fanout, "", []check{handlesAll(5), duplicates(1), handsOver(runs.ByTimeout, true)}},
}

// superStreamExtras need a real broker.
var superStreamExtras = []row{
	{"replay", superStream, "", replays(1000)},
	{"poison", superStream, "budget=3s", []check{blocks}},
	{"parallel", superStream, "", []check{spread(0, 0, 0, 40, 40, 40)}},
	{"order", superStream, "", []check{keepsOrder}},
	{"late-reader", superStream, "", []check{handles(5, 5, 5), handlesAll(5)}},
	{"fan-out", superStream, "", sharesSix},
	{"away", superStream, "", []check{handlesAll(6), reads("b", 1, 2, 3, 4, 5, 6)}},
	{"keys", superStream, "", []check{handlesSorted(0, 0, 10, 10, 10), keysStay(true)}},
	{"head-of-line", superStream, "on-fail=skip", []check{settlesWith(fates{runs.Handled: 17, runs.Skipped: 1})}},
	{"uneven-work", superStream, "", []check{handlesSorted(6, 6, 6), waitsBehindTheSlowOne(5)}},
	{"crash", superStream, "", []check{handlesAll(10), handsOver(runs.ByCrash, true)}},
}

func isExtra(run runs.Run) bool {
	return slices.ContainsFunc(extras, func(r row) bool { return r.matches(run) })
}

// verifyAll holds the runs of `ackscope suite --all` to the published rows, the further ones, and those extras.
func verifyAll(t *testing.T, all []runs.Run, wantedExtras []row) {
	t.Helper()
	var ofSuite, ofFurther, ofExtras []runs.Run
	for _, run := range all {
		switch {
		case isExtra(run):
			ofExtras = append(ofExtras, run)
		case slices.Contains(furtherExperiments(), run.Experiment):
			ofFurther = append(ofFurther, run)
		default:
			ofSuite = append(ofSuite, run)
		}
	}
	verifySuite(t, ofSuite)
	verifyFurther(t, ofFurther)
	wantedRuns := 0
	for _, r := range wantedExtras {
		r.verify(t, filtered(ofExtras, r.matches))
		wantedRuns += r.repeats()
	}
	if len(ofExtras) != wantedRuns {
		t.Errorf("%d runs of extra rows, want %d", len(ofExtras), wantedRuns)
	}
}

func TestTheWholeSuiteWithNothingInstalledPassesOverWhatHasNoBroker(t *testing.T) {
	dir := t.TempDir()
	_, stderr, code := finish(t, ackscope(append([]string{"suite", "--all", "--runs-dir", dir}, embedded...)...))
	assertExit(t, code, 0, stderr)
	assertContains(t, stderr, "note: passing over 11 rows on rabbitmq-superstream: ")
	assertMatches(t, stderr, `note: passing over timeout rabbitmq-classic: .*4\.3`)

	var all []runs.Run
	for _, entry := range must(runs.Store{Dir: dir}.List()) {
		run := must(entry.Open())
		requireResultFollowsFromEvents(t, run)
		all = append(all, run)
	}
	verifyAll(t, all, slices.Concat(classicExtras, jobQueueExtras))
}

func TestTheOlderStandInTimesOutAClassicQueuesConsumer(t *testing.T) {
	testRows(t, classicTimeouts, "--rabbitmq", "embedded:4.2")
}
