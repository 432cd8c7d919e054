// Package products is the one list of the brokers that ackscope knows.
package products

import (
	"ackscope/brokers/bullmq"
	"ackscope/brokers/kafka"
	"ackscope/brokers/nats"
	"ackscope/brokers/rabbitmq"
	"ackscope/brokers/sqs"
	"ackscope/internal/product"
)

// All lists the products in the order in which they are shown.
func All() []product.Product {
	return []product.Product{
		kafka.Describe(),
		rabbitmq.Describe(),
		nats.Describe(),
		bullmq.Describe(),
		sqs.Describe(),
	}
}

// Find returns the product whose Key is given.
func Find(key string) (_ product.Product, found bool) {
	for _, candidate := range All() {
		if candidate.Key() == key {
			return candidate, true
		}
	}
	return product.Product{}, false
}
