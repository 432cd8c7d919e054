package kafka

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const (
	// usualReplicas is what clusters that demand replication ask for.
	usualReplicas = 3

	shortestLockSetting = "group.share.min.record.lock.duration.ms"
	// These stand in for the settings of a cluster that the user may not describe.
	stockShortestLock      = 15 * time.Second
	stockRetentionInterval = 5 * time.Minute
)

// replicas leaves the number to a lone broker, and to a cluster whose own default is higher.
func (d *driver) replicas(ctx context.Context) int16 {
	wanted := min(len(d.nodes), usualReplicas)
	if d.spec.Settings.Replicas > 0 {
		return int16(d.spec.Settings.Replicas)
	}
	if wanted < 2 || d.brokerSetting(ctx, "default.replication.factor") > wanted {
		return -1
	}
	return int16(wanted)
}

// brokerSetting is 0 if the user may not describe the cluster.
func (d *driver) brokerSetting(ctx context.Context, name string) int {
	if d.brokerSettings == nil && len(d.nodes) > 0 {
		d.brokerSettings = map[string]string{}
		described, _ := d.admin.DescribeBrokerConfigs(ctx, d.nodes[0])
		for _, broker := range described {
			for _, config := range broker.Configs {
				d.brokerSettings[config.Key] = config.MaybeValue()
			}
		}
	}
	value, _ := strconv.Atoi(d.brokerSettings[name])
	return value
}

func (d *driver) brokerTime(ctx context.Context, name string) time.Duration {
	return time.Duration(d.brokerSetting(ctx, name)) * time.Millisecond
}

func (d shareDriver) ShortestAckTimeout(ctx context.Context) time.Duration {
	shortest := d.brokerTime(ctx, shortestLockSetting)
	if shortest == 0 && d.at.Source == runs.Remote {
		return stockShortestLock
	}
	return shortest
}

func (d *driver) noteSlowRetention(ctx context.Context) {
	age := d.spec.Settings.Retention.Age
	if age == 0 {
		return
	}
	broker, interval := "this broker", d.brokerTime(ctx, "log.retention.check.interval.ms")
	if interval == 0 && d.at.Source == runs.Remote {
		broker, interval = "a stock broker", stockRetentionInterval
	}
	if interval > age {
		d.spec.Record(adapter.Warning("retention", "%s looks for expired records only every %s, so none may expire in this run", broker, interval))
	}
}

func (d *driver) Describe(ctx context.Context) []string {
	has := func(yes bool, feature, release string) string {
		if yes {
			return feature + ": yes"
		}
		return fmt.Sprintf("%s: no, that needs %s", feature, release)
	}
	facts := []string{
		fmt.Sprintf("%s; nodes: %d", d.access, len(d.nodes)),
		has(d.features.hasShareGroups(), "share groups", "Kafka 4.2"),
		has(d.features.hasShareGroups(), "acquire-mode=record_limit", "Kafka 4.2"),
		has(d.features.metadata >= perGroupLimitLevel, "a limit for one share group", "Kafka 4.3"),
		has(d.features.share >= deadLetterLevel, "dead letters for a share group", "real Kafka 4.4"),
	}
	if shortest := d.brokerTime(ctx, shortestLockSetting); shortest > 0 {
		facts = append(facts, fmt.Sprintf("shortest ack-timeout: %s; retention is checked every %s", shortest, d.brokerTime(ctx, "log.retention.check.interval.ms")))
	} else if d.at.Source == runs.Remote {
		facts = append(facts, "shortest ack-timeout and retention checks: taken to be stock; DescribeConfigs on the cluster shows them")
	}
	return facts
}
