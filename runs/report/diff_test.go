package report

import (
	"slices"
	"testing"

	"ackscope/runs"
)

func checkRun(verdict, finding string) runs.Run {
	return runs.Run{
		Header: runs.Header{Kind: runs.Check},
		Result: runs.Result{Check: &runs.Judgement{Verdict: verdict, Finding: finding}},
	}
}

func tapRun(ended runs.Ending, answers runs.Counters, warnings ...runs.Warning) runs.Run {
	fates := map[runs.Fate]int{runs.Handled: answers["ack"]}
	return runs.Run{
		Header: runs.Header{Kind: runs.Tap},
		Ended:  ended,
		Result: runs.Result{Answers: answers, Warnings: warnings, Fates: fates},
	}
}

func TestDiffOfTheUsersOwnConsumers(t *testing.T) {
	tests := []struct {
		name string
		a, b runs.Run
		want []Difference
	}{
		{
			name: "two verdicts",
			a:    checkRun(runs.Passed, ""),
			b:    checkRun(runs.Failed, runs.FindingLoops),
			want: []Difference{{"check.verdict", "pass", "fail"}},
		},
		{
			name: "two findings",
			a:    checkRun(runs.Failed, runs.FindingLost),
			b:    checkRun(runs.Failed, runs.FindingLoops),
			want: []Difference{{"check.finding", "lost", "loops"}},
		},
		{
			name: "two verbs",
			a:    tapRun(runs.Budget, runs.Counters{"nack": 6}, runs.Warning{Name: "nack"}),
			b:    tapRun(runs.Budget, runs.Counters{"reject": 6}),
			want: []Difference{{"answers", "nack", "reject"}, {"warnings", "nack", ""}},
		},
		{
			name: "more traffic",
			a:    tapRun(runs.Budget, runs.Counters{"ack": 5}),
			b:    tapRun(runs.Cancelled, runs.Counters{"ack": 900}),
		},
		{
			name: "a lost broker",
			a:    tapRun(runs.Budget, nil),
			b:    tapRun(runs.Errored, nil),
			want: []Difference{{"ended", "budget", "error"}},
		},
	}
	for _, test := range tests {
		if got := Diff(test.a, test.b).Outcome; !slices.Equal(got, test.want) {
			t.Errorf("%s gives %v, want %v", test.name, got, test.want)
		}
	}
}
