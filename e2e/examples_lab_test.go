//go:build lab

package e2e

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/adrg/xdg"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

// This file checks the apps in examples, and holds each finding against the app's own log.

// builtExamples is where they are built. What is installed there is kept for the next time.
var builtExamples = filepath.Join(xdg.CacheHome, "ackscope", "examples")

var buildExamples = map[string]func() ([]byte, error){}

func init() {
	for _, language := range []string{"python", "node", "java"} {
		buildExamples[language] = sync.OnceValues(exec.Command("../examples/build", builtExamples, language).CombinedOutput)
	}
}

func (e example) language() string {
	switch filepath.Ext(e.name) {
	case ".py":
		return "python"
	case ".ts":
		return "node"
	}
	return "java"
}

// commandLine gives the flags and the command that check the app, with those payloads.
func (e example) commandLine(payloadFlags ...string) []string {
	variables := map[string]string{"rabbitmq": "AMQP_URL", "kafka": "KAFKA_BOOTSTRAP", "nats": "NATS_URL"}
	flags := []string{"--env", variables[e.product]}
	module := strings.TrimSuffix(e.name, filepath.Ext(e.name))
	framework, _, _ := strings.Cut(module, "_")
	prefix := ""
	var command []string
	switch {
	case framework == "celery":
		prefix = "celery-"
		flags = append(flags, "--header", "task=charge", "--header", "id=task-{{n}}", "--content-type", "application/json")
		command = []string{".venv/bin/celery", "-A", module, "worker", "--concurrency", "2"}
	case framework == "faststream":
		command = []string{".venv/bin/faststream", "run", module + ":app"}
	case e.language() == "python":
		command = []string{".venv/bin/python", e.name}
	case e.language() == "node":
		command = []string{"node", "dist/" + module + ".js"}
	default:
		flags = []string{"--env", "SPRING_RABBITMQ_ADDRESSES", "--env", "SPRING_KAFKA_BOOTSTRAP_SERVERS"}
		command = []string{"java", "-jar", "target/orders.jar", "--spring.profiles.active=" + e.name}
	}
	if framework == "nest" {
		prefix = "nest-"
	}
	for _, flag := range payloadFlags {
		flags = append(flags, strings.Replace(flag, "=", "=../payloads/"+prefix, 1))
	}
	return slices.Concat(flags, []string{"--"}, command)
}

func (e example) check(t *testing.T, flags []string, payloadFlags ...string) appCheck {
	if output, err := buildExamples[e.language()](); err != nil {
		t.Fatalf("building the examples: %v\n%s", err, output)
	}
	return checkAppIn(
		t,
		filepath.Join(builtExamples, e.language()),
		e.product,
		slices.Concat(flags, e.commandLine(payloadFlags...)),
	)
}

func (e example) checkWithPoison(t *testing.T) {
	if e.name == "amqplib_quorum.ts" && labNodes(t)[lab.RabbitMQ].Version >= "4.3" {
		e.finding, e.attempts, e.cause = runs.FindingLoops, 0, "nack-not-counted"
	}
	checked := e.check(t, nil, "--poison=bad.json", "--good=order.json")
	checked.requireFinding(t, e.finding, e.cause)
	checked.assertAgreesWithLog(t, e.attempts)
}

func (e example) checkWithKill(t *testing.T) {
	// The handler takes 8 s. A commit on a timer of 5 s comes before this kill.
	checked := e.check(t, []string{"--kill-after", "6500ms"}, "--good=slow.json")
	checked.requireFinding(t, e.afterKill, "")
	starts, finishes := checked.logged("start", 0), checked.logged("done", 0)
	if wasRedone := starts == 2 && finishes == 1; wasRedone != (e.afterKill == redone) || (!wasRedone && finishes > 0) {
		t.Errorf("the app began it %d times, and finished it %d times", starts, finishes)
	}
}

func forExamples(t *testing.T, names []string, test func(example, *testing.T)) {
	for _, e := range examples {
		if names == nil || slices.Contains(names, e.name) {
			t.Run(e.name, func(t *testing.T) {
				t.Parallel()
				test(e, t)
			})
		}
	}
}

func TestLabCheckOfSomeExamples(t *testing.T) {
	t.Parallel()
	forExamples(t, []string{"celery_default.py", "confluent_close.py", "natspy_fixed.py"}, example.checkWithPoison)
}

func TestLongExamplesWithPoison(t *testing.T) {
	t.Parallel()
	forExamples(t, nil, example.checkWithPoison)
}

func TestLongExamplesWithKill(t *testing.T) {
	t.Parallel()
	forExamples(t, nil, example.checkWithKill)
}
