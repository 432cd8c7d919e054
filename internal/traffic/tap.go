package traffic

import (
	"fmt"
	"strings"
	"sync"

	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	// CrashesOfALoop is how often consumers must go away with one message unanswered, for that to be a crash loop.
	CrashesOfALoop = 3
	// mostAbandoned bounds the messages whose crashes are counted.
	mostAbandoned = 10_000
)

// tap passes traffic on to a witness, and warns of what looks the same in every protocol.
type tap struct {
	*witness.Witness

	mu        sync.Mutex
	crashes   map[string]int // by the key of a message that was abandoned, and not acknowledged since
	crashLoop string         // the key of the message that the warning of a crash loop names
}

// ToWitness returns the observer of a tap.
func ToWitness(w *witness.Witness) Observer { return &tap{Witness: w, crashes: map[string]int{}} }

func (t *tap) Connect() {}

func (t *tap) Risk(name, text string) { t.Warn(name, text) }

func (t *tap) Attach(s Subscription) Consumer {
	if s.Private && s.AutoAck {
		return privateConsumer{t.Witness}
	}
	consumer := &tappedConsumer{tap: t, pane: t.Join(s.Label())}
	if s.AutoAck {
		const text = "A consumer of %s sends no acks or commits, so the broker is done with each message once it has " +
			"sent it. One that fails, or that the consumer holds when it dies, is lost."
		consumer.warn = sync.OnceFunc(func() { t.Risk(runs.WarningAutoAck, fmt.Sprintf(text, s.Queue)) })
	}
	return consumer
}

// queueTap follows the consumers of one queue, for a check that has made that queue and so knows its risks.
type queueTap struct {
	*tap
	queue string
}

// OneQueueToWitness returns an observer that tells a witness of one queue's consumers, and of no risks.
func OneQueueToWitness(w *witness.Witness, queue string) Observer {
	return queueTap{tap: &tap{Witness: w}, queue: queue}
}

func (queueTap) Risk(string, string) {}

func (q queueTap) Attach(s Subscription) Consumer {
	if s.Queue != q.queue {
		return nil
	}
	return &tappedConsumer{tap: q.tap, pane: q.Join("")}
}

// tappedConsumer is a consumer with a pane.
type tappedConsumer struct {
	*tap
	pane *witness.Pane
	warn func() // raises a warning at the first delivery; nil if there is none to raise
}

func (c *tappedConsumer) Deliver(m Message) Delivery {
	if c.warn != nil {
		c.warn()
	}
	if len(m.Body) > 0 {
		if m.Particulars == nil {
			m.Particulars = &witness.Particulars{}
		}
		m.Particulars.Body = strings.ToValidUTF8(string(m.Body), "?")
	}
	return &tappedDelivery{
		tap:      c.tap,
		delivery: c.Witness.Deliver(c.pane, m.Arrival),
		key:      m.Key,
		name:     m.Name,
		again:    m.Again,
	}
}

func (c *tappedConsumer) Count(messages int, answer Answer) {
	c.Witness.Count(c.pane, messages, answer.forWitness(), answer.Outcome.ComesBack())
}

func (c *tappedConsumer) Detach(why string) { c.Leave(c.pane, why) }

type tappedDelivery struct {
	tap       *tap
	delivery  witness.Delivery
	key, name string
	again     bool
}

func (d *tappedDelivery) Answer(answer Answer) {
	d.tap.Answer(d.delivery, answer.forWitness())
	if answer.Fate != "" {
		d.tap.Judge(d.key, answer.Fate, "the consumer answered it with "+answer.Verb)
	}
	switch {
	case d.tap.crashes == nil: // it warns of no risks
	case answer.Outcome == Abandoned:
		d.tap.countCrash(d)
	case d.again && !answer.Outcome.ComesBack():
		d.tap.forgetCrashes(d.key)
	}
}

func (a Answer) forWitness() witness.Answer {
	return witness.Answer{Verb: a.Verb, Failed: !a.Outcome.IsAck()}
}

// countCrash warns of a crash loop. All that a consumer has prefetched go back with it, so the warning stays with
// the first message to reach the count, which is the one that the handler gets first.
func (t *tap) countCrash(d *tappedDelivery) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.crashes) >= mostAbandoned {
		clear(t.crashes)
	}
	t.crashes[d.key]++
	crashes := t.crashes[d.key]
	if crashes < CrashesOfALoop || (t.crashLoop != "" && t.crashLoop != d.key) {
		return
	}
	t.crashLoop = d.key
	const text = "Suspicion of a crash loop: a consumer has gone away at least %d times " +
		"without answering the message with %s, and gets it again each time. " +
		"If it takes several at once, the cause may lie just behind that one."
	t.Risk(runs.WarningCrashLoop, fmt.Sprintf(text, crashes, witness.Arrival{Key: d.key, Name: d.name}))
}

func (t *tap) forgetCrashes(key string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.crashes, key)
	if t.crashLoop == key {
		t.crashLoop = ""
		t.Risk(runs.WarningCrashLoop, "")
	}
}

// privateConsumer gets replies, heartbeats or control messages. They are no work, so they are only counted.
type privateConsumer struct{ witness *witness.Witness }

func (c privateConsumer) Deliver(Message) Delivery {
	c.witness.CountPrivate()
	return c
}

func (privateConsumer) Answer(Answer)     {}
func (privateConsumer) Count(int, Answer) {}
func (privateConsumer) Detach(string)     {}
