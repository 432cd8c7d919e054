package rabbitmq

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"ackscope/brokers"
	"ackscope/brokers/rabbitmq/tap"
	"ackscope/runs/witness"
)

// Invite puts a tap in front of the queue.
func (q *quorumQueue) Invite(ctx context.Context, w *witness.Witness, published []brokers.Message) ([]string, error) {
	t, err := q.node.tap(q.Broker(), brokers.TapOptions{})
	if err != nil {
		return nil, err
	}
	for _, m := range published {
		w.Know(tap.KeyOf(strconv.Itoa(m.Number)), m.Number)
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	served := make(chan struct{})
	q.guests.Store(w)
	t.Queue, q.endTap = q.spec.Name, func() {
		stop()
		<-served
	}
	go func() {
		defer close(served)
		t.Serve(ctx, w)
	}()
	address := fmt.Sprintf("amqp://%s@%s/%s", url.UserPassword(q.node.Username, q.node.Password), t.Listener.Addr(), url.PathEscape(q.node.Vhost))
	return []string{"ACKSCOPE_URL=" + address, "ACKSCOPE_QUEUE=" + q.spec.Name}, nil
}

func (q *quorumQueue) Attended(context.Context) (bool, error) { return q.guests.Load().Attended(), nil }

// Caveat is about nacks and timeouts, which only an older broker counts.
func (q *quorumQueue) Caveat(verbs []string) brokers.Caveat {
	if !q.isBefore("4.3") {
		return brokers.Caveat{}
	}
	return caveatBefore43(q.Broker().Version, verbs)
}

func caveatBefore43(version string, verbs []string) brokers.Caveat {
	times := map[string]int{}
	for _, verb := range verbs {
		times[verb]++
	}
	nacks, timeouts := times[tap.VerbNack], times[tap.VerbTakenBack]
	// One lost channel is an accident. To end a loop, what counts must keep coming too.
	counted := times[tap.VerbReject] + times[witness.VerbLost]
	const onlyBecause = "only because RabbitMQ %s still counts a %s toward the limit. From 4.3 it does not, and this consumer will loop for ever. %s"
	switch {
	case nacks+timeouts == 0 || counted > 1 && 2*counted >= nacks+timeouts:
		return brokers.Caveat{}
	case strings.HasSuffix(verbs[len(verbs)-1], tap.NoRequeue):
		return brokers.Caveat{Text: "The consumer gave up by itself. If it goes by x-delivery-count, it will loop from RabbitMQ 4.3, where only a reject or a crash raises that"}
	case nacks == 0:
		return brokers.Caveat{Unsafe: true, Text: fmt.Sprintf(onlyBecause, version, "timeout", "Give the handler a deadline, and send reject")}
	}
	return brokers.Caveat{Unsafe: true, Text: fmt.Sprintf(onlyBecause, version, "nack", "Send reject")}
}

func (q *quorumQueue) Close(ctx context.Context) error {
	if q.endTap != nil {
		q.endTap()
	}
	return q.session.Close(ctx)
}
