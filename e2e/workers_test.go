package e2e

import (
	"bytes"
	"context"
	"os"

	gonats "github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// natsWorkerWord turns the test program into a consumer such as a user might have.
const natsWorkerWord = "work-on-nats"

func workOnNATS(onFail string) {
	js := must(jetstream.New(must(gonats.Connect(os.Getenv("ACKSCOPE_URL"), gonats.NoReconnect()))))
	consumer := must(js.Consumer(context.Background(), os.Getenv("ACKSCOPE_QUEUE"), os.Getenv("ACKSCOPE_DURABLE")))
	if onFail == "redeclare" {
		must(js.CreateOrUpdateConsumer(context.Background(), os.Getenv("ACKSCOPE_QUEUE"), jetstream.ConsumerConfig{Durable: os.Getenv("ACKSCOPE_DURABLE")}))
	}
	for {
		for m := range must(consumer.Fetch(1)).Messages() {
			switch {
			case !bytes.Contains(m.Data(), []byte("poison")) || onFail == "swallow":
				must(0, m.DoubleAck(context.Background()))
			case onFail == "nak":
				must(0, m.Nak())
			case onFail == "term":
				must(0, m.Term())
			case onFail == "term-and-copy":
				must(0, m.Term())
				must(js.Publish(context.Background(), m.Subject(), m.Data()))
			case onFail == "crash":
				os.Exit(1)
			}
		}
	}
}

// must is for setting a scene, where an error is no finding.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
