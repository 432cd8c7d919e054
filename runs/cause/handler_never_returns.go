package cause

import (
	"fmt"

	"ackscope/runs"
)

// handlerNeverReturns is a BullMQ handler that hangs, and so keeps its job and its place in the worker.
var handlerNeverReturns = rule{
	name:     "handler-never-returns",
	symptoms: []symptom{block, wait, idle},
	fits: func(s subject) bool {
		return s.isBullMQ() && s.warning.Name == "" && s.waitsOnAHang()
	},
	explain: func(g group) explanation {
		keeps := "and its worker goes on renewing the lock"
		if !g[0].rules.Renews {
			keeps = "and one that blocks stops its whole worker"
		}
		return explanation{
			why: fmt.Sprintf("BullMQ sets no time limit on a job. A handler that never returns keeps its place in the "+
				"concurrency, %s. So %s.", keeps, g.harm()),
			try:    runs.Knobs{"on-fail": verbThrow},
			remedy: "a timeout inside the handler, which throws",
			price:  "The job then uses up an attempt, and its abandoned work may still go on.",
		}
	},
}

// waitsOnAHang reports whether a handler has hung on this message, or on one that was open while it waited.
func (s subject) waitsOnAHang() bool {
	return s.lastFailure() == runs.VerbHang || len(s.unanswered()) > 0
}
