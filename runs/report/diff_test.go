package report

import (
	"slices"
	"testing"

	"ackscope/runs"
)

func TestDiffOfTheUsersOwnConsumers(t *testing.T) {
	check := func(verdict string) runs.Run {
		return runs.Run{Header: runs.Header{Kind: runs.Check}, Result: runs.Result{Check: &runs.Judgement{Verdict: verdict}}}
	}
	tap := func(ended runs.Ending, answers runs.Counters, warnings ...runs.Warning) runs.Run {
		return runs.Run{Header: runs.Header{Kind: runs.Tap}, Ended: ended,
			Result: runs.Result{Answers: answers, Warnings: warnings, Fates: map[runs.Fate]int{runs.Handled: answers["ack"]}}}
	}
	for name, c := range map[string]struct {
		a, b runs.Run
		want []Difference
	}{
		"two verdicts": {check(runs.Passed), check(runs.Failed), []Difference{{"check.verdict", "pass", "fail"}}},
		"two verbs": {tap(runs.Budget, runs.Counters{"nack": 6}, runs.Warning{Name: "nack"}), tap(runs.Budget, runs.Counters{"reject": 6}),
			[]Difference{{"answers", "nack", "reject"}, {"warnings", "nack", ""}}},
		"more traffic":  {tap(runs.Budget, runs.Counters{"ack": 5}), tap(runs.Cancelled, runs.Counters{"ack": 900}), nil},
		"a lost broker": {tap(runs.Budget, nil), tap(runs.Errored, nil), []Difference{{"ended", "budget", "error"}}},
	} {
		if got := Diff(c.a, c.b).Outcome; !slices.Equal(got, c.want) {
			t.Errorf("%s gives %v", name, got)
		}
	}
}
