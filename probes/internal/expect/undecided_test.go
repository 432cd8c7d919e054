package expect

import (
	"slices"
	"testing"

	"ackscope/probes/internal/document"
	"ackscope/runs"
)

func TestWhatARunCannotDecide(t *testing.T) {
	const held, failed, undecided = "held", "failed", "undecided"
	unknown := runs.Result{Handled: 9, Fates: map[runs.Fate]int{runs.Handled: 9, runs.Unknown: 1}}
	miscounted := runs.Result{Handled: 10, Discrepancy: "the broker has one more"}
	cutShort := runs.Result{Handled: 10, RewindMissed: true}
	for _, c := range []struct {
		result runs.Result
		file   string
		want   []string
	}{
		{unknown, "fates.dropped = 0", []string{undecided}},
		{unknown, "handled = 9\nfates.dead-lettered = 1", []string{undecided, undecided}},
		{unknown, "handled = 10", []string{failed}},
		{unknown, "fates.unknown = 0", []string{failed}},
		{unknown, "handled = 9\nfates.unknown = 1", []string{held, held}},
		{unknown, "fates.dropped = 0\nfailing.fate = '!= unknown'", []string{undecided, undecided}},
		{miscounted, "handled = 10\nfates.unknown = 0", []string{undecided, undecided}},
		{cutShort, "handled = 10\nreplayed = 0\nrewind_missed = true", []string{held, undecided, held}},
	} {
		table, err := document.Parse(c.file)
		if err != nil {
			t.Fatal(err)
		}
		all, err := Parse(table)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range CheckAll(all, runs.Run{Result: c.result}) {
			switch {
			case e.Held:
				got = append(got, held)
			case e.Undecided != "":
				got = append(got, undecided)
			default:
				got = append(got, failed)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%q: got %v, want %v", c.file, got, c.want)
		}
	}
}
