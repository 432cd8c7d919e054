package tui

import "testing"

func TestChooseNamesSetupsAndBacksItsClaims(t *testing.T) {
	user := startProgram(t)
	user.presses("c")
	user.sees("belong on a queue", "▸ rabbitmq-quorum", "on-fail=reject", "not tried yet")
	user.presses("right", "end", "l")
	user.sees("belong on a log", "▸ kafka-group")
	user.presses("tab", "end")
	user.sees("It does not fit: it is a single queue")
	user.selects("nats-ordered")
	user.presses("enter")
	user.sees(`nats-ordered +3 of 3 backed`, `fits +✓`, `on NATS 2\S+ \(embedded\)`)
	user.presses("tab", "enter")
	user.sees("late-reader · nats-ordered", "1 of 1 held")
}
