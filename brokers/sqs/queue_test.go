package sqs

import (
	"errors"
	"strings"
	"testing"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/sqs/internal/standin"
	"ackscope/runs"
)

// newQueue makes a standard queue with one message, on a stand-in that ends with the test.
func newQueue(t *testing.T, settings brokers.Settings) *queue {
	server, err := standin.Start()
	must(t, err)
	t.Cleanup(func() { must(t, server.Close()) })
	c, err := dial(t.Context(), brokers.Endpoint{Address: server.Address(), Source: runs.StandIn})
	must(t, err)
	t.Cleanup(c.close)
	q := &queue{client: c}
	must(t, q.Create(t.Context(), brokers.Spec{Name: "run", Settings: settings, Record: func(runs.Event) {}}))
	_, err = q.NewReader(t.Context(), "main")
	must(t, err)
	must(t, q.Publish(t.Context(), []brokers.Message{{Number: 1}}))
	return q
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receiveAs(t *testing.T, q *queue, name string) *consumer {
	c := &consumer{name: name, queue: q}
	_, err := c.Next(t.Context())
	must(t, err)
	return c
}

func TestADeleteThatSQSTakesWithAnOldHandleIsNoAck(t *testing.T) {
	q := newQueue(t, brokers.Settings{InFlight: 1, AckTimeout: time.Second})
	slow := receiveAs(t, q, "c1")
	quick := receiveAs(t, q, "c2")
	if err := slow.Ack(t.Context()); !errors.Is(err, brokers.ErrRefused) {
		t.Errorf("the late delete gives %v", err)
	}
	if doubtful := q.messages.countLateDeletes(); doubtful != 1 {
		t.Errorf("%d messages may have been deleted by it", doubtful)
	}
	must(t, quick.Ack(t.Context()))
}

// On AWS a count of 0 may be a minute old.
func TestOnAWSOnlyTheDeletesShowThatAQueueIsDrained(t *testing.T) {
	q := newQueue(t, brokers.Settings{InFlight: 1})
	q.broker.Source = runs.Remote
	q.messages.noteSent(2) // which the counts do not have yet
	must(t, receiveAs(t, q, "c1").Ack(t.Context()))
	audit, err := q.Audit(t.Context(), nil)
	if err != nil || audit.Drained || audit.Left.Set || !strings.Contains(audit.Evidence, "about 0 visible") {
		t.Errorf("the audit is %+v, %v", audit, err)
	}
}

func TestAMessageHasExpiredOnlyIfItIsGoneAndOldEnough(t *testing.T) {
	q := newQueue(t, brokers.Settings{InFlight: 1, Own: runs.Knobs{"ttl": "1m"}})
	q.messages.open[2] = openMessage{sentAt: time.Now().Add(-2 * time.Minute)}
	q.messages.noteSent(3)
	open := []brokers.Message{{Number: 2}, {Number: 3}}
	if audit, _ := q.Audit(t.Context(), open); len(audit.Verdicts) > 0 {
		t.Errorf("with a message in the queue, the verdicts are %+v", audit.Verdicts)
	}
	must(t, receiveAs(t, q, "c1").Ack(t.Context()))
	audit, _ := q.Audit(t.Context(), open)
	if len(audit.Verdicts) != 1 || !audit.Verdicts[0].Message.Is(2) || audit.Verdicts[0].Fate != runs.Expired {
		t.Errorf("the verdicts are %+v", audit.Verdicts)
	}
}

func TestThePollOfAConsumerThatHasLeftTakesNoMessage(t *testing.T) {
	q := newQueue(t, brokers.Settings{InFlight: 1})
	gone := receiveAs(t, q, "c1")
	must(t, gone.Ack(t.Context()))
	gone.poll = q.startPoll()
	must(t, gone.Leave(t.Context()))
	must(t, q.Publish(t.Context(), []brokers.Message{{Number: 2}}))
	if got := receiveAs(t, q, "c2").current; got.number != 2 || got.receives != 1 {
		t.Errorf("the next consumer gets %+v", got)
	}
}

func TestAPrefixMustLeaveRoomForTheName(t *testing.T) {
	spec := brokers.Spec{Name: strings.Repeat("a", 63) + ".-0123456789"}
	spec.Settings.Limit.Count = runs.Int(5)
	names := namesOf(spec, fifo)
	if err := names.check(); err == nil || !strings.Contains(err.Error(), "shorten --prefix by 4") {
		t.Errorf("%+v gives %v", names, err)
	}
	if strings.Count(names.deadLetters, ".") != 1 {
		t.Errorf("the dead-letter queue is named %s", names.deadLetters)
	}
}

func TestADeleteOfAMessageThatWasDeadLetteredMeanwhileIsNoAck(t *testing.T) {
	settings := brokers.Settings{InFlight: 1, AckTimeout: time.Second}
	settings.Limit.Count = runs.Int(1)
	q := newQueue(t, settings)
	slow := receiveAs(t, q, "c1")
	for moved := (attributes{}); moved.stored() == 0; {
		_, err := q.receive(t.Context(), q.url, 1, pollWait) // as another consumer would
		must(t, err)
		moved, err = q.attributesOf(t.Context(), q.deadLetters.url)
		must(t, err)
	}
	if err := slow.Ack(t.Context()); !errors.Is(err, brokers.ErrRefused) || q.deadLetters.collected != 1 {
		t.Errorf("the delete gives %v, with %d dead letters", err, q.deadLetters.collected)
	}
}

func TestAMessageThatComesAfterItsDeleteHasNotExpired(t *testing.T) {
	var messages tracker
	messages.noteReceived(receipt{number: 1, receives: 2})
	if old := messages.olderThan(time.Minute); len(old) > 0 {
		t.Errorf("%v count as expired", old)
	}
}
