package kafka

import (
	"strings"
	"testing"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/brokers/internal/adaptertest"
	"ackscope/internal/debuglog"
)

func TestTheDebugLogHasTheLibrariesLinesAndNoPayload(t *testing.T) {
	const payload = "987654321"
	for _, setup := range Setups() {
		t.Run(setup.Name, func(t *testing.T) {
			readLog := adaptertest.OpenDebugLog(t)
			f := adaptertest.New(t, Describe(), setup.Name, adaptertest.InFlight(1))
			consumer := f.Join("c1")
			f.Must(f.Driver.Publish(f.Ctx, []brokers.Message{{Key: "k0", Payload: []byte(payload)}}))
			_, err := consumer.Next(f.Ctx)
			f.Must(err)
			f.Must(consumer.Ack(f.Ctx))
			f.Must(consumer.Leave(f.Ctx))

			for _, want := range []string{"source=franz-go client=ackscope", "source=franz-go client=c1"} {
				err := adapter.Until(f.Ctx, func() (bool, error) { return strings.Contains(readLog(), want), nil })
				if err != nil {
					t.Fatalf("the log lacks %q", want)
				}
			}
			if strings.Contains(readLog(), payload) {
				t.Error("the log has the payload")
			}
		})
	}
}

func TestTheSecretsOfAPropertiesFileStayOutOfTheDebugLog(t *testing.T) {
	readLog := adaptertest.OpenDebugLog(t)
	_, err := accessTo(brokers.Endpoint{Address: "127.0.0.1:1", Profile: writeTemporary(t, `
sasl.password = hunter-1
sasl.jaas.config=x.PlainLoginModule required username="me" password="hunter-2" clientSecret=hunter-7;
ssl.key.password=hunter-3
ssl.keystore.key=hunter-4
ssl.key.pem=hunter-5
sasl.oauthbearer.client.secret=hunter-6
spring.kafka.ssl.trustStorePassword=${ABSENT:hunter-8}
`)})
	if err != nil {
		t.Fatal(err)
	}
	debuglog.For("test").Info("hunter-1 hunter-2 hunter-3 hunter-4 hunter-5 hunter-6 hunter-7 hunter-8")
	if log := readLog(); strings.Contains(log, "hunter") {
		t.Errorf("the log has a secret: %s", log)
	}
}
