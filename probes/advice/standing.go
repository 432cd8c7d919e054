package advice

import (
	"slices"

	"ackscope/probes"
	"ackscope/runs"
)

// Standing is what a run made of a claim.
type Standing string

// The standings. A claim whose run broke off, was stopped or could not tell is still untried.
const (
	Untried Standing = "not tried"
	Backed  Standing = "backed"
	Refuted Standing = "not backed"
)

// Rows gives a suite with a row for each claim.
func Rows(claims []Claim) []probes.Row {
	rows := make([]probes.Row, len(claims))
	for i, claim := range claims {
		rows[i] = probes.RowOf(claim.Plan.Unasked())
	}
	return rows
}

// StandingOf judges a claim by its row.
func StandingOf(row probes.Row) Standing {
	switch made := row.Runs(); {
	case len(made) == 0 || made[0].Ended == runs.Errored || made[0].Ended == runs.Cancelled:
		return Untried
	case slices.ContainsFunc(made[0].Expectations, func(e runs.Expectation) bool { return e.Undecided != "" }):
		return Untried
	case len(made[0].Unmet()) > 0:
		return Refuted
	}
	return Backed
}
