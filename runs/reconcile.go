package runs

import (
	"fmt"
	"strings"
)

// This file holds the rule that every kind of run is judged by: the messages that the journal
// leaves open must be as many as the broker counts in its closing audit. If the broker has
// fewer, some are gone, and those that may be become Unknown. If it has more, it holds
// something that the journal takes for finished, or never saw. Either is a discrepancy, and
// a run that has one passes no gate.

// audit is a broker's latest word on one reader.
type audit struct {
	drained  bool
	evidence string
	// left is how many messages the broker had for the reader, where it keeps such a count.
	left OptInt
	// open is how many the journal had open at that moment.
	open int
}

func (t *Tally) noteAudit(r *Reader, e Event) {
	r.audit = &audit{drained: e.Drained, evidence: e.Text, left: e.Value, open: t.open(r)}
}

// open counts the published messages that have no final fate for a reader.
func (t *Tally) open(r *Reader) int { return t.Published - r.resolved }

// missing counts the open messages that the broker no longer had. A verdict that came after the audit lowers it.
func (t *Tally) missing(r *Reader) int {
	if r.audit == nil || !r.audit.left.Set {
		return 0
	}
	return max(t.open(r)-r.audit.left.N, 0)
}

// surplus counts the messages that the broker had beyond the open ones.
func (r *Reader) surplus() int {
	if r.audit == nil || !r.audit.left.Set {
		return 0
	}
	return max(r.audit.left.N-r.audit.open, 0)
}

// mayBeGone reports whether the closing audit fails to back an open message. A count does not say
// which are missing, so it doubts all that a handler has had, and the others too if those are too few.
func (t *Tally) mayBeGone(r *Reader, message int) bool {
	if r.audit == nil || r.audit.drained {
		return true
	}
	missing := t.missing(r)
	if missing == 0 {
		return false
	}
	triedAndOpen := r.begun - r.resolved
	return r.Progress(message).Attempts > 0 || triedAndOpen < missing
}

// discrepancy says how the broker's count differs from the journal's for one reader, or is empty.
func (t *Tally) discrepancy(r *Reader) string {
	switch {
	case t.missing(r) > 0:
		return fmt.Sprintf("the broker has %d left where the run has %d open, and does not say which are gone",
			r.audit.left.N, t.open(r))
	case r.surplus() > 0:
		return fmt.Sprintf("the broker has %d left where the run has %d open, so it missed an ack or holds a copy",
			r.audit.left.N, r.audit.open)
	}
	return ""
}

func (t *Tally) discrepancies(pass *Pass) string {
	var all []string
	for _, r := range pass.Readers {
		text := t.discrepancy(r)
		if text == "" {
			continue
		}
		if len(pass.Readers) > 1 {
			text = "for " + r.Name + ", " + text
		}
		all = append(all, text)
	}
	return strings.Join(all, "; ")
}

// Doubt says why the result cannot back a pass, or is empty if the broker has accounted for every message.
func (r Result) Doubt() string {
	unknown := r.Fates[Unknown]
	for _, reader := range r.ByReader {
		// A worse fate with one reader hides an unknown one with another.
		unknown = max(unknown, reader.Fates[Unknown])
	}
	switch {
	case r.Discrepancy != "":
		return r.Discrepancy
	case unknown == 1:
		return "the fate of 1 message is unknown"
	case unknown > 1:
		return fmt.Sprintf("the fates of %d messages are unknown", unknown)
	}
	return ""
}
