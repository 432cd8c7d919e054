package runs

import (
	"cmp"
	"fmt"
	"slices"
)

// Fate is what became of a message with one reader.
type Fate string

// The fates. docs/run-file.md gives the evidence that each needs.
const (
	Handled      Fate = "handled"       // the handler succeeded, and the consumer acknowledged or committed
	Compacted    Fate = "compacted"     // a later message with its key replaced it before it was handled
	Pending      Fate = "pending"       // it is still to be handled
	Unknown      Fate = "unknown"       // the broker could not say what became of it
	Blocked      Fate = "blocked"       // it is stuck behind a failed message, a full prefetch or a halted consumer
	Terminated   Fate = "terminated"    // the consumer told the broker to give up on it
	Archived     Fate = "archived"      // a share group gave up on it; it is still in the log
	Exhausted    Fate = "exhausted"     // the broker gave up at its delivery limit; it is still stored
	DeadLettered Fate = "dead-lettered" // it was moved to a dead-letter or retry queue
	Missed       Fate = "missed"        // it was published while the reader had no subscriber
	Expired      Fate = "expired"       // retention removed it before it was handled
	Skipped      Fate = "skipped"       // the reader's offset moved past it, unhandled
	Dropped      Fate = "dropped"       // it was never handled, and is gone
	Blocking     Fate = "blocking"      // it failed, and the reader's offset cannot get past it
	Looping      Fate = "looping"       // it keeps coming back, more often than Rules.Tolerated
)

var bestToWorst = []Fate{
	Handled, Compacted, Pending, Unknown, Blocked, Terminated, Archived, Exhausted, DeadLettered,
	Missed, Expired, Skipped, Dropped, Blocking, Looping,
}

// Fates lists every fate, from best to worst.
func Fates() []Fate { return slices.Clone(bestToWorst) }

// CompareFates orders fates from best to worst. Fates that this release does not know come first, by name.
func CompareFates(a, b Fate) int {
	byRank := cmp.Compare(slices.Index(bestToWorst, a), slices.Index(bestToWorst, b))
	if byRank != 0 {
		return byRank
	}
	return cmp.Compare(a, b)
}

// Fate returns the fate of a message with one reader. While the run is under way it is the fate so far.
// Once the run has ended, an open message that the broker's audit does not account for is Unknown.
func (t *Tally) Fate(r *Reader, message int) Fate {
	progress := r.Progress(message)
	switch {
	case progress.acks > 0:
		return Handled
	case progress.verdict != "":
		return progress.verdict
	case progress.removed:
		return t.Placement(message).Removed
	case !t.Placement(message).Stored:
		return Pending
	case t.Ended != "" && t.mayBeGone(r, message):
		return Unknown
	case t.isBlocking(r, message):
		return Blocking
	case r.isLooping(message):
		return Looping
	case progress.Attempts == 0 && t.isBlocked(r, message):
		return Blocked
	}
	return Pending
}

// isBlocking reports whether a reader that commits offsets is stuck at a message that it has failed.
// The position may be lower than the message's offset, since a gap in the log can lie between the two.
// It may be just past it too, where a timer has committed a message that a consumer is still stuck at.
func (t *Tally) isBlocking(r *Reader, message int) bool {
	progress := r.Progress(message)
	if !r.Rules.Offsets || progress.Failures == 0 || progress.ignored || progress.Resolved() {
		return false
	}
	placement := t.Placement(message)
	position, known := r.Positions[placement.Partition]
	if !known || !placement.Offset.Set {
		return false
	}
	// An audit gives a verdict on such a message, unless a consumer still has it.
	isStillTried := r.lastDelivered == message || r.audit != nil
	return position <= placement.Offset.N || (position == placement.Offset.N+1 && isStillTried)
}

