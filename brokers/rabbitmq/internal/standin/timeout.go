package standin

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/brokers/rabbitmq/internal/wire"
)

// checkTimeouts takes back the deliveries that have waited too long for an answer.
func (ch *channel) checkTimeouts() {
	overdue := slices.DeleteFunc(ch.tagsUpTo(ch.lastTag), func(tag uint64) bool {
		loan := ch.unacked[tag]
		return loan.to == nil || time.Now().Before(loan.due)
	})
	if len(overdue) == 0 {
		return
	}
	if !ch.server.rules.TimeoutCancels {
		ch.close(fault{codePreconditionFailed, fmt.Sprintf("PRECONDITION_FAILED - delivery acknowledgement on channel %d timed out", ch.number)})
		return
	}
	ignored := map[uint64]settler{}
	for _, tag := range overdue {
		loan := ch.unacked[tag]
		ignored[tag] = settler{from: loan.from, settle: func(queue.Outcome) {}}
		if ch.subscriptions[loan.to.tag] == loan.to {
			loan.to.end()
			ch.send(wire.BasicCancel.Fields().ShortString(loan.to.tag).Flag(true))
		}
	}
	ch.settle(overdue, queue.TimedOut)
	// A late answer is no error, but it does nothing.
	maps.Copy(ch.unacked, ignored)
}
