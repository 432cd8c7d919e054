package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"ackscope/runs"
)

// headcount is how many consumers one reader has, as a plan's steps go by.
type headcount struct {
	lastStarted int // by its latest start step, other than one that only brought back crashed consumers
	present     int
	crashed     int // since its latest start or stop step
	made        int // present or away
}

// roster follows the consumers through a plan's steps.
type roster struct {
	readers  []string
	counts   map[string]*headcount // by reader
	readerOf map[string]string     // by consumer
	// surelyAway has the consumers that are away whichever one a crash step with no name may have taken.
	surelyAway map[string]bool
}

// decideConsumers decides how many consumers each start step brings, and from which reader each crash step takes one.
func (p *Plan) decideConsumers() error {
	r := roster{
		readers:    readersOf(p.Steps),
		counts:     map[string]*headcount{},
		readerOf:   map[string]string{},
		surelyAway: map[string]bool{},
	}
	for _, name := range r.readers {
		r.counts[name] = new(headcount)
	}
	for i := range p.Steps {
		st := &p.Steps[i]
		var err error
		switch {
		case st.Do == Start:
			err = r.start(st, p.Settings.Consumers)
		case st.Do == Stop && st.Consumer == "":
			r.stop(st.Reader)
		case p.Stepped && st.Consumer != "":
			// Only the run can tell who is there: a reader that the broker refuses changes the later names.
		case st.Do == Stop || st.Do == Crash:
			err = r.takeOne(st)
		}
		if err != nil {
			return p.Scenario.invalid(st.Line, "%w", err)
		}
	}
	readers := len(r.readers)
	if p.Setup.Solo {
		readers = len(r.readerOf)
	}
	if err := p.CheckReaders(readers); err != nil {
		return p.Scenario.invalid(0, "%w", err)
	}
	return nil
}

// mostReads limits messages times readers, with which a run's memory and its file grow.
const mostReads = 3_000_000

// CheckReaders refuses so many readers, each of which gets every message, that the run would be too large.
func (p Plan) CheckReaders(readers int) error {
	if messages := p.MostMessages(); messages*readers > mostReads {
		return fmt.Errorf("%d readers would each get all %d messages, and messages times readers may be at most %d; "+
			"set messages=%d or fewer, or have fewer consumers and readers", readers, messages, mostReads, mostReads/readers)
	}
	return nil
}

// start brings as many consumers as the step says. Without a number it brings back those that have crashed, else as
// many as the reader's last start brought, else as the knob consumers says. Those that are away come back first.
func (r roster) start(st *Step, knob int) error {
	reader := st.StartedReader()
	count := r.counts[reader]
	if st.Consumers == 0 && count.crashed > 0 {
		st.Consumers = count.crashed
	} else {
		st.Consumers = cmp.Or(st.Consumers, count.lastStarted, knob)
		count.lastStarted = st.Consumers
	}
	count.crashed = 0
	count.present += st.Consumers
	for count.made < count.present {
		count.made++
		r.readerOf[ConsumerName(len(r.readerOf)+1)] = reader
	}
	maps.DeleteFunc(r.surelyAway, func(consumer string, _ bool) bool { return r.readerOf[consumer] == reader })

	if total := len(r.readerOf); total > runs.MaxConsumers {
		return fmt.Errorf("the steps start %d consumers by now, and a run may have at most %d", total, runs.MaxConsumers)
	}
	return nil
}

// stop takes away the consumers of one reader or, with no name, of all.
func (r roster) stop(reader string) {
	for name, count := range r.counts {
		if reader == "" || reader == name {
			count.present = 0
			count.crashed = 0
		}
	}
}

// takeOne takes away one consumer, for a crash or a stop.
// A step that names neither it nor a reader means the first reader that has one.
func (r roster) takeOne(st *Step) error {
	if st.Consumer != "" {
		reader, exists := r.readerOf[st.Consumer]
		switch {
		case !exists:
			return fmt.Errorf("there is no consumer %s to %s; the last that has started by then is %s",
				st.Consumer, st.Do, ConsumerName(len(r.readerOf)))
		case st.Reader != "" && st.Reader != reader:
			return fmt.Errorf("%s belongs to the reader %s, and not to %s; leave reader out", st.Consumer, reader, st.Reader)
		case r.surelyAway[st.Consumer]:
			return fmt.Errorf("%s has crashed or left already; a start step brings it back", st.Consumer)
		}
		st.Reader = reader
		r.surelyAway[st.Consumer] = true
	}
	for _, name := range r.readers {
		count := r.counts[name]
		if count.present > 0 && (st.Reader == "" || st.Reader == name) {
			st.Reader = name
			count.present--
			count.crashed++
			return nil
		}
	}
	return errors.New("the consumers are away by then, so none can crash; a start step brings them back")
}
