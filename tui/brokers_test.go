package tui

import (
	"context"
	"errors"
	"slices"
	"testing"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
)

func TestANackLoopsOnTheNewerStandInOnly(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("poison", "rabbitmq-quorum", "work=0s")
	u.sees(`rabbitmq-quorum .* stand-in for 4\.3`, "L starts a real RabbitMQ")
	u.presses("b")
	u.sees(`rabbitmq-quorum .* stand-in for 4\.2`)
	u.presses("enter")
	u.sees(`stand-in for RabbitMQ 4\.2 +settled`, "dead-lettered after 6 attempts", `RabbitMQ 4\.3 may differ: b`)
	u.presses("b")
	u.sees(`stand-in for RabbitMQ 4\.3 +running`, `LOOP .* past its limit of 5`, "not counting a nack", "x-acquired-count")
	u.presses("?")
	u.sees(`stand-in for RabbitMQ 4\.3`, "stop the run")
}

func TestIdleShareMembersSayWhy(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.picks("parallel", "kafka-share", "work=1h")
	u.presses("enter")
	u.sees(`(?s)(idle: shares p\d with.*){3}`, "whole batch of 40", `producer batches +3 × 40`, "3 of 6 consumers have had no message")
}

// slowLab is a connector whose lab fails when it is told to.
type slowLab struct {
	brokers.Connector
	fail chan error
}

func (s slowLab) StartLab(ctx context.Context, _ brokers.Setup, progress func(string)) error {
	progress("downloading it")
	select {
	case err := <-s.fail:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func TestThePickerStartsTheLabWithProgress(t *testing.T) {
	connector := slowLab{connect.New(connect.Choices{}, lab.Lab{StateDir: t.TempDir()}), make(chan error)}
	u := newUserOf(t, connector)
	u.presses("L")
	u.sees("The lab's Kafka: downloading it")
	connector.fail <- errors.New("Kafka needs Java 17\nOr use Docker")
	u.sees(`✗ Kafka needs Java 17 *\n +Or use Docker`)
}

func TestTheMatrixFillsInAndOpensACell(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.presses("m")
	u.sees("enter makes its 82 runs", `stand-in for Kafka 4\.3 +stand-in for RabbitMQ 4\.3`)
	u.presses("enter", "right", "right")
	u.sees(`kafka-group .*▸!3 of 6 idle`, "parallel · kafka-group")
	u.presses("enter")
	u.sees("3 of 6 consumers sat idle", "saved ")
	u.presses("esc", "s")
	u.sees(`\d+ of 82 runs done`)
	if len(u.savedRuns()) == 0 {
		t.Error("nothing was saved")
	}
}

func TestRecordingsAreListedAndOpen(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.presses("r")
	u.sees(`\d+ recorded on real brokers`, `▸ recorded +replay +kafka-group +Kafka 4\.\d \(lab\)`)
	u.presses("enter")
	u.sees("a rewind brought 1,000 back", "a again")

	// With no lab up, a recording is run again under the rules of the release that it met.
	u.presses("esc")
	u.presses(slices.Repeat([]string{"down"}, 8)...)
	u.sees(`▸ recorded +poison +rabbitmq-quorum +RabbitMQ 4\.2`)
	u.presses("enter")
	u.sees("dropped after 21 attempts", "a again")
	u.presses("a")
	u.sees(`stand-in for RabbitMQ 4\.2 +settled`, "dropped after 21 attempts")
}
