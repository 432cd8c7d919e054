package sandbox_test

import (
	"fmt"
	"strings"
	"testing"

	"ackscope/internal/picture"
	"ackscope/runs"
)

// places writes down where a picture has each message.
func places(of picture.Picture) string {
	var parts []string
	add := func(label string, messages []picture.Message) {
		if len(messages) > 0 {
			parts = append(parts, fmt.Sprint(label, " ", messages))
		}
	}
	for _, partition := range of.Partitions {
		add("log", partition)
	}
	for _, reader := range of.Readers {
		if of.Storage == runs.Log {
			parts = append(parts, fmt.Sprint(reader.Name, " at ", reader.Cursors))
		}
		add("waiting", reader.Waiting)
		for _, group := range reader.Groups {
			add(group.Label, group.Messages)
		}
		for _, consumer := range reader.Consumers {
			if consumer.Working != nil {
				parts = append(parts, fmt.Sprint(consumer.Name, " has ", consumer.Working))
			}
			add("next", consumer.Prefetched)
			add(consumer.Name+" owes", consumer.Unanswered)
		}
	}
	return "<" + strings.Join(parts, ", ") + ">"
}

func placesIn(run picture.Run) string { return places(picture.Of(run)) }

func storyOf(run picture.Run) string {
	story := picture.Tell(run)
	return story.What + " " + story.Why
}

func countdownOf(run picture.Run) string { return fmt.Sprint(picture.Of(run).Countdown) }

func TestThePictureAndItsStoryFollowTheBroker(t *testing.T) {
	for _, want := range []struct {
		setup         string
		knobs         runs.Knobs
		steps         string
		places, story string
	}{{
		setup: "rabbitmq-quorum", steps: "publish 4; answer",
		places: "waiting [4], deleted [1], c1 has 2, next [3]", story: "the queue deleted #1",
	}, {
		setup: "kafka-group", steps: "publish 4; answer",
		places: "log [1 2 3 4], main at [1], c1 has 2", story: "The log keeps #1",
	}, {
		setup: "rabbitmq-quorum", steps: "publish 2; answer; answer; start reader=audit",
		places: "deleted [1 2]", story: "audit comes late, and gets nothing from before",
	}, {
		setup: "kafka-group", steps: "publish 2; answer; answer; start reader=audit",
		places: "log [1 2], main at [2], audit at [0], c2 has 1, next [2]", story: "still gets everything",
	}, {
		setup: "rabbitmq-fanout", steps: "publish; answer; start reader=audit",
		places: "deleted [1], missed [1]", story: "from now on, and none from before",
	}, {
		setup: "rabbitmq-quorum", steps: "publish poison; publish; answer; answer",
		places: "deleted [2], c1 has 1!", story: "#2, which got past the failing #1",
	}, {
		setup: "kafka-group", steps: "publish poison; publish; answer; answer",
		places: "log [1! 2], main at [0], c1 has 1!, next [2]", story: "#2 waits behind it",
	}, {
		setup: "rabbitmq-quorum", steps: "set on-fail=discard; publish poison; answer",
		places: "dead letters [1!]", story: "#1 was moved to the dead letters",
	}, {
		setup: "rabbitmq-quorum", steps: "publish; start; crash c1",
		places: "c2 has 1", story: "the work moved to c2 at once",
	}, {
		setup: "nats-workqueue", steps: "publish; start; crash c1",
		places: "c1 owes [1]", story: "The broker does not notice",
	}, {
		setup: "kafka-group", knobs: runs.Knobs{"session-timeout": "1s"}, steps: "publish; start; crash c1",
		places: "log [1], main at [0], c2 has 1", story: "The work has moved to c2",
	}, {
		setup: "rabbitmq-classic", steps: "publish; answer; rewind",
		places: "deleted [1]", story: "No rewind here: a queue deletes a message at its ack",
	}, {
		setup: "nats-limits", steps: "publish; answer; rewind",
		places: "log [1], main at [0], c1 has 1", story: "Every cursor is back at the start",
	}, {
		setup: "sqs-fifo", knobs: runs.Knobs{"on-fail": "release-batch", "retry-delay": "1m"},
		steps:  "stop c1; publish poison; publish; start; answer",
		places: "waiting [2], waiting to retry [1!]", story: "holds its group back",
	}, {
		setup: "nats-core", steps: "stop c1; publish; start; publish; answer",
		places: "missed [1]", story: "The broker hears nothing of that",
	}, {
		setup: "nats-core", steps: "publish; crash c1; publish",
		places: "lost [1 2]", story: "only those who listen now",
	}, {
		setup: "rabbitmq-quorum", knobs: runs.Knobs{"ack-timeout": "1s"}, steps: "publish 3",
		places: "waiting [1 2 3], c1 has 1", story: "The ack timeout of #1 has run out",
	}, {
		setup: "nats-workqueue", knobs: runs.Knobs{"ack-timeout": "1s", "in-flight": "1"}, steps: "publish; start",
		places: "c1 has 1, c2 has 1", story: "#1 timed out, so c2 has it now, while c1 still works on it",
	}, {
		setup: "rabbitmq-classic", knobs: runs.Knobs{"ack": "auto"}, steps: "publish 3; answer",
		places: "deleted [1 2 3], c1 has 2, next [3]", story: "had deleted it before the work began",
	}, {
		setup: "kafka-group", knobs: runs.Knobs{"on-fail": "crash"}, steps: "publish poison; answer",
		places: "log [1!], main at [0]", story: "#1 failed, and crashed c1, which restarts",
	}, {
		setup: "rabbitmq-stream", steps: "fix; publish poison",
		places: "log [1!], c1 at [0], c1 has 1!", story: "harmless now that the handler is fixed",
	}} {
		t.Run(want.setup+" "+want.steps, func(t *testing.T) {
			t.Parallel()
			u := open(t, newRunner(t), want.setup, want.knobs)
			u.does(want.steps)
			u.sees(placesIn, "<"+want.places+">")
			u.sees(storyOf, want.story)
		})
	}
}

func TestOnlyAClockThatIsAboutToMatterCountsDown(t *testing.T) {
	u := open(t, newRunner(t), "nats-workqueue", nil)
	u.does("publish")
	u.sees(placesIn, "c1 has 1")
	if shown := countdownOf(u.run()); shown != "<nil>" {
		t.Errorf("with five minutes to go, it shows %s", shown)
	}
	u.does("crash c1")
	u.sees(countdownOf, "until the broker stops waiting for #1")
}
