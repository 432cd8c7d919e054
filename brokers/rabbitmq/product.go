package rabbitmq

import (
	"ackscope/brokers"
	"ackscope/internal/hosting"
	"ackscope/internal/labkit"
	"ackscope/internal/product"
	"ackscope/runs"
)

const managementFlag = "rabbitmq-management"

// Describe gives RabbitMQ as ackscope's list of products has it.
func Describe() product.Product {
	return product.Product{
		Name:     Product,
		Setups:   Setups(),
		Embedded: Embedded(),

		AddressUsage: "RabbitMQ to use: an amqp or amqps `URL`, lab, embedded or embedded:4.2",
		AddressForm:  "amqp://USER:PASSWORD@HOST:PORT/VHOST, or amqps://",
		Flags: []product.Flag{{
			Name:            managementFlag,
			Usage:           "`URL` of its management API, which shows policies",
			FromEnvironment: true,
			Scope:           product.OneBroker,
			Apply:           func(at *brokers.Endpoint, url string) { at.Management = url },
		}, {
			Name:     "allow-dead-letters",
			Usage:    "run although a policy would pass test messages to a real dead-letter queue",
			IsSwitch: true,
			Scope:    product.EveryBroker,
			Apply:    func(at *brokers.Endpoint, _ string) { at.AllowsDeadLetters = true },
		}},
		Resolve: Resolve,

		// Any setup's driver removes queues, streams and exchanges. This one needs no port but AMQP's.
		DialToClean: quorumSetup().Dial,
		Lab:         labRecipe(),
		Watch:       &product.Watch{Arguments: "QUEUE", Flag: managementFlag, Locate: locateManagementAPI, Dial: Watch},
		Tap:         &product.Tap{Open: Tap, Listen: "127.0.0.1:5673", Storage: runs.Queue, IsDefault: true},
		Apps:        &hosting.Support{Open: openAppHost},
	}
}

// locateManagementAPI finds the API through which a queue is watched. Its address is enough without
// an AMQP one, and the lab's is known without a flag.
func locateManagementAPI(forRuns, given brokers.Endpoint, lab labkit.Node) brokers.Endpoint {
	namesOtherAPI := given.Management != "" && given.Management != lab.Management
	switch {
	case forRuns.Source == runs.Remote:
		return forRuns
	case forRuns.Source == runs.Lab && !namesOtherAPI:
		forRuns.Management = lab.Management
		return forRuns
	case given.Management != "":
		// The bare scheme stands for the default login and vhost.
		return brokers.Endpoint{Address: "amqp://", Management: given.Management, Source: runs.Remote}
	}
	return brokers.Endpoint{}
}
