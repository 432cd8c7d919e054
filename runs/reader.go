package runs

import "slices"

// Reader is what one independent position in the data has seen in one pass.
type Reader struct {
	Name      string
	Rules     Rules
	Positions map[int]int // the next offset, by partition
	Troubled  []int       // the messages that have failed, in order of first failure

	first       int
	progress    []Progress // by message index
	resolved    int
	inHand      int
	latest      int // the message that was delivered last
	streak      int // how often in a row it was
	latestByKey map[string]int
	evidence    map[int]string // for each verdict, by message
	counters    map[int]Counters
	audit       *audit // nil unless the broker was asked after the last delivery
}

// Progress is how far one reader has got with one message.
type Progress struct {
	Attempts int
	Failures int
	InHand   bool

	acks    int
	verdict Fate
}

type audit struct {
	drained  bool
	evidence string
}

func newReader(name string, rules Rules, plan Plan) *Reader {
	return &Reader{
		Name: name, Rules: rules, Positions: map[int]int{}, first: plan.FirstMessage,
		latestByKey: map[string]int{}, evidence: map[int]string{}, counters: map[int]Counters{},
	}
}

// Progress says how far the reader has got with a message.
func (r *Reader) Progress(message int) Progress { return itemAt(r.progress, message-r.first) }

// Counters returns what the broker sent with the latest redelivery of a message.
func (r *Reader) Counters(message int) Counters { return r.counters[message] }

// Resolved counts the messages that were handled or that the broker is done with.
func (r *Reader) Resolved() int { return r.resolved }

// Resolved reports whether the message was handled or the broker is done with it.
func (p Progress) Resolved() bool { return p.acks > 0 || p.verdict != "" }

func (r *Reader) apply(e Event) {
	message := e.Message.N
	r.update(message, func(p *Progress) {
		switch e.Kind {
		case KindDeliver:
			p.InHand = true
			r.countAttempts(p, e, 1)
		case KindRepeat:
			r.countAttempts(p, e, e.Count)
			r.countFailures(p, message, e.Count)
		case KindFail:
			p.InHand = false
			r.countFailures(p, message, 1)
		case KindAck:
			p.InHand = false
			p.acks++
		case KindUnconfirmed:
			p.acks--
		}
	})
}

func (r *Reader) judge(message int, fate Fate, evidence string) {
	r.evidence[message] = evidence
	r.update(message, func(p *Progress) { p.verdict = fate })
}

// update changes a message's progress and keeps the reader's totals in step.
func (r *Reader) update(message int, change func(*Progress)) {
	p := growTo(&r.progress, message-r.first)
	r.weigh(*p, -1)
	change(p)
	r.weigh(*p, +1)
}

func (r *Reader) weigh(p Progress, sign int) {
	if p.Resolved() {
		r.resolved += sign
	}
	if p.InHand {
		r.inHand += sign
	}
}

func (r *Reader) countAttempts(p *Progress, e Event, count int) {
	p.Attempts += count
	if p.Attempts > 1 {
		r.counters[e.Message.N] = e.Counters
	}
	if r.latest != e.Message.N {
		r.latest, r.streak = e.Message.N, 0
	}
	r.streak += count
	r.audit = nil
}

func (r *Reader) countFailures(p *Progress, message, count int) {
	if !slices.Contains(r.Troubled, message) {
		r.Troubled = append(r.Troubled, message)
	}
	p.Failures += count
}
