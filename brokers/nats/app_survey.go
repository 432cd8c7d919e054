package nats

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"ackscope/brokers/nats/internal/decoder"
	"ackscope/internal/hosting"
	"ackscope/runs"
)

// mostSurveyed is how many new messages of one stream a check reads.
const mostSurveyed = 2000

// Survey counts what the app's consumers have left, and reads what is new in the streams that it has published to.
func (h *appHost) Survey(ctx context.Context) (survey hosting.Survey, _ error) {
	consumers, err := h.appConsumers(ctx)
	if err != nil {
		return survey, h.denialOr(explain("reading a consumer's state", err))
	}

	// lastToDo has, for each stream, the last sequence that may be one of the check's messages or a copy.
	lastToDo := map[string]uint64{h.work.Queue: h.lastPublished}
	var streams []string
	for _, subject := range h.traffic.Load().Published() {
		// A subject that no stream takes is an error here, and so is a server without JetStream.
		if name, err := h.control.StreamNameBySubject(ctx, subject); err == nil && !slices.Contains(streams, name) {
			streams = append(streams, name)
		}
	}
	for _, name := range streams {
		stream, err := h.control.Stream(ctx, name)
		if err == nil {
			lastToDo[name] = stream.CachedInfo().State.LastSeq
			err = h.surveyStream(ctx, stream, consumers, &survey)
		}
		if err != nil {
			survey.BlindToCopies = fmt.Sprintf("the stream %s could not be read: %v", name, err)
		}
	}
	if !h.isCore() {
		survey.Backlog = backlogOf(consumers, lastToDo)
	}
	return survey, nil
}

// appConsumers describes those that the app is reading from. An app that is down reads from none, so it adds the
// consumer that the check has chosen, unless that is ephemeral and the app has made another in its place.
func (h *appHost) appConsumers(ctx context.Context) (all []*jetstream.ConsumerInfo, _ error) {
	ids := h.traffic.Load().Attached()
	readsWork := func(id decoder.ConsumerID) bool { return id.Stream == h.work.Queue }
	if !h.isCore() && !slices.ContainsFunc(ids, readsWork) {
		ids = append(ids, decoder.ConsumerID{Stream: h.work.Queue, Name: h.work.Group})
	}
	for _, id := range ids {
		info, err := h.consumerInfo(ctx, id)
		if errors.Is(err, jetstream.ErrConsumerNotFound) {
			continue
		}
		if err != nil {
			return nil, err
		}
		all = append(all, info)
	}
	return all, nil
}

// backlogOf leaves out a consumer whose ack floor has reached its stream's sequence, whatever else it has to do.
func backlogOf(consumers []*jetstream.ConsumerInfo, lastToDo map[string]uint64) runs.OptInt {
	backlog := 0
	for _, info := range consumers {
		if info.AckFloor.Stream < lastToDo[info.Stream] {
			backlog += int(info.NumPending) + info.NumAckPending
		}
	}
	return runs.Int(backlog)
}

func (h *appHost) surveyStream(
	ctx context.Context, stream jetstream.Stream, consumers []*jetstream.ConsumerInfo, survey *hosting.Survey,
) error {
	info := stream.CachedInfo()
	name := info.Config.Name
	if info.State.LastSeq > h.lastBefore[name]+mostSurveyed {
		return errors.New("it has too many new messages")
	}
	for sequence := h.lastBefore[name] + 1; sequence <= info.State.LastSeq; sequence++ {
		msg, err := stream.GetMsg(ctx, sequence)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		if msg.Header.Get("Nats-Schedule") != "" {
			survey.Delays = append(survey.Delays, hosting.Delay{Queue: msg.Subject})
			continue
		}
		takesIt := func(consumer *jetstream.ConsumerInfo) bool {
			filters := filtersOf(consumer.Config)
			return consumer.Stream == name && (len(filters) == 0 || matchesAny(msg.Subject, filters))
		}
		survey.Stored = append(survey.Stored, hosting.Stored{
			Queue:    name + " (" + msg.Subject + ")",
			Key:      decoder.KeyOf(name, sequence),
			Body:     msg.Data,
			Consumed: slices.ContainsFunc(consumers, takesIt),
			Expires:  info.Config.MaxAge,
		})
	}
	return nil
}
