package picture

import (
	"slices"
	"time"

	"ackscope/runs"
)

// This file is about the copies that a consumer holds although the broker no longer waits for them: those that
// have been acknowledged early, have timed out, or have been sent again.

// timeoutMargin is how long after an ack timeout the broker is taken to have acted on it.
const timeoutMargin = 200 * time.Millisecond

// isAckedEarly reports whether the broker is done with a message that a consumer still holds.
func (v view) isAckedEarly(holder *hand, message int) bool {
	ack := v.Header.Knobs["ack"]
	return ack == "auto" || (ack == "before" && holder.working.Is(message))
}

// isExtended reports whether a copy outlasts the ack timeout: its consumer asks for more time or, where the
// client does that by itself, the broker takes a message back only at some later check.
func (v view) isExtended(holder *hand, message int) bool {
	return v.rules[holder.reader].Renews || (holder.working.Is(message) && v.length("in-progress") > 0)
}

// timeoutOf says when the ack timeout of a copy ran out. Like a countdown, that is worked out from the knobs.
func (v view) timeoutOf(holder *hand, message int) (at time.Duration, hasRunOut bool) {
	length := v.length("ack-timeout")
	if length == 0 || v.isExtended(holder, message) || v.isAckedEarly(holder, message) {
		return 0, false
	}
	at = holder.receivedAt(message) + length
	return at, v.Now >= at+timeoutMargin
}

func (c *hand) receivedAt(message int) time.Duration {
	if c.working.Is(message) {
		return c.workingFrom
	}
	return c.gotAt[message]
}

// wasSentAgain reports whether the broker has sent a message anew since a consumer got its copy.
func (v view) wasSentAgain(holder *hand, message int) bool {
	return v.sentAt[copyOf{holder.reader, message}] > holder.receivedAt(message)
}

func (v view) isStale(holder *hand, message int) bool {
	_, hasTimedOut := v.timeoutOf(holder, message)
	return hasTimedOut || v.wasSentAgain(holder, message)
}

// isOut reports whether the broker is waiting for some consumer's answer to a message.
func (v view) isOut(reader *runs.Reader, message int) bool {
	return slices.ContainsFunc(reader.Members(), func(member *runs.Consumer) bool {
		holder := v.of[member.Name]
		if holder == nil || !holder.holds(message) {
			return false
		}
		hasFreshCopyToo := holder.working.Is(message) && slices.Contains(holder.prefetched, message)
		return hasFreshCopyToo || !v.isStale(holder, message)
	})
}
