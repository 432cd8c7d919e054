// Package queue is the rules of RabbitMQ's quorum queues and streams, as plain
// state machines: no network, no clock, no goroutines. A message's content is of
// any type C, since the rules never look at it.
//
// A quorum queue lends messages out. Each consumer may hold as many as its
// prefetch allows, and each loan ends in one of six ways:
//
//	Ack      the message is deleted
//	Discard  it dies at once
//	Reject   it comes back, and that counts as a failure
//	Lost     the same, for each message of a channel that closes
//	Nack     it comes back; up to 4.2 that counts as a failure, from 4.3 it does not
//	TimedOut from 4.3, it comes back and does not count; before, the channel is closed
//
// A message with more failures than the limit dies. So from 4.3, a message that
// is always nacked never does. From 4.3 a queue can also make a message wait before
// it comes back.
package queue

import (
	"slices"
	"time"
)

// Rules are where RabbitMQ's versions differ.
type Rules struct {
	// NackCounts makes a nack count toward the delivery limit.
	NackCounts bool
	// UnlimitedReturnsToTail sends a nacked or rejected message to the back if the queue has no limit.
	UnlimitedReturnsToTail bool
	// ShowsAcquiredCount puts the number of returns, counted or not, on a redelivery.
	ShowsAcquiredCount bool
	// DelaysRetries honours the arguments of delayed retry, which are otherwise accepted and ignored.
	DelaysRetries bool
	// TimeoutCancels answers a consumer timeout by cancelling the consumer, not by closing its channel.
	TimeoutCancels bool
}

// The rules of two releases.
var (
	Rules42 = Rules{NackCounts: true, UnlimitedReturnsToTail: true}
	Rules43 = Rules{ShowsAcquiredCount: true, DelaysRetries: true, TimeoutCancels: true}
)

// DefaultLimit applies to a queue that is declared without x-delivery-limit. A negative limit is none.
const DefaultLimit = 20

// Outcome is how a loan ends.
type Outcome int

// The outcomes, which the package comment explains.
const (
	Ack Outcome = iota
	Discard
	Reject
	Lost
	Nack
	TimedOut
)

// Death is why a queue gave a message up, in the words of the x-death header.
type Death string

// The deaths. A message that lives, or was acknowledged, has none.
const (
	Rejected      Death = "rejected"
	DeliveryLimit Death = "delivery_limit"
)

// Message is a message and its history in one queue.
type Message[C any] struct {
	Content C
	// Returns is how often it has come back: x-acquired-count.
	Returns int
	// Failures is how many of those counted toward the limit: x-delivery-count.
	Failures int
}

// Consumer is a subscription's claim on a queue.
type Consumer struct {
	// Prefetch is how many messages it may hold, or 0 for any number.
	Prefetch int
	held     int
}

func (c *Consumer) hasRoom() bool { return c.Prefetch == 0 || c.held < c.Prefetch }

// Loan is a message that a consumer holds.
type Loan[C any] struct {
	Message[C]
	To *Consumer
}

// Retry is a queue's delayed retry. The zero value delays nothing.
type Retry struct {
	// Failed and Returned say whether it delays the returns that count toward the limit, and those that do not.
	Failed, Returned bool
	Min, Max         time.Duration
}

// delay grows with the failures, so a message that is only ever nacked always waits for Min.
func (r Retry) delay(failed bool, failures int) time.Duration {
	if failed && !r.Failed || !failed && !r.Returned {
		return 0
	}
	return min(r.Min*time.Duration(max(failures, 1)), max(r.Max, r.Min))
}

// Sequel is what becomes of a message when its loan ends. With neither field set, the queue has dealt with it.
type Sequel[C any] struct {
	Message[C]
	// Death is set if it died. The caller dead-letters it or lets it drop.
	Death Death
	// Delay is set if it must wait. Until the caller passes it to Requeue, it is not in the queue's depth.
	Delay time.Duration
}

// Quorum is a quorum queue.
type Quorum[C any] struct {
	rules Rules
	limit int
	retry Retry

	// Returned messages go out before waiting ones, which is why a retry keeps
	// its place at prefetch 1. At prefetch 10, nine later ones are already out.
	returned, waiting []Message[C]
	// The consumer whose turn is next stands first.
	consumers []*Consumer
}

// NewQuorum returns an empty queue.
func NewQuorum[C any](rules Rules, limit int, retry Retry) *Quorum[C] {
	if !rules.DelaysRetries {
		retry = Retry{}
	}
	return &Quorum[C]{rules: rules, limit: limit, retry: retry}
}

// Ready counts the messages that nobody holds.
func (q *Quorum[C]) Ready() int { return len(q.returned) + len(q.waiting) }

// Publish puts a message at the back.
func (q *Quorum[C]) Publish(content C) { q.waiting = append(q.waiting, Message[C]{Content: content}) }

// Subscribe gives a consumer its turn from now on.
func (q *Quorum[C]) Subscribe(c *Consumer) { q.consumers = append(q.consumers, c) }

// Cancel sends a consumer nothing more. It keeps what it holds.
func (q *Quorum[C]) Cancel(c *Consumer) {
	q.consumers = slices.DeleteFunc(q.consumers, func(other *Consumer) bool { return other == c })
}

// Dispatch lends the next message to the next consumer that has room, if there are both.
func (q *Quorum[C]) Dispatch() (Loan[C], bool) {
	next := slices.IndexFunc(q.consumers, (*Consumer).hasRoom)
	if next < 0 || q.Ready() == 0 {
		return Loan[C]{}, false
	}
	consumer := q.consumers[next]
	q.consumers = append(slices.Delete(q.consumers, next, next+1), consumer)
	return q.Lend(consumer)
}

// Lend gives the next message to a consumer, whatever its turn, as basic.get does.
func (q *Quorum[C]) Lend(to *Consumer) (Loan[C], bool) {
	line := &q.waiting
	if len(q.returned) > 0 {
		line = &q.returned
	}
	if len(*line) == 0 {
		return Loan[C]{}, false
	}
	loan := Loan[C]{(*line)[0], to}
	*line = (*line)[1:]
	to.held++
	return loan, true
}

// Settle ends a loan.
func (q *Quorum[C]) Settle(loan Loan[C], outcome Outcome) Sequel[C] {
	loan.To.held--
	sequel := Sequel[C]{Message: loan.Message}
	switch outcome {
	case Ack:
		return sequel
	case Discard:
		sequel.Death = Rejected
		return sequel
	}

	sequel.Returns++
	failed := outcome == Reject || outcome == Lost || outcome == Nack && q.rules.NackCounts
	if failed {
		sequel.Failures++
	}
	switch delay := q.retry.delay(failed, sequel.Failures); {
	case q.limit >= 0 && sequel.Failures > q.limit:
		sequel.Death = DeliveryLimit
	case delay > 0:
		sequel.Delay = delay
	case q.limit < 0 && q.rules.UnlimitedReturnsToTail && outcome != Lost:
		q.waiting = append(q.waiting, sequel.Message)
	default:
		q.Requeue(sequel.Message)
	}
	return sequel
}

// Requeue makes a message that has come back ready again, ahead of those that wait.
func (q *Quorum[C]) Requeue(message Message[C]) { q.returned = append(q.returned, message) }
