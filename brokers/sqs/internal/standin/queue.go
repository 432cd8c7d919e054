package standin

import (
	"container/list"
	"time"
)

// The defaults and the limits that AWS documents.
const (
	defaultVisibility = 30 * time.Second
	longestVisibility = 12 * time.Hour
	defaultRetention  = 4 * 24 * time.Hour
	shortestRetention = time.Minute
	longestRetention  = 14 * 24 * time.Hour
	mostReceives      = 1000
	// deduplicationInterval is how long a FIFO queue drops a repeat, even of a message that it has deleted.
	deduplicationInterval = 5 * time.Minute
)

// queue has the rules that the two types share. Its methods take the time, so that a test can choose it.
type queue struct {
	isFIFO            bool
	visibilityTimeout time.Duration
	retention         time.Duration
	redrivePolicy     string
	maxReceiveCount   int
	deadLetters       *queue // nil if there is no redrive policy

	order    order
	messages map[int]*message // by id
	byAge    list.List        // of *message, the oldest first
	// received has the messages that have been received at least once. Only those can be in flight.
	received map[int]*message
	lastID   int
	recent   map[string]recentSend // by deduplication id
	polls    []*poll
}

type message struct {
	id          int
	body, group string
	sentAt      time.Time
	receives    int
	visibleAt   time.Time

	inAge, inOrder *list.Element // its places in byAge and in the order
}

func (m *message) isVisible(now time.Time) bool { return !m.visibleAt.After(now) }
func (m *message) receipt() receipt             { return receipt{id: m.id, receives: m.receives} }

type recentSend struct {
	id int
	at time.Time
}

// order is what sets the two types apart: which messages a receive gets.
type order interface {
	add(m *message)
	remove(m *message)
	// next lists up to that many messages that a receive may have.
	next(most int, now time.Time) []*message
	// noteReceive is told of each message that a receive has returned.
	noteReceive(m *message)
}

func newQueue(isFIFO bool) *queue {
	q := &queue{
		isFIFO:            isFIFO,
		visibilityTimeout: defaultVisibility,
		retention:         defaultRetention,
		order:             &standardOrder{},
		messages:          map[int]*message{},
		received:          map[int]*message{},
		recent:            map[string]recentSend{},
	}
	if isFIFO {
		q.order = &fifoOrder{byName: map[string]*group{}}
	}
	return q
}

// send returns the message's id. For a repeat that a FIFO queue drops, that is the id of the first.
func (q *queue) send(body, group, deduplicationID string, now time.Time) (id int) {
	if first, isRepeat := q.recent[deduplicationID]; isRepeat && now.Sub(first.at) < deduplicationInterval {
		return first.id
	}
	id = q.store(&message{body: body, group: group}, now)
	if q.isFIFO {
		q.recent[deduplicationID] = recentSend{id: id, at: now}
	}
	return id
}

func (q *queue) store(m *message, now time.Time) (id int) {
	q.lastID++
	m.id = q.lastID
	m.sentAt = now
	m.inAge = q.byAge.PushBack(m)
	q.messages[m.id] = m
	q.order.add(m)
	return m.id
}

func (q *queue) remove(m *message) {
	q.order.remove(m)
	q.byAge.Remove(m.inAge)
	delete(q.messages, m.id)
	delete(q.received, m.id)
}

// expire removes what is older than the retention period, in flight or not.
func (q *queue) expire(now time.Time) {
	for q.byAge.Len() > 0 {
		oldest := q.byAge.Front().Value.(*message)
		if now.Sub(oldest.sentAt) < q.retention {
			return
		}
		q.remove(oldest)
	}
}

func (q *queue) count(now time.Time) (visible, inFlight int) {
	q.expire(now)
	for _, m := range q.received {
		if !m.isVisible(now) {
			inFlight++
		}
	}
	return len(q.messages) - inFlight, inFlight
}

// receive hides up to that many messages, and returns them. One that has used up its receives moves to the
// dead-letter queue instead, and leaves its place in the batch empty. AWS does not say when it moves one, so
// that follows ElasticMQ.
func (q *queue) receive(most int, now time.Time) (taken []*message) {
	q.expire(now)
	for len(taken) == 0 {
		batch := q.order.next(most, now)
		if len(batch) == 0 {
			return nil
		}
		for _, m := range batch {
			if q.deadLetters != nil && m.receives >= q.maxReceiveCount {
				q.remove(m)
				q.deadLetters.store(&message{body: m.body, group: m.group, receives: m.receives}, now)
				continue
			}
			m.receives++
			m.visibleAt = now.Add(q.visibilityTimeout)
			q.received[m.id] = m
			q.order.noteReceive(m)
			taken = append(taken, m)
		}
	}
	return taken
}

// delete succeeds for a message that is gone. With an old handle a standard queue succeeds too, and AWS says that
// it might not delete the message. This one does not.
func (q *queue) delete(r receipt, now time.Time) error {
	m := q.messages[r.id]
	switch {
	case m == nil:
	case q.isFIFO && (m.receipt() != r || m.isVisible(now)):
		return refuse(invalidParameter, "the receipt handle has expired")
	case m.receipt() == r:
		q.remove(m)
	}
	return nil
}

// hide sets a message's visibility timeout, counted from this call.
func (q *queue) hide(r receipt, length time.Duration, now time.Time) error {
	m := q.messages[r.id]
	if m == nil || m.receipt() != r || (q.isFIFO && m.isVisible(now)) {
		return refuse(invalidParameter, "the message is gone, or the receipt handle has expired")
	}
	m.visibleAt = now.Add(length)
	return nil
}
