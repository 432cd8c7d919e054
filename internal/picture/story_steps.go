package picture

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"ackscope/runs"
)

// This file tells of the steps that change the messages or the consumers.

func (t teller) added() Story {
	var numbers []int
	for _, e := range t.since(runs.KindPublish) {
		numbers = append(numbers, e.Message.N)
	}
	if len(numbers) == 0 {
		return Story{What: "Publishing…", Level: Quiet}
	}
	name := namesOf(numbers)
	if t.poison[numbers[0]] {
		name += t.poisonClause()
	}
	holders := t.holdersOf(numbers)
	switch storage := t.Tally.Plan.Storage; {
	case storage == runs.Log:
		return Story{What: fmt.Sprintf("%s %s added to the end of the log.", name, pick(numbers, "was", "were"))}
	case storage == runs.PubSub && holders == "":
		return Story{What: fmt.Sprintf("Nothing is stored, so %s %s only those who listen now.", name,
			pick(numbers, "reaches", "reach"))}
	case storage == runs.PubSub:
		return Story{What: fmt.Sprintf("%s went straight to %s. Nothing is stored.", name, holders)}
	case holders == "":
		return Story{What: fmt.Sprintf("%s %s in the queue until a consumer has room.", name, pick(numbers, "waits", "wait"))}
	}
	if t.Header.Knobs["ack"] == "auto" {
		return Story{What: fmt.Sprintf("%s went to %s. With auto-ack, the queue keeps no copy.", name, holders)}
	}
	return Story{What: fmt.Sprintf("%s went through the queue to %s.", name, holders)}
}

func (t teller) poisonClause() string {
	switch {
	case t.Tally.Fixed:
		return ", which is harmless now that the handler is fixed,"
	case t.Header.Knobs["fail-times"] != "always":
		return ", which will fail at first,"
	}
	return ", which will always fail,"
}

