package nats

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"

	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// verbSilence stands for deliveries of which the server says only that they were not answered in time.
const verbSilence = "no answer"

// serversOwnReasons mark the terms that no consumer sent.
var serversOwnReasons = []string{"Message deleted by stream limits", "Unacknowledged message was deleted"}

// advisory is what the server publishes about one message of a consumer.
type advisory struct {
	Sequence   uint64 `json:"stream_seq"`
	Deliveries int    `json:"deliveries"`
	Delivered  int    `json:"delivered"` // the same, in the sample of an ack
	Reason     string `json:"reason"`
}

func keyOf(sequence uint64) string { return fmt.Sprint("stream sequence ", sequence) }

// follower turns a durable's advisories into attempts. They do not say which client it was, so all share one pane.
type follower struct {
	witness *witness.Witness
	pane    *witness.Pane
	// failed hears of each message that may come again.
	failed func(sequence uint64)
}

// subscribe takes advisories and samples of acks in one subscription, which keeps them in order.
func (f follower) subscribe(s *session, stream, durable string) error {
	_, err := s.control.Conn().Subscribe(fmt.Sprintf("%s.*.CONSUMER.*.%s.%s", s.access.events(), stream, durable), f.follow)
	return err
}

func (f follower) follow(m *nats.Msg) {
	var a advisory
	tokens := strings.Split(m.Subject, ".")
	kind := tokens[len(tokens)-3] // before the stream and the durable
	if err := json.Unmarshal(m.Data, &a); err != nil {
		f.witness.Record(adapter.Notice("unreadable %s advisory: %v", kind, err))
		return
	}
	key, attempt := keyOf(a.Sequence), max(a.Deliveries, a.Delivered)
	answer := func(answer witness.Answer) {
		said := &witness.Particulars{Counters: runs.Counters{counterDeliveries: attempt}}
		f.witness.Answer(f.witness.Deliver(f.pane, witness.Arrival{Key: key, Again: attempt > 1, Attempt: attempt, Particulars: said}), answer)
	}
	evidence := fmt.Sprintf("the server sent a %s advisory for stream sequence %d, deliveries %d", kind, a.Sequence, attempt)
	switch kind {
	case "ACK":
		answer(witness.Answer{Verb: "ack"})
	case "MSG_NAKED":
		answer(witness.Answer{Verb: verbNak, Failed: true})
		f.failed(a.Sequence)
	case "MSG_TERMINATED":
		if slices.Contains(serversOwnReasons, a.Reason) {
			f.witness.Notice(fmt.Sprintf("%s left the stream unanswered: %s", key, a.Reason))
			f.witness.Judge(key, runs.Expired, evidence+": "+a.Reason)
			return
		}
		answer(witness.Answer{Verb: verbTerm, Failed: true})
		f.witness.Judge(key, runs.Terminated, evidence)
	case "MAX_DELIVERIES":
		if f.witness.Attempts(key) < attempt {
			answer(witness.Answer{Verb: verbSilence, Failed: true})
		}
		f.witness.Judge(key, runs.Exhausted, evidence)
	}
}
