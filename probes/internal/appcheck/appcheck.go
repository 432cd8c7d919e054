// Package appcheck finds out what an app, as it is, does with a poison message or when it is killed.
//
//	app ─ the host's proxy ─ trail (each try of each message) ─┬─ evidence ─ judge ─ finding and verdict
//	                         the host's survey of the broker ──┘
//
// Nothing here knows a product. The trail and the survey are in the terms of packages traffic and hosting,
// and the judge is a pure function of the evidence.
package appcheck

import (
	"bytes"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ackscope/internal/hosting"
	"ackscope/runs"
)

const (
	// The numbers of the messages. The first is a good one, and shows that the envelope is right.
	firstGood    = 0
	poisonNumber = 1
	// goodsBehind is how many good messages follow the poison at once.
	goodsBehind = 5
	// lastGood follows once the app has done with the poison, to show that it still works.
	lastGood = poisonNumber + goodsBehind + 1

	// numberPlaceholder becomes a message's number in its payload, its headers and its key.
	numberPlaceholder = "{{n}}"
	// requestTimeout is how long the broker may take over one call of the host.
	requestTimeout = 30 * time.Second
)

// Config is what the user asks for.
type Config struct {
	// Poison is nil if the app is to be killed. Good is nil if the poison is published alone.
	Poison, Good []byte
	Headers      []hosting.Header
	ContentType  string
	Key          string
	// Queue names the one to publish to, or is empty.
	Queue       string
	AcceptsLost bool
	// KillAfter is how long after the delivery of a good message the app is killed, or 0.
	KillAfter time.Duration
	Budget    time.Duration
}

// App is the user's program. Any goroutine may call it.
type App interface {
	// Kill ends all of its processes at once. It is then started again.
	Kill()
	// Exits lists how it has ended so far, oldest first.
	Exits() []Exit
}

// Exit is the end of one run of the app.
type Exit struct {
	// Text is as in "exit status 1".
	Text string
	// Failed is false for the exit code 0.
	Failed bool
}

// messages gives all that the check publishes, in order.
func (c Config) messages() (all []hosting.Message) {
	payloads := [][]byte{c.Poison}
	switch {
	case c.KillAfter > 0:
		payloads = [][]byte{c.Good}
	case c.Good != nil:
		payloads = [][]byte{firstGood: c.Good, poisonNumber: c.Poison}
		for range goodsBehind + 1 {
			payloads = append(payloads, c.Good)
		}
	}
	for number, payload := range payloads {
		all = append(all, c.envelop(number, payload))
	}
	return all
}

// poison gives that message's number. It is unset if the app is to be killed.
func (c Config) poison() runs.OptInt {
	switch {
	case c.KillAfter > 0:
		return runs.OptInt{}
	case c.Good == nil:
		return runs.Int(0)
	}
	return runs.Int(poisonNumber)
}

func (c Config) envelop(number int, payload []byte) hosting.Message {
	digits := strconv.Itoa(number)
	message := hosting.Message{
		Number:      number,
		Body:        bytes.ReplaceAll(payload, []byte(numberPlaceholder), []byte(digits)),
		ContentType: c.ContentType,
		Key:         strings.ReplaceAll(c.Key, numberPlaceholder, digits),
	}
	for _, header := range c.Headers {
		header.Value = strings.ReplaceAll(header.Value, numberPlaceholder, digits)
		message.Headers = append(message.Headers, header)
	}
	return message
}

// payloadOf contrasts a message with one of the other kind, under another number.
func (c Config) payloadOf(message hosting.Message) payload {
	contrast := c.Poison
	if c.poison().Is(message.Number) {
		contrast = c.Good
	}
	return newPayload(message.Body, c.envelop(message.Number+1, contrast).Body)
}

// callHost makes a request that stopping the run does not cut short.
func callHost[T any](ctx context.Context, doing string, request func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), requestTimeout)
	defer cancel()
	answer, err := request(ctx)
	if err != nil {
		return answer, fmt.Errorf("%s: %w", doing, err)
	}
	return answer, nil
}
