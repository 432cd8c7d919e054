package cause

import "ackscope/runs"

const priceOfKeeping = "A backlog can then grow until the disk is full."

// keepingMessages completes a remedy that leaves the group's messages with the broker for longer. It also lifts the
// run's other settings that would remove them meanwhile, since the remedy is of no use without that.
func (g group) keepingMessages(said explanation) explanation {
	first := g[0]
	var parts []string
	if said.remedy != "" {
		parts = append(parts, said.remedy)
	}
	if said.try == nil {
		said.try = runs.Knobs{}
	}
	switch {
	case first.isSQS():
		if first.duration("ttl") > 0 {
			said.try["ttl"] = "default"
			parts = append(parts, "the default MessageRetentionPeriod, of four days")
		}
	case first.isSet("ttl", "none") || first.outlastedTTL():
		said.try["ttl"] = "none"
		parts = append(parts, "no x-message-ttl")
	}
	if first.isSet("max-length", "none") || first.overflowed() {
		said.try["max-length"] = "none"
		said.try["overflow"] = "default"
		parts = append(parts, "no x-max-length")
	}
	if first.duration("retention") > 0 {
		said.try["retention"] = "keep"
		parts = append(parts, "no retention limit")
	}
	mayReachLimit := first.rules.Limit.Set && g.mostTried().progress().Attempts > 0
	if first.symptom == loss && mayReachLimit && first.isRabbitQueue() && first.knobs["dead-letter"] == "false" {
		said.try = first.withDeadLetterQueue(said.try)
		parts = append(parts, "a dead-letter queue for what reaches the delivery limit")
	}
	said.remedy = joinWithAnd(parts)
	return said
}
