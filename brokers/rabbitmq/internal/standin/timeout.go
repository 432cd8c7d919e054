package standin

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"ackscope/brokers/rabbitmq/internal/queue"
	"ackscope/brokers/rabbitmq/internal/wire"
)

// timerGrain makes deadlines that lie close together pass in one step. A real queue stamps
// a batch of commands with one time, and the stand-in stamps each with its own.
const timerGrain = 20 * time.Millisecond

// overdue is the deliveries of one channel that have waited too long for an answer.
type overdue struct {
	channel *channel
	tags    []uint64
}

// checkTimeouts takes back all that is overdue. It ends every late consumer before any message
// goes out again, so that none is sent to a consumer that is about to lose it.
func (s *Server) checkTimeouts() {
	all := s.findOverdue()
	if !s.rules.TimeoutCancels {
		for _, late := range all {
			late.channel.cancelAll()
		}
		for _, late := range all {
			reason := fmt.Sprintf("PRECONDITION_FAILED - delivery acknowledgement on channel %d timed out", late.channel.number)
			late.channel.close(fault{codePreconditionFailed, reason})
		}
		return
	}
	for _, late := range all {
		late.cancelConsumers()
	}
	for _, late := range all {
		late.takeBack()
	}
}

// findOverdue puts the channel that has waited longest first.
func (s *Server) findOverdue() (all []overdue) {
	now := time.Now()
	for c := range s.connections {
		for _, ch := range c.channels {
			tags := slices.DeleteFunc(ch.tagsUpTo(ch.lastTag), func(tag uint64) bool {
				loan := ch.unacked[tag]
				return loan.to == nil || now.Before(loan.due)
			})
			if len(tags) > 0 {
				all = append(all, overdue{ch, tags})
			}
		}
	}
	slices.SortFunc(all, func(a, b overdue) int { return a.since().Compare(b.since()) })
	return all
}

func (o overdue) since() time.Time { return o.channel.unacked[o.tags[0]].due }

func (o overdue) cancelConsumers() {
	for _, tag := range o.tags {
		if consumer := o.channel.unacked[tag].to; o.channel.subscriptions[consumer.tag] == consumer {
			consumer.end()
			o.channel.send(wire.BasicCancel.Fields().ShortString(consumer.tag).Flag(true))
		}
	}
}

// takeBack leaves the tags known: a late answer is no error, but it does nothing.
func (o overdue) takeBack() {
	ignored := map[uint64]settler{}
	for _, tag := range o.tags {
		ignored[tag] = settler{from: o.channel.unacked[tag].from, settle: func(queue.Outcome) {}}
	}
	o.channel.settle(o.tags, queue.TimedOut)
	maps.Copy(o.channel.unacked, ignored)
}
