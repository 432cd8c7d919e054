package kafka

import (
	"ackscope/brokers"
	"ackscope/brokers/kafka/internal/standin"
	"ackscope/runs"
)

// Embedded lists the stand-in.
func Embedded() []brokers.Embedded {
	return []brokers.Embedded{{
		Broker: runs.Broker{Product: Product, Version: standin.Version, Source: runs.StandIn},
		Start:  func() (brokers.Server, error) { return standin.Start() },
	}}
}
