package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// subject is the driver of core NATS, which has nothing to create or remove.
type subject struct {
	*session
	queueGroup bool
	audiences  []*audience
}

func (s *subject) Create(_ context.Context, spec brokers.Spec) error {
	s.spec = spec
	return nil
}

func (s *subject) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	a := &audience{subject: s, name: name}
	s.audiences = append(s.audiences, a)
	return a, nil
}

// Publish takes the answer to a ping for its confirmation: the server has then passed the messages on.
func (s *subject) Publish(ctx context.Context, messages []brokers.Message) error {
	for window := range slices.Chunk(messages, publishWindow) {
		for _, m := range window {
			if err := s.control.Conn().PublishMsg(s.newMsg(m)); err != nil {
				return err
			}
		}
		if err := flush(ctx, s.control.Conn()); err != nil {
			return err
		}
		for _, m := range window {
			s.spec.Record(adapter.Published(m))
		}
		for _, a := range s.audiences {
			if len(a.subscribers) > 0 {
				a.present = append(a.present, span{window[0].Number, window[len(window)-1].Number})
			}
		}
	}
	return nil
}

func (s *subject) Close(context.Context) error {
	s.control.Conn().Close()
	return nil
}

// audience is one subscriber, or one queue group.
type audience struct {
	*subject
	name        string
	subscribers []*subscriber
	present     []span // the messages that were published while it had any
}

type span struct{ first, last int }

func (a *audience) Rules() runs.Rules { return runs.Rules{} }

// AwaitAssignments has nothing to wait for: Join has seen the server take the subscription.
func (a *audience) AwaitAssignments(context.Context) error { return nil }

func (a *audience) Observe(ctx context.Context) error {
	a.spec.Record(adapter.ReaderGauge(a.name, "subscribers", len(a.subscribers)))
	return flush(ctx, a.control.Conn())
}

// Audit relies on a ping's answer coming behind every message that the server had for that connection.
func (a *audience) Audit(ctx context.Context, open []brokers.Message) (brokers.Audit, error) {
	held := 0
	for _, s := range a.subscribers {
		err := flush(ctx, s.conn)
		buffered, _, pendingErr := s.subscription.Pending()
		if err := errors.Join(err, pendingErr); err != nil {
			return brokers.Audit{}, fmt.Errorf("flushing a subscriber: %w", err)
		}
		held += buffered + s.inbox.Unanswered()
	}
	audit := brokers.Audit{Drained: held == 0, Evidence: fmt.Sprintf("after a flush the subscribers hold %d, and the server stores nothing", held)}
	for _, m := range open {
		switch {
		case !slices.ContainsFunc(a.present, func(s span) bool { return s.first <= m.Number && m.Number <= s.last }):
			audit.Verdicts = append(audit.Verdicts, adapter.Verdict(a.name, m.Number, runs.Missed, "published while this reader had no subscriber, and the server stores nothing"))
		case audit.Drained:
			audit.Verdicts = append(audit.Verdicts, adapter.Verdict(a.name, m.Number, runs.Dropped, "sent once and never handled; "+audit.Evidence))
		}
	}
	return audit, a.Observe(ctx)
}

// Rewind can do nothing, which is the finding.
func (a *audience) Rewind(context.Context) error {
	a.spec.Record(adapter.Notice("nothing is stored to read again"))
	return nil
}

type subscriber struct {
	audience     *audience
	conn         *nats.Conn
	subscription *nats.Subscription
	inbox        *adapter.Inbox[*nats.Msg]
	current      *nats.Msg
}

func (a *audience) Join(ctx context.Context, name string) (brokers.Consumer, error) {
	client, err := a.connectAs(name)
	if err != nil {
		return nil, err
	}
	s := &subscriber{audience: a, conn: client.Conn(), inbox: adapter.NewInbox[*nats.Msg]()}
	s.conn.SetClosedHandler(func(*nats.Conn) { s.inbox.Fail(nats.ErrConnectionClosed) })
	queue := ""
	if a.queueGroup {
		queue = a.name
	}
	if s.subscription, err = s.conn.QueueSubscribe(a.allSubjects(), queue, s.inbox.Put); err == nil {
		err = errors.Join(s.subscription.SetPendingLimits(-1, -1), flush(ctx, s.conn))
	}
	if err != nil {
		s.conn.Close()
		return nil, fmt.Errorf("subscribing: %w", err)
	}
	a.subscribers = append(a.subscribers, s)
	return s, nil
}

func (s *subscriber) Next(ctx context.Context) (_ brokers.Delivery, err error) {
	if s.current, err = s.inbox.Take(ctx); err != nil {
		return brokers.Delivery{}, err
	}
	number, err := adapter.Number(s.current.Data)
	return brokers.Delivery{Number: number}, err
}

// Ack sends nothing, and nor does Fail.
func (s *subscriber) Ack(context.Context) error {
	s.inbox.Answered()
	return nil
}

func (s *subscriber) Fail(ctx context.Context, _ string) error { return s.Ack(ctx) }

func (s *subscriber) Leave(ctx context.Context) error {
	defer s.disconnect()
	return errors.Join(s.subscription.Unsubscribe(), flush(ctx, s.conn))
}

func (s *subscriber) Crash(ctx context.Context) (held []int, _ error) {
	defer s.disconnect()
	for _, m := range append([]*nats.Msg{s.current}, s.inbox.Waiting()...) {
		if number, err := adapter.Number(m.Data); err == nil {
			held = append(held, number)
		}
	}
	return held, flush(ctx, s.conn)
}

func (s *subscriber) disconnect() {
	s.conn.Close()
	s.audience.subscribers = slices.DeleteFunc(s.audience.subscribers, func(other *subscriber) bool { return other == s })
}
