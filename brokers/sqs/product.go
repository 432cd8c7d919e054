// Package sqs adapts Amazon SQS, through the AWS SDK for Go. The same adapter meets AWS, ElasticMQ in the lab,
// and the stand-in, which follows the rules that AWS documents.
package sqs

import (
	"context"

	"ackscope/brokers"
	"ackscope/brokers/sqs/internal/standin"
	"ackscope/internal/product"
	"ackscope/runs"
)

const productName = "SQS"

// Describe gives SQS as ackscope's list of products has it.
func Describe() product.Product {
	return product.Product{
		Name:   productName,
		Setups: []brokers.Setup{standardSetup(), fifoSetup()},
		Embedded: []brokers.Embedded{{
			Broker: runs.Broker{Product: productName, Source: runs.StandIn},
			Start:  func() (brokers.Server, error) { return standin.Start() },
		}},

		AddressUsage: "SQS to use: an AWS `REGION`, which costs money, an endpoint's URL, lab or embedded",
		AddressForm:  addressForm,
		Resolve:      resolve,
		Imitation:    imitationAt,

		DialToClean: func(ctx context.Context, at brokers.Endpoint) (brokers.Driver, error) {
			return dialQueue(ctx, at, standard)
		},
		Lab:   labRecipe(),
		Watch: &product.Watch{Arguments: "QUEUE", Dial: dialWatcher},
	}
}
