package kafka

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// The broker settings that limit what a run can do.
const (
	replicationSetting       = "default.replication.factor"
	shortestLockSetting      = "group.share.min.record.lock.duration.ms"
	retentionIntervalSetting = "log.retention.check.interval.ms"
)

// Kafka's defaults, which are assumed for a cluster that the user may not describe.
const (
	stockShortestLock      = 15 * time.Second
	stockRetentionInterval = 5 * time.Minute
)

// replicationFactor chooses the number of replicas for a new topic. Unless the run sets it, a cluster is asked for
// three, or for one on each node if it has fewer. A lone broker, and a cluster whose own default is higher, decide
// for themselves.
func (d *driver) replicationFactor(ctx context.Context) int16 {
	const (
		usualReplicas = 3 // what clusters that demand replication ask for
		brokerDefault = -1
	)
	if d.spec.Settings.Replicas > 0 {
		return int16(d.spec.Settings.Replicas)
	}
	wanted := min(len(d.nodes), usualReplicas)
	if wanted < 2 || d.brokerNumber(ctx, replicationSetting) > wanted {
		return brokerDefault
	}
	return int16(wanted)
}

// brokerSetting returns a setting of the first node, or "" if the user may not describe the cluster.
// The first call reads all of the node's settings.
func (d *driver) brokerSetting(ctx context.Context, name string) string {
	if d.brokerSettings == nil && len(d.nodes) > 0 {
		d.brokerSettings = map[string]string{}
		described, _ := d.admin.DescribeBrokerConfigs(ctx, d.nodes[0])
		for _, broker := range described {
			for _, config := range broker.Configs {
				d.brokerSettings[config.Key] = config.MaybeValue()
			}
		}
	}
	return d.brokerSettings[name]
}

// brokerNumber is brokerSetting for a number, and 0 where that is empty.
func (d *driver) brokerNumber(ctx context.Context, name string) int {
	value, _ := strconv.Atoi(d.brokerSetting(ctx, name))
	return value
}

// brokerDuration is brokerNumber for a setting in milliseconds.
func (d *driver) brokerDuration(ctx context.Context, name string) time.Duration {
	return time.Duration(d.brokerNumber(ctx, name)) * time.Millisecond
}

// ShortestAckTimeout returns the shortest record lock that the cluster allows a share group.
func (d shareDriver) ShortestAckTimeout(ctx context.Context) time.Duration {
	shortest := d.brokerDuration(ctx, shortestLockSetting)
	if shortest == 0 && d.at.Source == runs.Remote {
		return stockShortestLock
	}
	return shortest
}

// warnOfSlowRetention records a warning if the broker checks retention less often than the run's records expire.
func (d *driver) warnOfSlowRetention(ctx context.Context) {
	age := d.spec.Settings.Retention.Age
	if age == 0 {
		return
	}
	broker := "this broker"
	interval := d.brokerDuration(ctx, retentionIntervalSetting)
	if interval == 0 && d.at.Source == runs.Remote {
		broker = "a stock broker"
		interval = stockRetentionInterval
	}
	if interval > age {
		const format = "%s looks for expired records only every %s, so none may expire in this run"
		d.spec.Record(adapter.Warning("retention", format, broker, interval))
	}
}

// Describe tells the user how the driver logged in, and which features and limits the cluster has.
func (d *driver) Describe(ctx context.Context) []string {
	facts := []string{
		fmt.Sprintf("%s; nodes: %d", d.access, len(d.nodes)),
		describeFeature("share groups", d.features.hasShareGroups(), "Kafka 4.2"),
		describeFeature("acquire-mode=record_limit", d.features.hasShareGroups(), "Kafka 4.2"),
		describeFeature("a limit for one share group", d.features.hasPerGroupLimit(), "Kafka 4.3"),
		describeFeature("dead letters for a share group", d.features.hasDeadLetters(), "real Kafka 4.4"),
	}
	shortestLock := d.brokerDuration(ctx, shortestLockSetting)
	switch {
	case shortestLock > 0:
		interval := d.brokerDuration(ctx, retentionIntervalSetting)
		facts = append(facts, fmt.Sprintf("shortest ack-timeout: %s; retention is checked every %s", shortestLock, interval))
	case d.at.Source == runs.Remote:
		facts = append(facts,
			"shortest ack-timeout and retention checks: taken to be stock; DescribeConfigs on the cluster shows them")
	}
	return facts
}

// describeFeature says that the cluster has a feature, or else which release it needs.
func describeFeature(feature string, present bool, release string) string {
	if present {
		return feature + ": yes"
	}
	return fmt.Sprintf("%s: no, that needs %s", feature, release)
}
