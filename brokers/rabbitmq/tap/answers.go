package tap

import (
	"cmp"
	"slices"

	"ackscope/runs/witness"
)

// The answers, as the panes name them.
const (
	VerbNack   = "nack"
	VerbReject = "reject"
	// VerbTakenBack is a consumer timeout, or any other cancel by the broker.
	VerbTakenBack = witness.VerbTakenBack
	// NoRequeue follows a nack or a reject.
	NoRequeue = ", no requeue"

	verbAck     = "ack"
	verbRecover = "recover"
	verbUnseen  = "unseen"
)

// reply is an answer with the deliveries that it covers. A tag of 0 with multiple is all of them.
type reply struct {
	tag      uint64
	multiple bool
	witness.Answer
}

// send holds a reply back as the broker does: in a transaction, it takes effect at the commit.
func (ch *channel) send(r reply) {
	switch {
	case !ch.transacted:
		ch.answer(r)
	case len(ch.uncommitted) < len(ch.unacked): // any more would repeat a tag, which costs the channel
		ch.uncommitted = append(ch.uncommitted, r)
	}
}

func (ch *channel) rollBack() {
	if len(ch.uncommitted) > 0 {
		ch.witness.Warn("uncommitted", "A consumer answered in a transaction that it did not commit, so the broker never acted on those answers.")
	}
	ch.uncommitted = nil
}

func refusal(verb string, requeue bool) witness.Answer {
	if !requeue {
		verb += NoRequeue
	}
	return witness.Answer{Verb: verb, Failed: true}
}

func (ch *channel) returnAll(verb string) {
	ch.answer(reply{multiple: true, Answer: witness.Answer{Verb: verb, Failed: true}})
}

func (ch *channel) takeBack(from *consumer) {
	ch.unacked = slices.DeleteFunc(ch.unacked, func(u unacked) bool {
		if u.to == from {
			ch.witness.Answer(u.Delivery, witness.Answer{Verb: VerbTakenBack, Failed: true})
		}
		return u.to == from
	})
}

func (ch *channel) answer(r reply) {
	first, found := slices.BinarySearchFunc(ch.unacked, r.tag, func(u unacked, tag uint64) int { return cmp.Compare(u.tag, tag) })
	end := first
	if found {
		end++
	}
	if r.multiple {
		if first = 0; r.tag == 0 {
			end = len(ch.unacked)
		}
	}
	for _, u := range ch.unacked[first:end] {
		ch.witness.Answer(u.Delivery, r.Answer)
	}
	// Answers come near the front, so that is the part to move.
	copy(ch.unacked[end-first:], ch.unacked[:first])
	clear(ch.unacked[:end-first])
	ch.unacked = ch.unacked[end-first:]
}
