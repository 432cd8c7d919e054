package runs

import "slices"

// keptGaps bounds the list, since a link may fail again and again for days.
const keptGaps = 200

// Sight is what a watch could see, and so how much its finding nothing is worth.
type Sight struct {
	// AllClear is true only if it saw all that it looks at, all the time, and nothing failed or looked wrong.
	AllClear bool   `json:"all_clear"`
	LookedAt string `json:"looked_at"`
	// Blind says why it cannot tell whether all is well.
	Blind string `json:"blind,omitempty"`
	Gaps  []Gap  `json:"gaps,omitempty"`
}

// Gap is a time in which a watch could not read the broker. Both ends count from the start of the run.
type Gap struct {
	FromMillis int64  `json:"from_ms"`
	ToMillis   int64  `json:"to_ms"`
	Reason     string `json:"reason"`
}

func (s *Sight) apply(e Event) {
	switch e.Kind {
	case KindSight:
		s.LookedAt = e.Text
	case KindBlind:
		s.Blind = e.Text
	case KindGap:
		if len(s.Gaps) < keptGaps {
			end := e.At().Milliseconds()
			gap := Gap{FromMillis: max(end-int64(e.Count), 0), ToMillis: end, Reason: e.Text}
			s.Gaps = append(slices.Clip(s.Gaps), gap) // a clone of the tally shares the list
		}
	}
}

// sightOf is nil for a run that is no watch.
func (t *Tally) sightOf(result Result) *Sight {
	sight := t.Sight
	if sight.LookedAt == "" && sight.Blind == "" && len(sight.Gaps) == 0 {
		return nil
	}
	sawAll := sight.Blind == "" && len(sight.Gaps) == 0 && t.Ended != Errored
	sight.AllClear = sawAll && len(result.Warnings) == 0 && result.Failing == nil
	return &sight
}
