package decoder

import (
	"cmp"
	"slices"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/internal/traffic"
	"ackscope/runs/witness"
)

// The verbs by which a consumer gives a message back or up.
const (
	VerbNack   = "nack"
	VerbReject = "reject"
	// NoRequeue is appended to a nack or a reject that does not ask for the message again.
	NoRequeue = ", no requeue"
)

// The other ways in which a delivery ends.
var (
	acked       = traffic.Answer{Verb: "ack", Outcome: traffic.Acked}
	recovered   = traffic.Answer{Verb: "recover", Outcome: traffic.Requeued}
	lostChannel = traffic.Answer{Verb: witness.VerbLost, Outcome: traffic.Abandoned}
	// takenBack is a consumer timeout, or any other cancel by the broker.
	takenBack = traffic.Answer{Verb: witness.VerbTakenBack, Outcome: traffic.TimedOut}
	// unseen is for a delivery whose answer will not be seen, because the decoder has given up.
	unseen = traffic.Answer{Verb: "unseen", Outcome: traffic.TimedOut}
)

// reply is an answer with the deliveries that it covers: the one with that tag, or with multiple all up to it.
// A tag of 0 with multiple covers all of them.
type reply struct {
	tag      uint64
	multiple bool
	answer   traffic.Answer
}

// ack follows basic.ack.
func (ch *channel) ack(args *wire.Decoder) {
	ack := reply{tag: args.LongLong(), answer: acked}
	args.Flags(&ack.multiple)
	ch.submit(ack)
}

// nack follows basic.nack.
func (ch *channel) nack(args *wire.Decoder) {
	tag := args.LongLong()
	var multiple, requeue bool
	args.Flags(&multiple, &requeue)
	if requeue && len(ch.unacked) > 0 && ch.options.NackWarning != "" {
		ch.options.Observer.Warn(VerbNack, ch.options.NackWarning)
	}
	ch.submit(reply{tag: tag, multiple: multiple, answer: failure(VerbNack, requeue)})
}

// reject follows basic.reject.
func (ch *channel) reject(args *wire.Decoder) {
	tag := args.LongLong()
	var requeue bool
	args.Flags(&requeue)
	ch.submit(reply{tag: tag, answer: failure(VerbReject, requeue)})
}

// failure is the answer for a nack or a reject.
func failure(verb string, requeue bool) traffic.Answer {
	if requeue {
		return traffic.Answer{Verb: verb, Outcome: traffic.Requeued}
	}
	return traffic.Answer{Verb: verb + NoRequeue, Outcome: traffic.Refused}
}

// submit applies a reply when the broker would: at once, or in a transaction at the commit.
func (ch *channel) submit(r reply) {
	if !ch.transacted {
		ch.apply(r)
		return
	}
	// More replies than deliveries would repeat a tag, for which the broker closes the channel.
	if len(ch.uncommitted) < len(ch.unacked) {
		ch.uncommitted = append(ch.uncommitted, r)
	}
}

// commit applies the replies of the transaction.
func (ch *channel) commit() {
	for _, r := range ch.uncommitted {
		ch.apply(r)
	}
	ch.uncommitted = nil
}

// rollBack drops the replies of the transaction, and warns if there were any.
func (ch *channel) rollBack() {
	if len(ch.uncommitted) > 0 {
		ch.options.Observer.Warn("uncommitted",
			"A consumer answered in a transaction that it did not commit, so the broker never acted on those answers.")
	}
	ch.uncommitted = nil
}

// failAll ends every unanswered delivery of the channel with that answer.
func (ch *channel) failAll(answer traffic.Answer) {
	ch.apply(reply{multiple: true, answer: answer})
}

// takeBack ends the unanswered deliveries of a consumer that the broker has cancelled.
func (ch *channel) takeBack(from *consumer) {
	isTheirs := func(u unacked) bool { return u.to == from }
	for _, u := range ch.unacked {
		if isTheirs(u) {
			u.delivery.Answer(takenBack)
		}
	}
	ch.unacked = slices.DeleteFunc(ch.unacked, isTheirs)
}

// apply tells the observer of the answer to each delivery that a reply covers, and forgets those deliveries.
func (ch *channel) apply(r reply) {
	first, end := ch.covered(r)
	for _, u := range ch.unacked[first:end] {
		u.delivery.Answer(r.answer)
		switch r.answer.Outcome {
		case traffic.Refused:
			ch.warnOfDiscard(u)
		case traffic.Acked:
			ch.noteEndOfRetryCycle(u)
		}
	}

	// Answers are mostly for the oldest deliveries, so the gap is closed by moving the few that lie before it.
	removed := end - first
	copy(ch.unacked[removed:], ch.unacked[:first])
	clear(ch.unacked[:removed])
	ch.unacked = ch.unacked[removed:]
}

// covered returns the range of ch.unacked that a reply answers. It is empty for a single tag that is not known.
func (ch *channel) covered(r reply) (first, end int) {
	if r.multiple && r.tag == 0 {
		return 0, len(ch.unacked)
	}
	byTag := func(u unacked, tag uint64) int { return cmp.Compare(u.tag, tag) }
	index, found := slices.BinarySearchFunc(ch.unacked, r.tag, byTag)
	end = index
	if found {
		end++
	}
	if r.multiple {
		return 0, end
	}
	return index, end
}