// isLooping reports whether an open message has been delivered more often than the rules tolerate.
// With a reader that commits offsets, such a message is blocking and not looping.
func (r *Reader) isLooping(message int) bool {
	progress := r.Progress(message)
	attempts := progress.Attempts - r.attemptsAtRewind[message]
	return !r.Rules.Offsets && !progress.Resolved() && attempts > r.Rules.Tolerated()
}

// isBlocked reports whether a failure keeps a message that was never delivered from its turn.
func (t *Tally) isBlocked(r *Reader, message int) bool {
	partition := t.Placement(message).Partition
	if !r.Rules.Offsets {
		return r.isStarvedByLoop() || r.isFullOfUnanswered() || r.Halted(partition) || t.isBehindItsKey(r, message)
	}
	blocksThis := func(failed int) bool {
		return failed < message && t.isBlocking(r, failed) && t.Placement(failed).Partition == partition
	}
	return slices.ContainsFunc(r.Troubled, blocksThis) || r.Halted(partition)
}

// isBehindItsKey reports whether a queue that keeps each key's order has an open, failed message ahead of this one.
func (t *Tally) isBehindItsKey(r *Reader, message int) bool {
	isAhead := func(failed int) bool {
		hasSameKey := t.Placement(failed).Key == t.Placement(message).Key
		return failed < message && hasSameKey && r.Progress(failed).Failures > 0 && !r.Progress(failed).Resolved()
	}
	return r.Rules.InOrderByKey && slices.ContainsFunc(r.Troubled, isAhead)
}

// isStarvedByLoop reports whether the reader gets nothing but looping messages. A loop holds other
// messages back only if none of them gets through between its attempts.
func (r *Reader) isStarvedByLoop() bool {
	othersInFlight := r.inFlight > r.troubledInFlight
	if othersInFlight || r.deliveriesInARow <= r.Rules.Tolerated() {
		return false
	}
	return r.isLooping(r.lastDelivered) && r.Progress(r.lastDelivered).failed
}

// isFullOfUnanswered reports whether the broker sends the reader nothing new, because its handlers have
// hung on as many messages as it lets them have.
func (r *Reader) isFullOfUnanswered() bool {
	attached, full, hungOn := 0, 0, 0
	for _, member := range r.members {
		if !member.Attached {
			continue
		}
		attached++
		hungOn += member.hungOn
		if r.Rules.Prefetch > 0 && member.hungOn >= r.Rules.Prefetch {
			full++
		}
	}
	if attached > 0 && full == attached {
		return true
	}
	// A message that is redelivered is hung on again, so hungOn is only an upper bound here.
	most := r.Rules.MaxUnanswered
	return most > 0 && hungOn >= most && r.countAwaitingTimeout() >= most
}

// countAwaitingTimeout counts the open messages that a handler has hung on, and that have not come again.
func (r *Reader) countAwaitingTimeout() (count int) {
	for message, delivery := range r.abandoned {
		if delivery.cause == ByTimeout && !r.Progress(message).Resolved() {
			count++
		}
	}
	return count
}

// Evidence says in words what the fate of a message rests on.
func (t *Tally) Evidence(r *Reader, message int) string {
	fate := t.Fate(r, message)
	if verdict, ok := r.verdictEvidence[message]; ok && fate != Handled {
		return verdict
	}
	if removal, ok := t.removalEvidence[message]; ok && fate != Handled {
		return removal
	}
	audited := "the broker could not be asked at the end"
	if r.audit != nil {
		audited = r.audit.evidence
	}
	attempts := r.Progress(message).Attempts
	switch {
	case fate == Handled:
		return fmt.Sprintf("acknowledged on attempt %d; %s", attempts, audited)
	case fate == Unknown && t.missing(r) > 0:
		return t.discrepancy(r) + "; " + audited
	case fate == Looping && r.Rules.Limit.Set:
		limit := fmt.Sprintf("a limit of %d allows %d", r.Rules.Limit.N, r.Rules.Tolerated())
		return fmt.Sprintf("delivered %d times where %s; %s", attempts, limit, audited)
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