// holdersOf names the present consumers that hold any of some messages, or is empty.
func (t teller) holdersOf(messages []int) string {
	var names []string
	for _, member := range t.Tally.Consumers {
		if hand := t.of[member.Name]; hand != nil && member.Attached && slices.ContainsFunc(messages, hand.holds) {
			names = append(names, member.Name)
		}
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// intros say what each kind of storage does, before anything has happened.
var intros = map[runs.Storage]string{
	runs.Queue:  "A queue keeps a message until a consumer is done with it, then deletes it.",
	runs.Log:    "A log keeps every message. Each reader only moves its own cursor, the ▲.",
	runs.PubSub: "Pub/sub stores nothing. A message reaches only those who listen just then.",
}

func (t teller) intro() string {
	if t.Tally.Plan.KeepsHandled {
		return "This queue gives each message to one consumer, and keeps the finished ones apart."
	}
	return intros[t.Tally.Plan.Storage]
}

func (t teller) started() Story {
	joins := t.since(runs.KindJoin)
	isFirst := !slices.ContainsFunc(t.Events[:t.step], func(e runs.Event) bool { return e.Kind == runs.KindJoin })
	if isFirst && t.Tally.Published == 0 {
		return Story{What: t.intro()}
	}
	if len(joins) == 0 {
		return Story{What: "Starting a consumer…", Level: Quiet}
	}
	join := joins[0]
	reader := t.Tally.Pass().Reader(join.Reader)
	isNewTeam := !slices.ContainsFunc(t.Events[:t.step], func(e runs.Event) bool {
		return e.Kind == runs.KindJoin && e.Name == join.Name
	})
	switch {
	case reader == nil:
		return Story{}
	case len(t.since(runs.KindReader)) > 0 && isNewTeam:
		return t.newReader(cmp.Or(join.Name, join.Consumer), reader)
	case len(t.since(runs.KindReader)) > 0:
		return t.newReader(join.Consumer, reader)
	case isNewTeam:
		return t.sharedQueue(join.Name, reader)
	}
	return t.newMember(join.Consumer, reader)
}

func (t teller) newReader(name string, reader *runs.Reader) Story {
	stored := slices.DeleteFunc(t.published(), func(message int) bool { return reader.Progress(message).Resolved() })
	switch {
	case t.Tally.Published == 0:
		return Story{What: name + " is a reader of its own, and will get a copy of every message."}
	case t.Tally.Plan.Storage != runs.Log:
		return Story{What: name + " gets a copy of each message from now on, and none from before.", Level: Warn}
	case len(stored) == 0:
		return Story{What: name + " has a cursor of its own, and finds nothing to read.", Level: Warn}
	}
	what := fmt.Sprintf("%s comes late, and still gets everything: its own cursor starts at #%d.", name, stored[0])
	return Story{What: what, Level: Good}
}

// sharedQueue is for a further reader that the broker has made just another consumer.
func (t teller) sharedQueue(name string, reader *runs.Reader) Story {
	gone := slices.DeleteFunc(t.published(), func(message int) bool { return !reader.Progress(message).Resolved() })
	if len(gone) == 0 {
		return Story{What: name + " is just one more consumer of the same queue, and gets a share and no copy."}
	}
	state := deleted
	if t.Tally.Plan.KeepsHandled {
		state = "out of the queue"
	}
	what := fmt.Sprintf("%s comes late, and gets nothing from before: %s %s %s.",
		name, namesOf(gone), pick(gone, "is", "are"), state)
	return Story{What: what, Level: Warn}
}

func (t teller) newMember(name string, reader *runs.Reader) Story {
	members := slices.DeleteFunc(slices.Clone(reader.Members()), func(c *runs.Consumer) bool { return !c.Attached })
	if len(members) <= 1 && t.Tally.Plan.Storage == runs.PubSub {
		return Story{What: name + " listens again, and gets nothing from before."}
	}
	if len(members) <= 1 {
		return Story{What: name + " is back, and goes on where the reader had got to."}
	}
	if reader.Rules.Offsets && len(members) > t.Tally.Plan.Partitions {
		return Story{What: name + " joins. A partition has only one consumer, so the spare one stands by.", Level: Warn}
	}
	return Story{What: name + " joins, and shares the work."}
}

// went tells of a consumer that has crashed or left.
func (t teller) went() Story {
	leaves := t.since(runs.KindLeave)
	if len(leaves) == 0 {
		return Story{What: "Taking a consumer away…", Level: Quiet}
	}
	leave := leaves[0]
	hand := t.of[leave.Consumer]
	went := leave.Consumer + " left"
	if leave.Name == runs.LeftCrashed {
		went = leave.Consumer + " crashed"
	}
	held := hand.heldOnLeaving
	holders := t.holdersOf(held)
	switch {
	case len(held) == 0:
		return Story{What: went + ", with nothing in hand."}
	case t.Tally.Plan.Storage == runs.PubSub:
		return Story{What: fmt.Sprintf("%s with %s in hand, and nothing sends that again.", went, namesOf(held)), Level: Bad}
	case t.lastTakeover.event > t.step:
		what := fmt.Sprintf("%s with %s in hand, and the work moved to %s at once.", went, namesOf(held), holders)
		return Story{What: what, Level: Warn}
	case t.rules[hand.reader].Offsets && hand.reader == hand.name:
		what := fmt.Sprintf("%s with %s in hand. Its own cursor stays there until it is back.", went, namesOf(held))
		return Story{What: what, Level: Warn}
	case t.rules[hand.reader].Offsets:
		what := fmt.Sprintf("%s with %s in hand. The cursor waits for whoever comes next.", went, namesOf(held))
		return Story{What: what, Level: Warn}
	case t.requeues:
		what := fmt.Sprintf("%s with %s in hand, which the broker took back at once.", went, namesOf(held))
		return Story{What: what, Level: Warn}
	}
	what := fmt.Sprintf("%s with %s in hand. The broker does not notice, and goes on waiting.", went, namesOf(held))
	return Story{What: what, Level: Warn}
}

func (t teller) rewound() Story {
	if len(t.since(runs.KindRewound)) == 0 {
		return Story{What: "Rewinding…", Level: Quiet}
	}
	if t.Tally.Plan.KeepsHandled {
		return Story{What: "The finished messages are put back in the queue, so they all come again.", Level: Good}
	}
	return Story{What: "Every cursor is back at the start, so all that the log has comes again.", Level: Good}
}
