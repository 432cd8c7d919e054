package cause

import (
	"fmt"

	"ackscope/runs"
)

// neverAnswered is a handler that neither acknowledges a message nor gives it back.
var neverAnswered = rule{
	name:     "never-answered",
	symptoms: []symptom{wait},
	fits: func(s subject) bool {
		return !s.rules.Offsets && s.lastFailure() == runs.VerbHang && !s.isBullMQ()
	},
	explain: func(g group) explanation {
		first := g[0]
		said := explanation{
			why: fmt.Sprintf("The handler never answered %s. The broker takes that for work in progress, and gives %s "+
				"to nobody else until a timeout runs out or the consumer goes.", g.names(), g.them()),
		}
		if !first.isRabbitQueue() {
			return first.withShorterTimeout(said)
		}
		// RabbitMQ's timeout would end the whole channel, and from 4.3 a classic queue has none.
		said.try = first.withDeadLetterQueue(runs.Knobs{"on-fail": "discard"})
		said.remedy = "an answer to every failure, here basic.nack into a dead-letter queue"
		said.price = priceOfDeadLetters
		return said
	},
}
