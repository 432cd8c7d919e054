package sqs

import (
	"strings"

	"ackscope/brokers"
)

const (
	longestName = 80
	kindQueue   = "queue"
)

// queueNames are those of a run's queues.
type queueNames struct {
	main string
	// deadLetters is empty for a run with no limit.
	deadLetters string
}

func namesOf(spec brokers.Spec, kind queueType) queueNames {
	base := strings.ReplaceAll(spec.Name, ".", "_") // the only dot that SQS allows is that of .fifo
	suffix := ""
	if kind == fifo {
		suffix = ".fifo"
	}
	names := queueNames{main: base + suffix}
	if spec.Settings.Limit.Count.Set {
		names.deadLetters = base + "-dlq" + suffix
	}
	return names
}

// check refuses names that a long prefix has made too long.
func (n queueNames) check() error {
	excess := max(len(n.main), len(n.deadLetters)) - longestName
	if excess > 0 {
		return brokers.Invalid("a queue's name may have %d characters; shorten --prefix by %d", longestName, excess)
	}
	return nil
}

// resources lists the queues in the order in which they are deleted.
func (n queueNames) resources() []brokers.Resource {
	resources := []brokers.Resource{{Kind: kindQueue, Name: n.main}}
	if n.deadLetters != "" {
		resources = append(resources, brokers.Resource{Kind: kindQueue, Name: n.deadLetters})
	}
	return resources
}
