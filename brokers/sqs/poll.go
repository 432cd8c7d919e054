package sqs

import (
	"context"
	"time"
)

const (
	// pollWait is the shortest long poll. A consumer that goes has to wait for the end of its poll.
	pollWait = time.Second
	// pollTimeout is how long the server may take to answer one.
	pollTimeout = pollWait + 15*time.Second
)

// poll is a long poll that is under way. It outlives a call of Next, because the server goes on with a poll whose
// client has hung up, and what that takes is then in flight with nobody.
type poll struct {
	cancel context.CancelFunc
	done   chan struct{}
	// These are set once done is closed.
	receipts []receipt
	err      error
}

func (q *queue) startPoll() *poll {
	ctx, cancel := context.WithTimeout(context.Background(), pollTimeout)
	p := &poll{cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		defer cancel()
		p.receipts, p.err = q.receive(ctx, q.url, q.spec.Settings.InFlight, pollWait)
		for _, r := range p.receipts {
			q.messages.noteReceived(r)
		}
	}()
	return p
}

// await reports false if ctx ends first. The poll then goes on.
func (p *poll) await(ctx context.Context) (isDone bool) {
	select {
	case <-p.done:
		return true
	case <-ctx.Done():
		return false
	}
}

// abort hangs up, which is harmless only if the queue is about to be deleted.
func (p *poll) abort() {
	p.cancel()
	<-p.done
}

// awaitLeftPolls waits until no poll of a consumer that has gone could take a new message.
func (q *queue) awaitLeftPolls(ctx context.Context) error {
	for _, left := range q.leftPolls {
		if !left.await(ctx) {
			return ctx.Err()
		}
	}
	q.leftPolls = nil
	return nil
}
