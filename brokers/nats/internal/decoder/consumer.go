package decoder

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	ackPrefix = "$JS.ACK."
	// longestAnswer is the length of "+TERM". A reason or a delay may follow an answer.
	longestAnswer = 5
)

// The answers of a JetStream client. A "+WPI" only asks for more time.
var (
	acked      = traffic.Answer{Verb: "ack", Outcome: traffic.Acked}
	naked      = traffic.Answer{Verb: "nak", Outcome: traffic.Requeued}
	terminated = traffic.Answer{Verb: "term", Outcome: traffic.Refused, Fate: runs.Terminated}
)

// consumer is a JetStream consumer. Its settings are known if a client has created it or asked about it.
type consumer struct {
	settings consumerSettings
	open     map[uint64]openDelivery // by stream sequence
}

type consumerSettings struct {
	AckPolicy      string `json:"ack_policy"`
	DeliverSubject string `json:"deliver_subject"`
}

// openDelivery is the latest delivery of a message that has had no answer.
type openDelivery struct {
	traffic.Delivery
	to *connection
}

// ackSubject is what the reply subject of a delivery says.
type ackSubject struct {
	ConsumerID
	deliveries int
	sequence   uint64
}

// readAckSubject reads $JS.ACK.STREAM.CONSUMER.DELIVERIES.SEQUENCE and three more tokens. A longer form has a domain
// and the hash of an account before the stream.
func readAckSubject(subject []byte) (_ ackSubject, isAck bool) {
	const shortForm, longForm = 7, 9
	rest, isAck := bytes.CutPrefix(subject, []byte(ackPrefix))
	if !isAck {
		return ackSubject{}, false
	}
	tokens := strings.Split(string(rest), ".")
	if len(tokens) >= longForm {
		tokens = tokens[longForm-shortForm:]
	} else if len(tokens) != shortForm {
		return ackSubject{}, false
	}
	deliveries, deliveriesErr := strconv.ParseUint(tokens[2], 10, 31)
	sequence, sequenceErr := strconv.ParseUint(tokens[3], 10, 64)
	id := ConsumerID{Stream: tokens[0], Name: tokens[1]}
	isAck = deliveriesErr == nil && sequenceErr == nil
	return ackSubject{ConsumerID: id, deliveries: int(deliveries), sequence: sequence}, isAck
}

func (s *Server) consumer(id ConsumerID) *consumer {
	if s.consumers[id] == nil {
		if len(s.consumers) >= mostRemembered {
			maps.DeleteFunc(s.consumers, func(_ ConsumerID, old *consumer) bool { return len(old.open) == 0 })
			maps.DeleteFunc(s.pushedTo, func(_ string, old ConsumerID) bool { return s.consumers[old] == nil })
		}
		s.consumers[id] = &consumer{open: map[uint64]openDelivery{}}
	}
	return s.consumers[id]
}

// readConsumerInfo takes a consumer's settings from the server's response. A client may subscribe to a push
// consumer's subject before it creates the consumer, or after.
func (conn *connection) readConsumerInfo(response []byte) {
	var info struct {
		Stream string           `json:"stream_name"`
		Name   string           `json:"name"`
		Config consumerSettings `json:"config"`
	}
	if err := json.Unmarshal(response, &info); err != nil || info.Name == "" {
		return
	}
	id := ConsumerID{Stream: info.Stream, Name: info.Name}
	conn.server.consumer(id).settings = info.Config
	if info.Config.DeliverSubject == "" {
		return
	}
	conn.server.pushedTo[info.Config.DeliverSubject] = id
	for _, existing := range conn.subscriptions {
		if existing.subject != info.Config.DeliverSubject {
			continue
		}
		if existing.core != nil {
			existing.core.Detach("it is a push consumer's subject")
			existing.core = nil
		}
		conn.attach(id)
	}
}

// attach tells the observer that the connection reads from a consumer, unless it has.
func (conn *connection) attach(id ConsumerID) traffic.Consumer {
	if attached, isKnown := conn.attached[id]; isKnown {
		return attached
	}
	// A client that lets its ephemeral consumers expire never says that it has done with one.
	if len(conn.attached) >= runs.MaxConsumers {
		conn.detachAll("replaced")
	}
	isBucket := strings.HasPrefix(id.Stream, "KV_") || strings.HasPrefix(id.Stream, "OBJ_")
	conn.attached[id] = conn.server.options.Observer.Attach(traffic.Subscription{
		Queue:   id.Stream,
		Group:   id.Name,
		Private: isBucket,
		AutoAck: conn.server.consumer(id).settings.AckPolicy == "none",
	})
	return conn.attached[id]
}

func (conn *connection) detachAll(why string) {
	byName := func(a, b ConsumerID) int { return cmp.Or(cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Name, b.Name)) }
	for _, id := range slices.SortedFunc(maps.Keys(conn.attached), byName) {
		conn.detach(id, why)
	}
}

func (conn *connection) detach(id ConsumerID, why string) {
	if attached := conn.attached[id]; attached != nil {
		attached.Detach(why)
	}
	delete(conn.attached, id)
}

// deliver reports a delivery. If the last one of that message is still open, that is the first sign that it has ended.
func (conn *connection) deliver(ack ackSubject, body []byte) {
	to := conn.attach(ack.ConsumerID)
	if to == nil {
		return
	}
	c := conn.server.consumer(ack.ConsumerID)
	if earlier, isOpen := c.open[ack.sequence]; isOpen && conn.server.connections[earlier.to] {
		c.end(ack.sequence, traffic.NoAnswer)
	} else if isOpen {
		c.end(ack.sequence, traffic.Disconnected)
	}
	if len(c.open) >= mostRemembered {
		c.endUpTo(ack.sequence, traffic.NoAnswer)
	}

	arrival := witness.Arrival{Key: KeyOf(ack.Stream, ack.sequence), Attempt: ack.deliveries, Again: ack.deliveries > 1}
	if arrival.Again {
		arrival.Particulars = &witness.Particulars{Counters: runs.Counters{"num_delivered": ack.deliveries}}
	}
	c.open[ack.sequence] = openDelivery{Delivery: to.Deliver(traffic.Message{Arrival: arrival, Body: body}), to: conn}
	if c.settings.AckPolicy == "none" {
		c.end(ack.sequence, traffic.AutoAck)
	}
}

// answer follows a publish to an ack subject. A late one has the subject of an earlier delivery, and still counts.
func (s *Server) answer(ack ackSubject, body []byte) {
	c := s.consumers[ack.ConsumerID]
	if c == nil {
		return
	}
	begins := func(word string) bool { return bytes.HasPrefix(body, []byte(word)) }
	isAck := len(body) == 0 || begins("+ACK") || begins("+OK") || begins("+NXT")
	switch {
	case isAck && c.settings.AckPolicy == "all":
		c.endUpTo(ack.sequence, acked)
	case isAck:
		c.end(ack.sequence, acked)
	case begins("-NAK"):
		c.end(ack.sequence, naked)
	case begins("+TERM"):
		c.end(ack.sequence, terminated)
	}
}

func (c *consumer) end(sequence uint64, answer traffic.Answer) {
	if open, isOpen := c.open[sequence]; isOpen {
		delete(c.open, sequence)
		open.Answer(answer)
	}
}

func (c *consumer) endUpTo(last uint64, answer traffic.Answer) {
	for _, sequence := range slices.Sorted(maps.Keys(c.open)) {
		if sequence <= last {
			c.end(sequence, answer)
		}
	}
}
