package cause

import (
	"maps"
	"strconv"
	"strings"
	"time"

	"golang.org/x/mod/semver"

	"ackscope/runs"
)

// history is all that a symptom or a rule may know about a run.
type history struct {
	setup  string
	broker runs.Broker
	knobs  runs.Knobs
	result runs.Result
	tally  *runs.Tally

	readers   []*reader
	trimmed   map[int]bool            // the messages that were removed, and whether by a trim step
	readAgain map[string]map[int]bool // the messages that each later pass delivered, by the pass's name

	// These follow the journal while it is read.
	lastPublished             int
	lastPublishAt, lastStepAt time.Duration
}

// newHistory reads a run's journal once, for what the tally does not keep.
func newHistory(run runs.Run, tally *runs.Tally) *history {
	h := &history{
		setup:     run.Setup,
		broker:    run.Broker,
		knobs:     maps.Clone(run.Knobs),
		result:    run.Result,
		tally:     tally,
		trimmed:   map[int]bool{},
		readAgain: map[string]map[int]bool{},
	}
	byName := map[string]*reader{}
	for _, state := range tally.FirstPass().Readers {
		byName[state.Name] = newReader(h, state)
		h.readers = append(h.readers, byName[state.Name])
	}

	readerOf := map[string]*reader{} // by consumer
	var step string
	var laterPass map[int]bool
	var firstPassEnd time.Duration
	for _, e := range run.EventList().All() {
		if laterPass == nil {
			h.followClock(e)
		}
		switch e.Kind {
		case runs.KindStep:
			step = e.Text
		case runs.KindRemoved:
			h.trimmed[e.Message.N] = step == runs.StepTrimming
		case runs.KindPass:
			laterPass = map[int]bool{}
			h.readAgain[e.Name] = laterPass
		case runs.KindKnob:
			if h.has(e.Name) {
				h.knobs[e.Name] = runs.KnobValue(e.Text)
			}
		case runs.KindRewound:
			if r := byName[e.Reader]; r != nil {
				r.order = r.order.restarted()
			}
		case runs.KindJoin:
			readerOf[e.Consumer] = byName[e.Reader]
		}
		if laterPass != nil {
			if e.Kind == runs.KindDeliver {
				laterPass[e.Message.N] = true
			}
			continue
		}
		if step != runs.StepAuditing || e.Kind == runs.KindStep {
			firstPassEnd = e.At() // the time that the audit takes is no wait
		}
		if r := readerOf[e.Consumer]; r != nil {
			r.apply(e)
		} else if r := byName[e.Reader]; r != nil && e.Kind == runs.KindVerdict {
			r.applyVerdict(e)
		}
	}
	for _, r := range h.readers {
		r.waits.noteEnd(r, firstPassEnd)
	}
	return h
}

// followClock notes when the scenario last did something that may have held the handlers.
func (h *history) followClock(e runs.Event) {
	switch e.Kind {
	case runs.KindPublish:
		h.lastPublished = max(h.lastPublished, e.Message.N)
		h.lastPublishAt = e.At()
	case runs.KindStep, runs.KindBegin:
		if e.Text != runs.StepAuditing {
			h.lastStepAt = e.At()
		}
	}
}

// has reports whether the run has a knob.
func (h *history) has(knob string) bool { return h.knobs[knob] != "" }

// isSet reports whether the run has a knob, with a value other than that which leaves its feature off.
func (h *history) isSet(knob string, off runs.KnobValue) bool {
	return h.has(knob) && h.knobs[knob] != off
}

// number is a knob's value, or 0 if that is a word such as none.
func (h *history) number(knob string) int {
	n, _ := strconv.Atoi(string(h.knobs[knob]))
	return n
}

// duration is a knob's value or the first of its list, or 0 if that is a word such as default.
func (h *history) duration(knob string) time.Duration {
	first, _, _ := strings.Cut(string(h.knobs[knob]), ",")
	length, _ := time.ParseDuration(first)
	return length
}

// isFrom reports whether the broker's release is that one or later.
func (h *history) isFrom(release string) bool {
	return semver.Compare(semver.MajorMinor("v"+h.broker.Version), "v"+release) >= 0
}

// messages calls visit with the number of each message that was published.
func (h *history) messages(visit func(number int)) {
	plan := h.tally.Plan
	for number := plan.FirstMessage; number < plan.FirstMessage+plan.Messages; number++ {
		if h.tally.Placement(number).Stored {
			visit(number)
		}
	}
}
