// Package adapter holds what the adapters have in common.
package adapter

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// PollInterval is the pause between two questions to a broker about the same state.
const PollInterval = 10 * time.Millisecond

// Body is the payload of a message: its number, as text.
func Body(m brokers.Message) []byte { return strconv.AppendInt(nil, int64(m.Number), 10) }

// Number reads a payload that Body made.
func Number(body []byte) (int, error) {
	number, err := strconv.Atoi(string(body))
	if err != nil {
		return 0, fmt.Errorf("received a message of %d bytes that this run did not publish", len(body))
	}
	return number, nil
}

// Published is the event for a message that the broker has confirmed.
func Published(m brokers.Message) runs.Event {
	return runs.Event{Kind: runs.KindPublish, Message: runs.Int(m.Number), Key: m.Key, Partition: m.Partition, Offset: m.Offset}
}

// Gauge is the event for a figure read from the broker.
func Gauge(name string, value int) runs.Event {
	return runs.Event{Kind: runs.KindGauge, Name: name, Value: runs.Int(value)}
}

// Position is the event for the next offset that a reader would get from a partition.
func Position(reader string, partition, offset int) runs.Event {
	return runs.Event{Kind: runs.KindPosition, Reader: reader, Partition: partition, Offset: runs.Int(offset)}
}

// Notice is the event for something that the broker said or did.
func Notice(format string, args ...any) runs.Event {
	return runs.Event{Kind: runs.KindNotice, Text: fmt.Sprintf(format, args...)}
}

// Verdict is the event for a message that the broker is done with, unhandled.
func Verdict(reader string, message int, fate runs.Fate, evidence string) runs.Event {
	return runs.Event{Kind: runs.KindVerdict, Reader: reader, Message: runs.Int(message), Fate: fate, Text: evidence}
}

// Until asks again and again, until the answer is yes or an error, or ctx ends.
func Until(ctx context.Context, reached func() (bool, error)) error {
	for {
		if yes, err := reached(); yes || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(PollInterval):
		}
	}
}
