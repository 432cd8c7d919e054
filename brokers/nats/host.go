package nats

import (
	"context"
	"errors"
	"fmt"

	"ackscope/brokers"
	"ackscope/runs/witness"
)

const everyAck = "100%"

// Invite has the server report every ack, which it otherwise keeps to itself.
func (r *reader) Invite(ctx context.Context, w *witness.Witness, published []brokers.Message) (_ []string, err error) {
	for _, m := range published {
		w.Know(keyOf(uint64(m.Offset.N)), m.Number)
	}
	config := r.durable.CachedInfo().Config
	config.SampleFrequency = everyAck
	if r.durable, err = r.handle.UpdateConsumer(ctx, config); err != nil {
		return nil, explain("asking the server to report acks", err)
	}
	if err := (follower{w, w.Join(""), func(uint64) {}}).subscribe(r.session, streamName(r.spec), r.name); err != nil {
		return nil, fmt.Errorf("subscribing to advisories: %w", err)
	}
	r.hosting.Store(true)
	return []string{
		"ACKSCOPE_URL=" + r.access.address, "ACKSCOPE_QUEUE=" + streamName(r.spec), "ACKSCOPE_DURABLE=" + r.name, "ACKSCOPE_SUBJECT=" + r.allSubjects(),
	}, flush(ctx, r.control.Conn())
}

func (r *reader) Attended(ctx context.Context) (bool, error) {
	durable, err := r.durable.Info(ctx)
	switch {
	case err != nil:
		return false, explain("reading the consumer's state", err)
	case durable.Config.SampleFrequency != everyAck:
		return true, errors.New("your command replaced the durable's settings, so its acks can no longer be seen; have it bind to ACKSCOPE_DURABLE, not create or update it, and give the settings with --set")
	}
	return durable.NumWaiting > 0 || durable.Delivered.Consumer > 0, nil
}

// Caveat has none: every release counts every delivery.
func (r *reader) Caveat([]string) brokers.Caveat { return brokers.Caveat{} }
