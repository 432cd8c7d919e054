package decoder

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ackscope/brokers/internal/proxy"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// connection follows one client. It reads nothing of the login.
type connection struct {
	server                 *Server
	fromClient, fromServer parser

	// The server's lock guards these.
	subscriptions map[string]*subscription        // by the client's id for each
	attached      map[ConsumerID]traffic.Consumer // nil for one that the observer does not follow
	// infoReplies has the reply subjects of the requests that a consumer's settings will answer.
	infoReplies map[string]bool
}

// subscription is one that is not for replies.
type subscription struct {
	subject string
	core    traffic.Consumer // nil unless it is a plain one, which the observer follows
}

// NewDecoder returns the decoder for one connection.
func (s *Server) NewDecoder() proxy.Decoder {
	s.options.Observer.Connect()
	conn := &connection{
		server:        s,
		subscriptions: map[string]*subscription{},
		attached:      map[ConsumerID]traffic.Consumer{},
		infoReplies:   map[string]bool{},
	}
	conn.fromClient = parser{bodySize: answerSize, onWhole: conn.onClient, onError: conn.warn}
	conn.fromServer = parser{bodySize: conn.bodySize, onWhole: conn.onServer, onError: conn.warn, rewriteInfo: rewriteInfo}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.connections[conn] = true
	return conn
}

func (conn *connection) FromClient(data []byte) []byte { return conn.fromClient.feed(data) }
func (conn *connection) FromBroker(data []byte) []byte { return conn.fromServer.feed(data) }

// End detaches the connection's consumers. What they hold stays open, since the server waits for its ack all the same.
func (conn *connection) End() {
	conn.server.mu.Lock()
	defer conn.server.mu.Unlock()
	delete(conn.server.connections, conn)
	for _, id := range slices.Sorted(maps.Keys(conn.subscriptions)) {
		conn.unsubscribe(id, "connection lost")
	}
	conn.detachAll("connection lost")
}

func (conn *connection) warn(why error) {
	conn.server.options.Observer.Warn(runs.WarningUndecoded, proxy.Undecoded(why))
}

// answerSize keeps the start of what a client publishes to an ack subject, and nothing of any other message.
func answerSize(op *operation) int {
	if bytes.HasPrefix(op.fields[0], []byte(ackPrefix)) {
		return longestAnswer
	}
	return 0
}

// bodySize keeps as much of a message as the observer wants, or the whole of a consumer's settings.
func (conn *connection) bodySize(op *operation) int {
	const longestInfo = 1 << 20
	if len(op.fields) == 2 && conn.awaitsInfo(op.fields[0]) {
		return longestInfo
	}
	return conn.server.options.BodySize
}

func (conn *connection) awaitsInfo(subject []byte) bool {
	conn.server.mu.Lock()
	defer conn.server.mu.Unlock()
	return conn.infoReplies[string(subject)]
}

func (conn *connection) onClient(op *operation) {
	conn.server.mu.Lock()
	defer conn.server.mu.Unlock()
	switch {
	case op.name == "PUB" || op.name == "HPUB":
		conn.publish(op)
	case op.name == "SUB" && len(op.fields) >= 2:
		conn.subscribe(string(op.fields[0]), string(op.fields[len(op.fields)-1]))
	case op.name == "UNSUB" && len(op.fields) == 1: // a second field would be a number of messages to wait for
		conn.unsubscribe(string(op.fields[0]), "unsubscribed")
	}
}

// publish follows PUB SUBJECT [REPLY].
func (conn *connection) publish(op *operation) {
	if ack, isAck := readAckSubject(op.fields[0]); isAck {
		conn.server.answer(ack, op.body)
		return
	}
	subject := string(op.fields[0])
	// A domain or an import changes what comes before ".CONSUMER.".
	_, request, isAboutConsumer := strings.Cut(subject, ".CONSUMER.")
	if names, isPull := strings.CutPrefix(request, "MSG.NEXT."); isPull {
		stream, name, _ := strings.Cut(names, ".")
		conn.attach(ConsumerID{Stream: stream, Name: name})
		return
	}
	if names, isDeletion := strings.CutPrefix(request, "DELETE."); isDeletion {
		stream, name, _ := strings.Cut(names, ".")
		conn.detach(ConsumerID{Stream: stream, Name: name}, "deleted")
		return
	}
	switch s := conn.server; {
	case isAboutConsumer && len(op.fields) == 2 && len(conn.infoReplies) < mostRemembered:
		conn.infoReplies[string(op.fields[1])] = true
	case s.options.BodySize == traffic.WholeSize && !isInbox(subject) && len(s.published) < mostRemembered:
		if !strings.HasPrefix(subject, "$JS.") {
			s.published[subject] = true
		}
	}
}

func isInbox(subject string) bool { return strings.HasPrefix(subject, "_INBOX") }

func (conn *connection) subscribe(subject, id string) {
	added := &subscription{subject: subject}
	conn.unsubscribe(id, "unsubscribed")
	conn.subscriptions[id] = added
	if pushed, isPush := conn.server.pushedTo[subject]; isPush {
		conn.attach(pushed)
		return
	}
	if !isInbox(subject) && !strings.HasPrefix(subject, "$") {
		added.core = conn.server.options.Observer.Attach(traffic.Subscription{Queue: subject, AutoAck: true, Secondary: true})
	}
}

func (conn *connection) unsubscribe(id, why string) {
	removed := conn.subscriptions[id]
	if removed == nil {
		return
	}
	delete(conn.subscriptions, id)
	if removed.core != nil {
		removed.core.Detach(why)
	}
	if pushed, isPush := conn.server.pushedTo[removed.subject]; isPush {
		conn.detach(pushed, why)
	}
}

func (conn *connection) onServer(op *operation) {
	conn.server.mu.Lock()
	defer conn.server.mu.Unlock()
	switch {
	case op.name == "-ERR":
		reason := strings.Trim(string(bytes.Join(op.fields, []byte(" "))), "'")
		conn.server.options.Observer.Warn("server error", fmt.Sprintf("NATS told a client: %s.", reason))
	case (op.name == "MSG" || op.name == "HMSG") && len(op.fields) >= 2 && !isStatus(op.header):
		conn.receive(op)
	}
}

// isStatus reports whether headers begin as in "NATS/1.0 408". Such a message is a heartbeat or the end of a pull.
func isStatus(header []byte) bool {
	status, found := bytes.CutPrefix(header, []byte("NATS/1.0 "))
	return found && len(status) > 0 && status[0] >= '0' && status[0] <= '9'
}

// receive follows MSG SUBJECT ID [REPLY].
func (conn *connection) receive(op *operation) {
	if len(op.fields) == 3 {
		if ack, isJetStream := readAckSubject(op.fields[2]); isJetStream {
			conn.deliver(ack, bytes.Clone(op.body))
			return
		}
	}
	if conn.infoReplies[string(op.fields[0])] {
		delete(conn.infoReplies, string(op.fields[0]))
		conn.readConsumerInfo(op.body)
		return
	}
	if to := conn.subscriptions[string(op.fields[1])]; to != nil && to.core != nil {
		arrival := witness.Arrival{Key: "subject " + string(op.fields[0])}
		to.core.Deliver(traffic.Message{Arrival: arrival, Body: bytes.Clone(op.body)}).Answer(traffic.AutoAck)
	}
}
