package expect

import (
	"slices"

	"ackscope/runs"
)

// The result's fields that rest on a finished rewind, and those that rest on fates.
var (
	rewindFields = []string{"reread_before_reset", "replayed", "reset_refused"}
	fateFields   = []string{"fates", "fate", "unhandled"}
)

// CheckAll compares a file's expectations with a run, and marks those that the run cannot decide.
func CheckAll(all []Expectation, run runs.Run) (checked []runs.Expectation) {
	doubt := run.Result.Doubt()
	// A file that counts the unknown fates has said itself what to make of them.
	if run.Result.Discrepancy == "" && run.Result.Fates[runs.Unknown] > 0 && slices.ContainsFunc(all, Expectation.countsUnknown) {
		doubt = ""
	}
	for _, e := range all {
		outcome := e.Check(run)
		switch {
		case run.Result.RewindMissed && e.reads(rewindFields):
			outcome.Held, outcome.Undecided = false, "the run ended before it had finished its rewind; raise budget"
		case doubt != "" && (outcome.Held || e.reads(fateFields)):
			outcome.Held, outcome.Undecided = false, doubt
		}
		checked = append(checked, outcome)
	}
	return checked
}

// reads reports whether the path goes through one of these fields.
func (e Expectation) reads(fields []string) bool {
	return slices.ContainsFunc(e.path.names, func(name string) bool { return slices.Contains(fields, name) })
}

func (e Expectation) countsUnknown() bool {
	return slices.Equal(e.path.names, []string{"fates", string(runs.Unknown)})
}
