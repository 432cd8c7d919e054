// Package kafka adapts Kafka's consumer groups and share groups.
package kafka

import (
	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// Product is the broker's name.
const Product = "Kafka"

const (
	verbPause   = "pause"
	verbRelease = "release"
	verbReject  = "reject"

	topicRights = "Create, Write, Read and Delete (to compact, AlterConfigs too) on topics"
	groupRights = "Read and Delete (for a share group, AlterConfigs too) on groups"

	counterOffset     = "offset"
	counterDeliveries = "delivery count"
)

// Setups lists the ways of using Kafka.
func Setups() []brokers.Setup {
	common := []brokers.Knob{
		{Name: "in-flight", Default: "500", Native: "max.poll.records"},
		{Name: "producer-batch", Default: "whole", Native: "batch.size, linger.ms"},
		{Name: "partitions", Default: "1", Native: "num.partitions"},
		{Name: "retention", Default: "keep", Native: "retention.ms, cleanup.policy"},
		{Name: "replicas", Default: "default", Native: "replication.factor"},
	}
	return []brokers.Setup{{
		Name: "kafka-group", Product: Product, Summary: "a consumer group: one member and one offset per partition",
		Keeps: true, Offsets: true, Compacts: true, Ack: "commit", Counters: []string{counterOffset},
		Verbs: adapter.OffsetVerbs("seek", "seek back to its offset",
			brokers.Verb{Name: verbPause, Word: "pause", Means: "pause its partition, and raise an alert"}),
		Knobs: append([]brokers.Knob{
			adapter.OffsetRetryDelay,
			{Name: "session-timeout", Default: "default", Native: "session.timeout.ms"},
			{Name: "offset-reset", Default: "earliest", Native: "auto.offset.reset"},
			{Name: "fetch-bytes", Default: "default", Native: "max.partition.fetch.bytes"},
		}, common...),
		Needs:   "Create, Write, Read, Delete and AlterConfigs on topics PREFIX*; Read and Delete on groups PREFIX*",
		Creates: groupCreates, Dial: dialGroup,
	}, {
		Name: "kafka-share", Product: Product, Summary: "a share group: a log, with an answer per record",
		Keeps: true, Ack: "accept", Counters: []string{counterDeliveries},
		Verbs: adapter.MessageVerbs(
			brokers.Verb{Name: verbRelease, Word: "release", Means: "RELEASE, deliver it again", Opposite: verbReject},
			brokers.Verb{Name: verbReject, Word: "reject", Means: "REJECT, archive it", Opposite: verbRelease},
		),
		Knobs: append([]brokers.Knob{
			{Name: "limit", Default: "default", Native: limitConfig},
			{Name: "dead-letter", Default: "false", Native: deadLetterConfig},
			{Name: "ack-timeout", Default: "default", Native: lockConfig},
			{Name: "session-timeout", Default: "default", Native: sessionConfig},
			{Name: "acquire-mode", Default: "batch_optimized", Native: "share.acquire.mode"},
		}, common...),
		Needs: "Kafka 4.2; Create, Write, Read and Delete on topics PREFIX* and, for dead letters, dlq.PREFIX*; " +
			"Read, Delete and AlterConfigs on groups PREFIX*",
		Creates: shareCreates, Dial: dialShare,
	}}
}
