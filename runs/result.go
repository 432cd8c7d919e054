package runs

import (
	"cmp"
	"maps"
	"slices"
)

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
	// Duplicates counts the handlings of a message that its reader had already handled.
	Duplicates int `json:"duplicates,omitempty"`
	// IdleMillis adds up the time that consumers sat idle beside a busy one while messages waited.
	IdleMillis int64 `json:"idle_ms,omitempty"`
	// Unhandled lists the messages of each fate that is final, other than Handled.
	Unhandled map[Fate][]int `json:"unhandled,omitempty"`
	Handovers []Handover     `json:"handovers,omitempty"`
	Alerts    []string       `json:"alerts,omitempty"`
	Refused   []Refusal      `json:"refused,omitempty"`
	ByReader  []ReaderResult `json:"by_reader,omitempty"`
	ByKey     []KeyResult    `json:"by_key,omitempty"`
	// StaleKeys are not at their latest state in some reader's table. It is nil where there are no tables.
	StaleKeys []string `json:"stale_keys,omitzero"`
	// Gauges are the broker's figures at the end of the first pass.
	Gauges Counters `json:"gauges,omitempty"`
	// Answers counts each verb, and Check judges them, where the consumers are the user's own. Any run may have Warnings.
	Answers  Counters   `json:"answers,omitempty"`
	Warnings []Warning  `json:"warnings,omitempty"`
	Check    *Judgement `json:"check,omitempty"`
	// Sight says what a watch could see.
	Sight *Sight `json:"sight,omitempty"`
	// Terms says what governs a watched queue.
	Terms string `json:"terms,omitempty"`
	// Policy is set where the broker was asked for it.
	Policy *Policy `json:"policy,omitempty"`
	// Evidence is what the broker had left for the first reader at that time.
	Evidence string `json:"evidence,omitempty"`
	// Discrepancy is set where the broker's closing count differs from the number of open messages.
	Discrepancy string `json:"discrepancy,omitempty"`
	// EndedBy is EndedByMaxAttempts where that knob, and not the time, ended the run as Budget.
	EndedBy string `json:"ended_by,omitempty"`

	// RereadBeforeReset and Replayed are set only once their pass has finished.
	RereadBeforeReset OptInt `json:"reread_before_reset,omitzero"`
	ResetRefused      string `json:"reset_refused,omitempty"`
	Replayed          OptInt `json:"replayed,omitzero"`
	// RewindMissed is true if the run ended before it had finished the rewind that it planned.
	RewindMissed bool `json:"rewind_missed,omitempty"`
}

// Failing is the story of the message that was set to fail.
type Failing struct {
	Message  int    `json:"message"`
	ID       string `json:"id,omitempty"` // its own, where it is not the run's
	Attempts int    `json:"attempts"`
	Fate     Fate   `json:"fate"`
	Evidence string `json:"evidence"`
	// SpanMillis runs from its first attempt to its last.
	SpanMillis int64 `json:"span_ms,omitempty"`
	// Counters are what the broker sent with its last redelivery.
	Counters Counters `json:"counters,omitempty"`
}

// Policy is what the broker lays over a queue's own arguments. It has no name if none applies.
type Policy struct {
	Name       string  `json:"name"`
	Definition Headers `json:"definition,omitempty"`
}

// ReaderResult is what one of several readers got.
type ReaderResult struct {
	Reader  string       `json:"reader"`
	Handled int          `json:"handled"`
	Order   []int        `json:"order"`
	Fates   map[Fate]int `json:"fates"`
	// Table gives, for each key, the message that last set its row.
	Table map[string]int `json:"table,omitzero"`
}

// KeyResult is who handled one of several keys.
type KeyResult struct {
	Key       string   `json:"key"`
	Consumers []string `json:"consumers"`
	InOrder   bool     `json:"in_order"`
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
		InOrder:      !slices.ContainsFunc(first.Keys, func(k KeyResult) bool { return !k.InOrder }),
		SpanMillis:   (first.last - first.first).Milliseconds(),
		Fates:        map[Fate]int{},
		Failing:      t.failing(first),
		ResetRefused: t.resetRefused,
		Handovers:    first.Handovers,
		Alerts:       t.Alerts,
		Policy:       t.policy,
		Refused:      t.Refused,
		ByReader:     t.readerResults(first),
		StaleKeys:    t.staleKeys(first),
		Warnings:     t.Warnings,
		Discrepancy:  t.discrepancies(first),
		EndedBy:      t.EndedBy,
	}
	for i, c := range t.Consumers {
		result.PerConsumer[i] = first.handles[c.Name]
	}
	for i := range t.Plan.Messages {
		message := t.Plan.FirstMessage + i
		fate, reader := t.worstFate(first, message)
		result.Fates[fate]++
		if reader != nil && fate != Handled && reader.Progress(message).Resolved() {
			put(&result.Unhandled, fate, append(result.Unhandled[fate], message))
		}
	}
	for _, gauge := range first.Gauges {
		put(&result.Gauges, first.Label(gauge), gauge.Value)
	}
	for _, r := range first.Readers {
		result.Duplicates += r.Duplicates
		result.IdleMillis += r.idle.Milliseconds()
	}
	if t.Plan.Keys > 1 {
		result.ByKey = slices.SortedFunc(slices.Values(first.Keys), func(a, b KeyResult) int { return compareKeys(a.Key, b.Key) })
	}
	if r := itemAt(first.Readers, 0); r != nil && r.audit != nil {
		result.Evidence = r.audit.evidence
	}
	for _, pass := range t.finishedPasses() {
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
	if t.Plan.Observed {
		t.addObserved(&result, first)
	}
	return result
}

// finishedPasses leaves out the last one unless the run settled. What an unfinished pass got is no answer of the broker's.
func (t *Tally) finishedPasses() []*Pass {
	if t.Ended == Settled {
		return t.passes
	}
	return t.passes[:len(t.passes)-1]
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
		failing.Evidence, failing.SpanMillis = t.Evidence(reader, message), (reader.lastTry - reader.firstTry).Milliseconds()
		failing.Counters = reader.Counters(message)
	}
	for _, r := range pass.Readers {
		failing.Attempts += r.Progress(message).Attempts
	}
	return failing
}

func (t *Tally) readerResults(pass *Pass) (results []ReaderResult) {
	if len(pass.Readers) < 2 && !t.Plan.Tables {
		return nil
	}
	for _, r := range pass.Readers {
		result := ReaderResult{Reader: r.Name, Order: append([]int{}, r.order...), Fates: map[Fate]int{}, Table: maps.Clone(r.Table)}
		for i := range t.Plan.Messages {
			result.Fates[t.Fate(r, t.Plan.FirstMessage+i)]++
		}
		result.Handled = result.Fates[Handled]
		results = append(results, result)
	}
	return results
}

// Stale reports whether a reader's table is not at a key's latest state: its row is old, missing, or should be gone.
func (t *Tally) Stale(r *Reader, key string) bool {
	if row, kept := r.Table[key]; kept {
		return row != t.latest[key]
	}
	return !t.Placement(t.latest[key]).Tombstone
}

func (t *Tally) staleKeys(pass *Pass) []string {
	if !t.Plan.Tables {
		return nil
	}
	stale := []string{}
	for _, key := range slices.SortedFunc(maps.Keys(t.latest), compareKeys) {
		if slices.ContainsFunc(pass.Readers, func(r *Reader) bool { return t.Stale(r, key) }) {
			stale = append(stale, key)
		}
	}
	return stale
}

// compareKeys puts k2 before k10.
func compareKeys(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a, b)) }
