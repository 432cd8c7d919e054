package report

import "ackscope/runs"

// The labels of the lines that Explain gives.
const (
	WhyLabel   = "why"
	TryLabel   = "try"
	PriceLabel = "but"
)

// Explain words a cause as up to three lines: why it happened, what to try, and the price of that.
func Explain(cause runs.Cause) []Figure {
	var lines figureList
	lines.add(WhyLabel, cause.Text)
	if len(cause.Try) > 0 {
		lines.add(TryLabel, Knobs(cause.Try)+"   ("+cause.Remedy+")")
	} else {
		lines.add(TryLabel, cause.Remedy)
	}
	lines.add(PriceLabel, cause.Price)
	return lines
}
