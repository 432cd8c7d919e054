package cause

import "fmt"

// largePrefetch is a consumer that takes more than it can work on, while another is free.
var largePrefetch = rule{
	name:     "large-prefetch",
	symptoms: []symptom{idle, turns},
	fits: func(s subject) bool {
		isOfPartitions := s.wasAssignedOnlyEmptyPartitions() || s.sharesNoPartition()
		hasOtherReason := isOfPartitions || s.tookWholeBatch() || s.isShortOfMaxAckPending() || s.isShortOfGroups()
		return !s.rules.Offsets && s.has("in-flight") && s.takesSeveralAtOnce() && !hasOtherReason
	},
	explain: func(g group) explanation {
		first := g[0]
		said := explanation{
			why:    fmt.Sprintf("%s, and keeps what it has however busy it is. So %s.", first.whatIsSentAtOnce(), g.harm()),
			try:    first.oneAtATime(),
			remedy: "a " + first.terms().prefetch + " of 1",
			price:  priceOfOneAtATime,
		}
		if first.knobs["ack"] == "auto" {
			said.remedy = "a manual ack, with " + said.remedy
		}
		return said
	},
}

// whatIsSentAtOnce is a clause that says why a consumer has more than one message.
func (r *reader) whatIsSentAtOnce() string {
	switch inFlight := r.knobs["in-flight"]; {
	case r.knobs["ack"] == "auto" && r.isRabbitQueue():
		return "With auto-ack RabbitMQ ignores the prefetch. A consumer is sent messages as soon as they come"
	case inFlight == "unlimited":
		return "With no limit on the prefetch, a consumer is sent messages as soon as they come"
	case inFlight == "1":
		return "A consumer fetches its next message ahead of time"
	default:
		return fmt.Sprintf("With a %s of %s, a consumer takes up to that many at once", r.terms().prefetch, inFlight)
	}
}
