package kafka

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const (
	deadLetterConfig = "errors.deadletterqueue.topic.name"
	deadLetterHeader = "__dlq.errors."
	// deadLetterPatience is how long a record may be on its way, since Kafka writes it in the background.
	deadLetterPatience = 3 * time.Second
)

// deadLetters is what one group has found in the dead-letter topic.
type deadLetters struct {
	next     int                    // the offset to read from
	found    map[string]*kgo.Record // by the partition and offset that they came from
	missedAt map[int]time.Time      // by message
}

func (d *driver) createDeadLetterTopic(ctx context.Context) (err error) {
	d.aside, err = d.createTopic(ctx, deadLetterTopic(d.spec), 1, map[string]*string{"errors.deadletterqueue.group.enable": new("true")})
	if errors.Is(err, brokers.ErrDenied) {
		return fmt.Errorf("%w; the dead-letter topic has dlq. in front of that prefix", err)
	}
	return err
}

func (g *shareGroup) readDeadLetters(ctx context.Context) error {
	if !g.spec.Settings.DeadLetter {
		return nil
	}
	letters := &g.deadLetters
	if letters.found == nil {
		letters.found, letters.missedAt = map[string]*kgo.Record{}, map[int]time.Time{}
	}
	records, err := g.aside.readOn(ctx, 0, letters.next)
	for _, record := range records {
		if letters.next = int(record.Offset) + 1; string(header(record, deadLetterHeader+"group")) == g.id {
			letters.found[fmt.Sprintf("%s@%s", header(record, deadLetterHeader+"partition"), header(record, deadLetterHeader+"offset"))] = record
		}
	}
	g.spec.Record(adapter.ReaderGauge(g.reader, "dead letters", len(letters.found)))
	return explain("reading the dead-letter topic", err, "")
}

func (g *shareGroup) deadLettered(m brokers.Message) (verdict runs.Event, found bool) {
	letter, found := g.deadLetters.found[fmt.Sprintf("%d@%d", m.Partition, m.Offset.N)]
	if !found {
		return verdict, false
	}
	verdict = adapter.Verdict(g.reader, m.Number, runs.DeadLettered, fmt.Sprintf("read from the dead-letter topic, with delivery count %s: %s",
		header(letter, deadLetterHeader+"delivery.count"), header(letter, deadLetterHeader+"message")))
	verdict.Headers = runs.Headers{}
	for _, h := range letter.Headers {
		verdict.Headers[h.Key] = string(h.Value)
	}
	return verdict, true
}

func (l *deadLetters) mayBeOnItsWay(m brokers.Message) bool {
	if l.missedAt[m.Number].IsZero() {
		l.missedAt[m.Number] = time.Now()
	}
	return time.Since(l.missedAt[m.Number]) < deadLetterPatience
}
