package runs

import (
	"cmp"
	"fmt"
	"slices"
)

// Fate is what became of a message.
type Fate string

// The fates. docs/run-file.md gives the evidence that each needs.
const (
	Handled      Fate = "handled"
	Compacted    Fate = "compacted"
	Pending      Fate = "pending"
	Unknown      Fate = "unknown"
	Blocked      Fate = "blocked"
	Terminated   Fate = "terminated"
	Archived     Fate = "archived"
	Exhausted    Fate = "exhausted"
	DeadLettered Fate = "dead-lettered"
	Missed       Fate = "missed"
	Expired      Fate = "expired"
	Skipped      Fate = "skipped"
	Dropped      Fate = "dropped"
	Blocking     Fate = "blocking"
	Looping      Fate = "looping"
)

var bestToWorst = []Fate{
	Handled, Compacted, Pending, Unknown, Blocked, Terminated, Archived, Exhausted, DeadLettered,
	Missed, Expired, Skipped, Dropped, Blocking, Looping,
}

// Fates lists every fate, from best to worst.
func Fates() []Fate { return slices.Clone(bestToWorst) }

// CompareFates orders fates from best to worst.
func CompareFates(a, b Fate) int {
	return cmp.Or(cmp.Compare(slices.Index(bestToWorst, a), slices.Index(bestToWorst, b)), cmp.Compare(a, b))
}

// Fate judges a message for one reader. While the run is under way it is the
// fate so far; once it has ended, a fate that the broker did not back is Unknown.
func (t *Tally) Fate(r *Reader, message int) Fate {
	p := r.Progress(message)
	switch {
	case p.acks > 0:
		return Handled
	case p.verdict != "":
		return p.verdict
	case p.removed:
		return t.Placement(message).Removed
	case !t.Placement(message).Stored:
		return Pending
	case t.Ended != "" && t.mayBeGone(r, message):
		return Unknown
	case t.standsOn(r, message):
		return Blocking
	case r.loopsOn(message):
		return Looping
	case p.Attempts == 0 && (t.waitsBehindTrouble(r, message) || r.Halted(t.Placement(message).Partition)):
		return Blocked
	}
	return Pending
}

// standsOn reports whether an offset reader's position is at a message that it has failed.
// A gap in the log can lie between the two.
func (t *Tally) standsOn(r *Reader, message int) bool {
	p, stored := r.Progress(message), t.Placement(message)
	if !r.Rules.Offsets || p.Failures == 0 || p.Resolved() {
		return false
	}
	position, known := r.Positions[stored.Partition]
	return known && stored.Offset.Set && position <= stored.Offset.N
}

func (r *Reader) loopsOn(message int) bool {
	p := r.Progress(message)
	return !r.Rules.Offsets && !p.Resolved() && p.Attempts > r.Rules.Tolerated()
}

func (t *Tally) waitsBehindTrouble(r *Reader, message int) bool {
	if r.Rules.Offsets {
		return slices.ContainsFunc(r.Troubled, func(ahead int) bool {
			return ahead < message && t.standsOn(r, ahead) && t.Placement(ahead).Partition == t.Placement(message).Partition
		})
	}
	// A loop holds others back only if nothing else gets through between its turns.
	othersInHand := r.inHand > 1 || r.inHand == 1 && !r.Progress(r.latest).InHand
	return r.streak > r.Rules.Tolerated() && !othersInHand && r.loopsOn(r.latest) && slices.Contains(r.Troubled, r.latest)
}

// Evidence says what the fate of a message rests on.
func (t *Tally) Evidence(r *Reader, message int) string {
	fate, attempts := t.Fate(r, message), r.Progress(message).Attempts
	if verdict, ok := r.evidence[message]; ok && fate != Handled {
		return verdict
	}
	if removal, ok := t.removals[message]; ok && fate != Handled {
		return removal
	}
	audited := "the broker could not be asked at the end"
	if r.audit != nil {
		audited = r.audit.evidence
	}
	switch {
	case fate == Handled:
		return fmt.Sprintf("acknowledged on attempt %d; %s", attempts, audited)
	case fate == Unknown && t.missing(r) > 0:
		return t.discrepancy(r) + "; " + audited
	case fate == Looping && r.Rules.Limit.Set:
		return fmt.Sprintf("delivered %d times where a limit of %d allows %d; %s", attempts, r.Rules.Limit.N, r.Rules.Deliveries, audited)
	case fate == Looping && t.Plan.Open:
		return fmt.Sprintf("delivered %d times, and still coming back", attempts)
	case fate == Looping:
		return fmt.Sprintf("delivered %d times with no limit; %s", attempts, audited)
	case fate == Pending && t.Plan.Open && r.Progress(message).Failures == attempts:
		return "it failed shortly before the end, too late to tell whether it would come back"
	case !t.Placement(message).Stored:
		return "the run ended before it was published"
	}
	return audited
}
