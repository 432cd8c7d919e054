package runs

import "slices"

// Result is what a run found. It follows from the events alone.
type Result struct {
	Handled     int          `json:"handled"`
	Handles     int          `json:"handles"`
	PerConsumer []int        `json:"per_consumer"`
	Order       []int        `json:"order"`
	InOrder     bool         `json:"in_order"`
	SpanMillis  int64        `json:"span_ms"`
	Fates       map[Fate]int `json:"fates"`
	// Readers is set where there are several. Handles, order and attempts then span them all.
	Readers int      `json:"readers,omitempty"`
	Failing *Failing `json:"failing,omitempty"`
	// Gauges are the broker's figures at the end of the first pass.
	Gauges Counters `json:"gauges,omitempty"`
	// Evidence is what the broker had left for the first reader at that time.
	Evidence string `json:"evidence,omitempty"`

	RereadBeforeReset OptInt `json:"reread_before_reset,omitzero"`
	ResetRefused      string `json:"reset_refused,omitempty"`
	Replayed          OptInt `json:"replayed,omitzero"`
	// RewindMissed is true if the run ended before the rewind that it planned.
	RewindMissed bool `json:"rewind_missed,omitempty"`
}

// Failing is the story of the message that was set to fail.
type Failing struct {
	Message  int    `json:"message"`
	Attempts int    `json:"attempts"`
	Fate     Fate   `json:"fate"`
	Evidence string `json:"evidence"`
}

// Fold applies events to a new tally.
func Fold(events []Event) *Tally {
	tally := new(Tally)
	for _, e := range events {
		tally.Apply(e)
	}
	return tally
}

// Result judges the run. All but the fields about a rewind describe the first pass.
func (t *Tally) Result() Result {
	t.Pass()
	first := t.passes[0]
	result := Result{
		Handled:      t.countMessages(first, handled),
		Handles:      len(first.order),
		PerConsumer:  make([]int, len(t.Consumers)),
		Order:        append([]int{}, first.order...),
		InOrder:      !first.outOfOrder,
		SpanMillis:   (first.last - first.first).Milliseconds(),
		Fates:        map[Fate]int{},
		Failing:      t.failing(first),
		ResetRefused: t.resetRefused,
	}
	for i, c := range t.Consumers {
		result.PerConsumer[i] = first.handles[c.Name]
	}
	for i := range t.Plan.Messages {
		fate, _ := t.worstFate(first, t.Plan.FirstMessage+i)
		result.Fates[fate]++
	}
	if len(first.Gauges) > 0 {
		result.Gauges = Counters{}
		for _, gauge := range first.Gauges {
			result.Gauges[gauge.Name] = gauge.Value
		}
	}
	if r := itemAt(first.Readers, 0); r != nil && r.audit != nil {
		result.Evidence = r.audit.evidence
	}
	for _, pass := range t.passes[1:] {
		switch pass.Name {
		case PassAgain:
			result.RereadBeforeReset = Int(t.countMessages(pass, delivered))
		case PassRewound:
			result.Replayed = Int(t.countMessages(pass, delivered))
		}
	}
	result.RewindMissed = t.Plan.Rewinds && !result.Replayed.Set
	if len(first.Readers) > 1 {
		result.Readers = len(first.Readers)
	}
	return result
}

func handled(p Progress) bool   { return p.acks > 0 }
func delivered(p Progress) bool { return p.Attempts > 0 }

// countMessages counts the distinct messages that got so far with any reader.
func (t *Tally) countMessages(pass *Pass, gotSoFar func(Progress) bool) (count int) {
	for i := range t.Plan.Messages {
		if slices.ContainsFunc(pass.Readers, func(r *Reader) bool { return gotSoFar(r.Progress(t.Plan.FirstMessage + i)) }) {
			count++
		}
	}
	return count
}

// worstFate also returns the reader that met that fate, or nil where there is no reader.
func (t *Tally) worstFate(pass *Pass, message int) (worst Fate, reader *Reader) {
	worst = Pending
	for _, r := range pass.Readers {
		if fate := t.Fate(r, message); reader == nil || CompareFates(fate, worst) > 0 {
			worst, reader = fate, r
		}
	}
	return worst, reader
}

func (t *Tally) failing(pass *Pass) *Failing {
	if !t.Plan.FailOn.Set {
		return nil
	}
	message := t.Plan.FailOn.N
	fate, reader := t.worstFate(pass, message)
	failing := &Failing{Message: message, Fate: fate, Evidence: "the run ended before it had a reader"}
	if reader != nil {
		failing.Evidence = t.evidence(reader, message)
	}
	for _, r := range pass.Readers {
		failing.Attempts += r.Progress(message).Attempts
	}
	return failing
}
