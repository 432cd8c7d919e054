package cause

import (
	"cmp"
	"fmt"
)

// messageTTL is a queue that removes what has waited too long.
var messageTTL = rule{
	name:     "message-ttl",
	symptoms: []symptom{loss, deadLetter},
	fits:     subject.outlastedTTL,
	explain: func(g group) explanation {
		why := fmt.Sprintf("The queue removes a message that has waited longer than its TTL "+
			"of %s, handled or not. No consumer finished %s in time.", cmp.Or(g[0].knobs["ttl"], "a policy"), g.names())
		price := priceOfKeeping
		if g[0].isSQS() {
			price = "A message can then be days old when it is handled."
		}
		return g.keepingMessages(explanation{why: why, price: price})
	},
}

func (s subject) outlastedTTL() bool {
	return s.evidenceSays("reason expired", "older than the MessageRetentionPeriod")
}
