package cause

import "fmt"

// retryJoinsTheBack is a BullMQ job that goes behind the waiting ones after an error.
var retryJoinsTheBack = rule{
	name:     "retry-joins-the-back",
	symptoms: []symptom{order},
	fits:     subject.wasThrownBack,
	explain: func(g group) explanation {
		first := g[0]
		return explanation{why: fmt.Sprintf("BullMQ puts a retry at the back of the queue, even with one worker. "+
			"So %s came again only after %s. To keep the order, retry inside the handler, "+
			"or use a queue that holds the rest back, as sqs-fifo does.", first.name(), first.overtaker().name())}
	},
}

func (s subject) wasThrownBack() bool { return s.isBullMQ() && s.failuresWith(verbThrow) > 0 }
