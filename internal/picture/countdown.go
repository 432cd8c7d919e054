package picture

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"ackscope/runs"
)

// soon is how close a timeout must be to be shown, unless nothing else can move its message.
const soon = 15 * time.Second

// Countdown is a clock of the broker's. It is worked out from the knobs, so the broker may act a little later.
type Countdown struct {
	Left time.Duration
	// Until completes "until".
	Until string
}

// String writes "0:05 until ...".
func (c Countdown) String() string {
	seconds := int((c.Left + time.Second - 1) / time.Second)
	return fmt.Sprintf("%d:%02d until %s", seconds/60, seconds%60, c.Until)
}

// clocks keeps the soonest of the clocks that it is offered.
type clocks struct {
	now     time.Duration
	soonest *Countdown
}

// offer takes a clock that runs for a length from a start. One that is not awaited counts only once it is close,
// and one of under a second is over before it could be read.
func (c *clocks) offer(start, length time.Duration, isAwaited bool, until string) {
	left := start + length - c.now
	if length < time.Second || left <= 0 || (left > soon && !isAwaited) {
		return
	}
	if c.soonest == nil || left < c.soonest.Left {
		c.soonest = &Countdown{Left: left, Until: until}
	}
}

func (v view) countdown() *Countdown {
	if v.Tally.Ended != "" {
		return nil
	}
	c := &clocks{now: v.Now}
	for _, reader := range v.Tally.Pass().Readers {
		for _, member := range reader.Members() {
			if hand := v.of[member.Name]; hand != nil {
				v.offerConsumerClocks(c, reader, member, hand)
			}
		}
		for _, message := range v.published() {
			v.offerMessageClocks(c, reader, message)
		}
	}
	return c.soonest
}

func (v view) offerConsumerClocks(c *clocks, reader *runs.Reader, member *runs.Consumer, hand *hand) {
	if reader.Rules.Offsets && hand.crashedAt > 0 {
		c.offer(hand.crashedAt, v.sessionTimeout(), true, fmt.Sprintf("the group learns of %s's crash", hand.name))
	}
	if hand.working.Set {
		c.offer(member.Since, v.length("poll-interval"), false, hand.name+" is too late to poll, and leaves the group")
		c.offer(member.Since, 2*v.length("heartbeat"), false, hand.name+" has missed two heartbeats")
	}
}

func (v view) offerMessageClocks(c *clocks, reader *runs.Reader, message int) {
	name := fmt.Sprint("#", message)
	if v.Tally.Placement(message).Removed == "" {
		c.offer(v.publishedAt[message], v.length("retention"), false, name+" is past its retention")
	}
	if reader.Progress(message).Resolved() {
		return
	}
	held := copyOf{reader.Name, message}
	holder := v.holderOf(reader, message)
	failedAt, hasFailed := v.failedAt[held]
	switch {
	case holder != nil && reader.Rules.Renews && v.leftBehind[held] != nil:
		longest := max(v.length("ack-timeout"), v.length("stalled-interval")) + v.length("stalled-interval")
		c.offer(holder.leftAt, longest, true, "a check finds "+name+" stalled, at the latest")
	case holder != nil && !v.isExtended(holder, message) && !v.isAckedEarly(holder, message):
		isAbandoned := slices.Contains(holder.unanswered, message)
		c.offer(v.sentAt[held], v.length("ack-timeout"), isAbandoned, "the broker stops waiting for "+name)
	case holder == nil && hasFailed && v.retryDelay() > 0:
		c.offer(failedAt, v.retryDelay(), true, name+" comes again")
	case holder == nil:
		c.offer(v.publishedAt[message], v.length("ttl"), false, name+" is past its TTL")
	}
}

// sessionTimeout is 0 on a setup that has none.
func (v view) sessionTimeout() time.Duration {
	const stock = 45 * time.Second
	if v.Header.Knobs["session-timeout"] == "default" {
		return stock
	}
	return v.length("session-timeout")
}

func (v view) retryDelay() time.Duration {
	return max(v.length("retry-delay"), v.length("retry-queue"))
}

// length is a knob's value, or 0 if that is a word such as none.
func (v view) length(knob string) time.Duration {
	length, _ := time.ParseDuration(string(v.Header.Knobs[knob]))
	return length
}

// Knobs returns the run's knobs as they are at this point.
func (r Run) Knobs() runs.Knobs {
	knobs := maps.Clone(r.Header.Knobs)
	for _, e := range r.Events {
		if e.Kind == runs.KindKnob && knobs != nil {
			knobs[e.Name] = runs.KnobValue(e.Text)
		}
	}
	return knobs
}
