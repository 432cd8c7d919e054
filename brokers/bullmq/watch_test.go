package bullmq

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"ackscope/brokers/bullmq/internal/layout"
	"ackscope/brokers/bullmq/internal/library"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// watchEvents folds events of job 1, each written as its name or as NAME/PREVIOUS.
func watchEvents(events string, activeAtStart ...string) (*jobEvents, runs.Result) {
	journal := runs.NewJournal()
	journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{Observed: true, Open: true, Partitions: 1}})
	to := witness.New(journal, runs.Rules{})
	jobs := newJobEvents(to, "emails", activeAtStart)
	var stream []layout.Event
	for event := range strings.FieldsSeq(events) {
		name, previous, _ := strings.Cut(event, "/")
		stream = append(stream, layout.Event{Name: name, Previous: previous, Job: "1"})
	}
	jobs.apply(stream)
	to.Close()
	return jobs, runs.Fold(journal.Since(0)).Result()
}

func TestWhatTheEventsOfAJobMean(t *testing.T) {
	for events, want := range map[string]struct {
		answers runs.Counters
		fate    runs.Fate
	}{
		"added waiting active completed/active":           {runs.Counters{"complete": 1}, runs.Handled},
		"completed/active":                                {runs.Counters{"complete": 1}, runs.Handled},
		"delayed waiting/delayed active completed/active": {runs.Counters{"complete": 1}, runs.Handled},
		"active delayed waiting/delayed active completed/active": {
			runs.Counters{"retry": 1, "complete": 1}, runs.Handled,
		},
		"active waiting/active stalled active completed/active": {
			runs.Counters{"stall": 1, "complete": 1}, runs.Handled,
		},
		"active waiting/active active failed/active retries-exhausted": {
			runs.Counters{"retry": 1, "fail": 1}, runs.Exhausted,
		},
		"active failed/active": {runs.Counters{"fail": 1}, runs.Terminated},
		strings.Repeat("active waiting/active ", runs.DetailedAttempts+1): {runs.Counters{"retry": 51}, runs.Looping},
	} {
		jobs, result := watchEvents(events)
		if !maps.Equal(result.Answers, want.answers) || result.Fates[want.fate] != 1 {
			t.Errorf("%.70s: the answers are %v, and the fates %v", events, result.Answers, result.Fates)
		}
		if (jobs.stallWarning() != "") != (want.answers["stall"] > 0) {
			t.Errorf("%.70s: it warns %q", events, jobs.stallWarning())
		}
	}
}

func TestWhatAQueueThatStandsStillMeans(t *testing.T) {
	for want, state := range map[string]queueState{
		"":                                 {counts: library.Counts{Delayed: 3}},
		"has no consumer":                  {counts: library.Counts{Waiting: 3}},
		"with 2 waiting: the queue has no": {counts: library.Counts{Delayed: 3}, due: 2},
		"is paused":                        {counts: library.Counts{Waiting: 3}, isPaused: true},
		"Suspicion of a stuck worker":      {counts: library.Counts{Active: 1}},
		"has 1 active job with no lock. O": {counts: library.Counts{Active: 1}, unlocked: 1},
	} {
		var d diagnosis
		for second := range 3 {
			state.at = time.Unix(int64(second), 0)
			d.update(state, &jobEvents{}, 2*time.Second)
			if second < 2 && d.warning.Text != "" {
				t.Errorf("within its patience it warns %q", d.warning.Text)
			}
		}
		if got := d.warning.Text; !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("it warns %q, want %q", got, want)
		}
	}
}

func TestOneJobThatHangsAmongOthersPreventsAnAllClear(t *testing.T) {
	var d diagnosis
	for second := range 3 {
		state := queueState{counts: library.Counts{Active: 2}, oldestActive: []string{"7"}, at: time.Unix(int64(second), 0)}
		d.update(state, &jobEvents{ends: second}, 2*time.Second)
	}
	if d.warning.Text != "" || !strings.Contains(d.doubt, "job 7 has been active") {
		t.Errorf("it warns %q, and doubts %q", d.warning.Text, d.doubt)
	}
}

func TestARetryOfAJobThatWasActiveBeforeTheWatchIsSeen(t *testing.T) {
	if jobs, result := watchEvents("delayed", "1"); result.Answers["retry"] != 1 || !jobs.retrying["1"] {
		t.Errorf("the answers are %v, and it awaits the retry of %v", result.Answers, jobs.retrying)
	}
}

func TestAJobsErrorIsKeptOnlyWithBodies(t *testing.T) {
	for _, showsErrors := range []bool{false, true} {
		journal := runs.NewJournal()
		jobs := newJobEvents(witness.New(journal, runs.Rules{}), "emails", nil)
		jobs.showsErrors = showsErrors
		jobs.apply([]layout.Event{{Name: eventFailed, Job: "1", FailedReason: "bad key sk_1"}})
		quotesIt := func(event runs.Event) bool { return strings.Contains(event.Text, "sk_1") }
		if slices.ContainsFunc(journal.Since(0), quotesIt) != showsErrors {
			t.Errorf("with bodies %t the events are %+v", showsErrors, journal.Since(0))
		}
	}
}
