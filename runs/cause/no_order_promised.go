package cause

import "fmt"

// noOrderPromised is a standard queue of SQS, which may give out its messages in any order.
var noOrderPromised = rule{
	name:     "no-order-promised",
	symptoms: []symptom{order},
	isUsual:  true,
	fits:     func(s subject) bool { return s.isStandardQueue() },
	explain: func(g group) explanation {
		first := g[0]
		return explanation{why: fmt.Sprintf("A standard queue promises no order, even to one consumer, and a retry may "+
			"come at any later point: %s was handled before %s. For order within a key, use a FIFO queue, as in sqs-fifo.",
			first.overtaker().name(), first.name())}
	},
}
