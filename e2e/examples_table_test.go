package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
)

// This file lists the apps in examples, with what a check must find for each.

// example is one app.
type example struct {
	product string
	// name is its file in examples or, for Spring, its profile.
	name string
	// finding, attempts and cause are those of a check with the poison. attempts is 0 where it depends on the time.
	finding  string
	attempts int
	cause    string
	// afterKill is the finding of a check with --kill-after.
	afterKill string
}

const (
	deadLettered = runs.FindingDeadLettered
	lost         = runs.FindingLost
	redone       = runs.FindingRedone
)

var examples = []example{
	{"rabbitmq", "pika_default.py", runs.FindingCrashLoop, 3, "crash-loop", redone},
	{"rabbitmq", "pika_fixed.py", deadLettered, 1, "", redone},
	{"rabbitmq", "pika_retry_cycle.py", runs.FindingLoops, 0, "retry-cycle", redone},
	{"rabbitmq", "pika_retry_cycle_fixed.py", deadLettered, 3, "", redone},
	{"rabbitmq", "celery_default.py", lost, 1, "acked-on-failure", lost},
	{"rabbitmq", "celery_acks_late.py", lost, 1, "acked-on-failure", redone},
	{"rabbitmq", "celery_fixed.py", deadLettered, 1, "", redone},
	{"rabbitmq", "amqplib_nack.ts", runs.FindingLoops, 0, "no-limit", redone},
	{"rabbitmq", "amqplib_quorum.ts", lost, 21, "dropped-at-limit", redone},
	{"rabbitmq", "amqplib_fixed.ts", deadLettered, 3, "", redone},
	{"rabbitmq", "nest_default.ts", lost, 1, "auto-ack", lost},
	{"rabbitmq", "nest_fixed.ts", deadLettered, 1, "", redone},
	{"rabbitmq", "faststream_rabbit.py", lost, 1, "discarded", redone},
	{"rabbitmq", "faststream_rabbit_fixed.py", deadLettered, 1, "", redone},
	{"rabbitmq", "amqp", runs.FindingLoops, 0, "no-limit", redone},
	{"rabbitmq", "amqp-fixed", deadLettered, 1, "", redone},

	{"kafka", "confluent_close.py", lost, 1, "committed-past", lost},
	{"kafka", "confluent_no_close.py", runs.FindingCrashLoop, 3, "crash-loop", lost},
	{"kafka", "confluent_fixed.py", deadLettered, 1, "", redone},
	{"kafka", "kafkajs_error.ts", runs.FindingBlocks, 0, "retry-in-place", redone},
	{"kafka", "kafkajs_type_error.ts", runs.FindingCrashLoop, 3, "crash-loop", redone},
	{"kafka", "kafkajs_fixed.ts", deadLettered, 1, "", redone},
	{"kafka", "faststream_kafka.py", lost, 1, "committed-past", lost},
	{"kafka", "faststream_kafka_fixed.py", deadLettered, 1, "", redone},
	{"kafka", "kafka", lost, 10, "committed-past", redone},
	{"kafka", "kafka-fixed", deadLettered, 3, "", redone},

	{"nats", "natspy_default.py", runs.FindingLoops, 0, "never-answered", redone},
	{"nats", "natspy_fixed.py", runs.FindingExhausted, 3, "limit-reached", redone},
	{"nats", "faststream_nats.py", runs.FindingTerminated, 1, "given-up", redone},
}

func TestTheDocsHaveWhatIsCheckedOfEachExample(t *testing.T) {
	page := string(must(os.ReadFile("../docs/frameworks.md")))
	for _, e := range examples {
		attempts := fmt.Sprint(e.attempts)
		if e.attempts == 0 {
			attempts = "no end"
		}
		row := fmt.Sprintf("(?m)^\\|[^|]*`%s`[^|]*\\| `%s` \\| %s \\| `%s` \\|",
			regexp.QuoteMeta(e.name), e.finding, attempts, e.afterKill)
		assertMatches(t, page, row)
	}
	rows := regexp.MustCompile("(?m)^\\|[^|]*\\| `[a-z-]+` \\| [^|]+ \\| `[a-z]+` \\|").FindAllString(page, -1)
	if len(rows) != len(examples) {
		t.Errorf("the page has %d rows, and %d are checked", len(rows), len(examples))
	}
}

func TestEveryExampleIsInTheTable(t *testing.T) {
	for _, pattern := range []string{"../examples/python/*.py", "../examples/node/*.ts"} {
		for _, path := range must(filepath.Glob(pattern)) {
			name := filepath.Base(path)
			isListed := slices.ContainsFunc(examples, func(e example) bool { return e.name == name })
			if !isListed && !strings.HasPrefix(name, "orders.") {
				t.Errorf("no test checks %s", name)
			}
		}
	}
}
