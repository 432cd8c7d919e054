package cause

import (
	"cmp"
	"fmt"

	"ackscope/runs/report"
)

// queueIsShared is a second reader on a queue, which is only another consumer of it.
var queueIsShared = rule{
	name:     "queue-is-shared",
	symptoms: []symptom{nothing},
	fits: func(s subject) bool {
		return s.consumer != nil
	},
	explain: func(g group) explanation {
		var teams []string
		for _, s := range g {
			teams = append(teams, cmp.Or(s.consumer.team, s.consumer.name))
		}
		if !g[0].isRabbitQueue() {
			return explanation{why: fmt.Sprintf("A queue gives each message to one consumer. The others took all %s, and left "+
				"none for %s. For a copy of its own, a reader needs its own queue, which the producer sends to as well. "+
				"To read what came earlier it needs a log, as in kafka-group.",
				report.Number(g[0].result.Handled), joinWithAnd(teams))}
		}
		return explanation{
			why: fmt.Sprintf("A queue gives each message to one consumer, and deletes it at the ack. The others took all %s, "+
				"and left none for %s. For a copy of its own, a reader needs its own queue, bound before the messages come, "+
				"as in rabbitmq-fanout. To read what came earlier it needs a log, as in rabbitmq-stream.",
				report.Number(g[0].result.Handled), joinWithAnd(teams)),
		}
	},
}
