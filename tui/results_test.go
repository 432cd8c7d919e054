package tui

import (
	"slices"
	"testing"
)

func TestABadFileIsListedWithItsCause(t *testing.T) {
	user := startProgram(t)
	user.presses("r")
	user.sees("and 0 of yours")
	writeFiles(t, user.store().Dir, map[string]string{"cut.json": `{"format": 1,`})
	user.presses("esc", "r")
	user.sees("cut.json +✗ unreadable", `cut\s+short`)
}

func TestRecordingsAreListedAndOpen(t *testing.T) {
	user := startProgram(t)
	user.presses("r")
	user.sees(`\d+ recorded in the lab`, `▸ recorded +replay +kafka-group +Kafka 4\.\d \(lab\)`)
	user.presses("enter")
	user.sees("a rewind brought 1,000 back", "a again")

	// With no lab up, a recording is run again on the stand-in for the release that it was made on.
	user.presses("esc")
	const firstQuorumPoison = 14 // the rows before it are those of replay, and of poison on Kafka
	user.presses(slices.Repeat([]string{"down"}, firstQuorumPoison)...)
	user.sees(`▸ recorded +poison +rabbitmq-quorum +RabbitMQ 4\.2`)
	user.presses("enter")
	user.sees("dropped after 21 attempts", "a again")
	user.presses("a")
	user.sees(`stand-in for RabbitMQ 4\.2 +settled`, "dropped after 21 attempts")
}
