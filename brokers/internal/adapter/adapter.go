// Package adapter holds what the adapters have in common.
package adapter

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/runs"
)

// PollInterval is the pause between two questions to a broker about the same state.
const PollInterval = 10 * time.Millisecond

// Body is the user's payload or else the message's number, as text.
func Body(m brokers.Message) []byte {
	if m.Payload != nil {
		return m.Payload
	}
	return strconv.AppendInt(nil, int64(m.Number), 10)
}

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
	return runs.Event{
		Kind: runs.KindPublish, Message: runs.Int(m.Number), Key: m.Key, Tombstone: m.Tombstone, Partition: m.Partition, Offset: m.Offset,
	}
}

// Removed is the event for a message that is no longer stored.
func Removed(m brokers.Message, fate runs.Fate, evidence string) runs.Event {
	return runs.Event{Kind: runs.KindRemoved, Message: runs.Int(m.Number), Fate: fate, Text: evidence}
}

// Assigned is the event for the partitions that a consumer holds now.
func Assigned[N int | int32](consumer string, partitions []N) runs.Event {
	event := runs.Event{Kind: runs.KindAssign, Consumer: consumer}
	for _, partition := range partitions {
		event.Partitions = append(event.Partitions, int(partition))
	}
	slices.Sort(event.Partitions)
	return event
}

// Gauge is the event for a figure read from the broker.
func Gauge(name string, value int) runs.Event {
	return runs.Event{Kind: runs.KindGauge, Name: name, Value: runs.Int(value)}
}

// ReaderGauge is the event for a figure that the broker keeps for one reader.
func ReaderGauge(reader, name string, value int) runs.Event {
	event := Gauge(name, value)
	event.Reader = reader
	return event
}

// Position is the event for the next offset that a reader would get from a partition.
func Position(reader string, partition, offset int) runs.Event {
	return runs.Event{Kind: runs.KindPosition, Reader: reader, Partition: partition, Offset: runs.Int(offset)}
}

// Notice is the event for something that the broker said or did.
func Notice(format string, args ...any) runs.Event {
	return runs.Event{Kind: runs.KindNotice, Text: fmt.Sprintf(format, args...)}
}

// Warning is the event for something that the user should know before they rely on the result. A later one of that name replaces it.
func Warning(name, format string, args ...any) runs.Event {
	return runs.Event{Kind: runs.KindWarning, Name: name, Text: fmt.Sprintf(format, args...)}
}

// DialTimeout is brokers.DialTimeout, or what ctx has left if that is less. It is for a client whose dial takes no context.
func DialTimeout(ctx context.Context) time.Duration {
	deadline, has := ctx.Deadline()
	if !has {
		return brokers.DialTimeout
	}
	return min(max(time.Until(deadline), time.Millisecond), brokers.DialTimeout)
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

// Figures writes a few numbers after their name and verb: "offset is 3", "offsets are 3 4".
func Figures(name string, numbers []int) string {
	const listed = 8
	text := strings.Trim(fmt.Sprint(numbers[:min(len(numbers), listed)]), "[]")
	switch {
	case len(numbers) > listed:
		return name + "s are " + text + " ..."
	case len(numbers) > 1:
		return name + "s are " + text
	}
	return name + " is " + text
}

// WithoutURL replaces a client's failure to parse an address, which repeats it, password and all.
func WithoutURL(err error) error {
	if errors.As(err, new(*url.Error)) {
		return errors.New("the client cannot parse the address")
	}
	return err
}
