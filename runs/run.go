package runs

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"
)

// format is the version of the run file that this release writes, and the newest that it reads.
const format = 1

// The kinds of run, in Header.Kind.
const (
	Experiment = "experiment" // ackscope's own consumers and messages
	Sandbox    = "sandbox"    // the same, with steps that the user gave one by one
	Tap        = "tap"        // the user's consumers, seen through a proxy
	Watch      = "watch"      // the user's consumers, seen by polling the broker
	Check      = "check"      // the user's consumer, given test messages and then judged
)

// Ending says why a run is over.
type Ending string

// The ways in which a run ends.
const (
	Settled   Ending = "settled"   // nothing more was going to happen
	Budget    Ending = "budget"    // it reached its time limit, or another limit
	Cancelled Ending = "cancelled" // the user stopped it
	Errored   Ending = "error"     // something went wrong, such as a lost connection
)

// Origin says where a broker came from.
type Origin string

// The origins of a broker.
const (
	Embedded Origin = "embedded" // the real server, in this process
	StandIn  Origin = "stand-in" // a model in this process: good for teaching, never evidence about a broker
	Lab      Origin = "lab"      // started by `ackscope lab up`
	Remote   Origin = "remote"   // the user's own
)

// Run is a whole run, as its file holds it. A *Run is a Source, so it can be played back.
type Run struct {
	Header
	Ended Ending `json:"ended"`
	// Error says what went wrong, if Ended is Errored.
	Error  string `json:"error,omitempty"`
	Result Result `json:"result"`
	// Expectations are those of the scenario. A run that ended in an error has none.
	Expectations []Expectation `json:"expectations,omitempty"`
	// Events is nil in a run from LoadPacked, whose events are packed. EventList gives them in either case.
	Events []Event `json:"events,omitempty"`

	packed EventList
}

// EventList gives the run's events, and unpacks none.
func (r *Run) EventList() EventList {
	if r.Events != nil {
		return EventList{plain: r.Events}
	}
	return r.packed
}

// With returns the run with those events, as they are. An empty list leaves it with none.
func (r Run) With(events EventList) Run {
	r.Events = nil
	r.packed = events
	return r
}

// Unpacked returns the run with its events in Events.
func (r Run) Unpacked() Run {
	r.Events = r.EventList().Unpack()
	r.packed = EventList{}
	return r
}

// Since returns the run's events from index n on.
func (r *Run) Since(n int) []Event { return r.EventList().since(n) }

// Elapsed returns the time of the run's last event.
func (r *Run) Elapsed() time.Duration {
	events := r.EventList()
	return events.At(events.Len() - 1).At()
}

// Unmet lists the expectations that did not hold, the undecided ones included.
func (r *Run) Unmet() []Expectation {
	return slices.DeleteFunc(slices.Clone(r.Expectations), func(e Expectation) bool { return e.Held })
}

// Expectation is something that a scenario asks of the result, and how it turned out.
type Expectation struct {
	// Path names a field of the result, such as "failing.attempts".
	Path string `json:"path"`
	// Want is the value or comparison that was asked for, such as "<= 6". Got is the value found.
	Want string `json:"want"`
	Got  string `json:"got"`
	Held bool   `json:"held"`
	// Undecided says why the run cannot tell whether it holds. Held is then false.
	Undecided string `json:"undecided,omitempty"`
}

// Header is what is known about a run when it starts.
type Header struct {
	// Format is the version of the run file.
	Format int `json:"format"`
	// Kind is Experiment, Sandbox, Tap, Watch or Check.
	Kind       string    `json:"kind"`
	ID         string    `json:"id"`
	Started    time.Time `json:"started"`
	Experiment string    `json:"experiment"`
	// File and Title are set if the experiment is a user's scenario file. File has no folder.
	File  string `json:"file,omitempty"`
	Title string `json:"title,omitempty"`
	// Setup names one way of consuming from one product, such as "kafka-group".
	Setup string `json:"setup"`
	// Knobs holds every setting that was in effect, defaults included.
	Knobs Knobs `json:"knobs"`
	// LeftOut holds the scenario's knobs that the setup does not have.
	LeftOut Knobs  `json:"left_out,omitempty"`
	Broker  Broker `json:"broker"`
}

// NewHeader describes an experiment that starts at the present time, under a fresh random id.
func NewHeader(experiment, setup string, knobs Knobs, broker Broker) Header {
	return Header{
		Format:     format,
		Kind:       Experiment,
		ID:         strings.ToLower(rand.Text()[:10]),
		Started:    time.Now().UTC().Truncate(time.Millisecond),
		Experiment: experiment,
		Setup:      setup,
		Knobs:      knobs,
		Broker:     broker,
	}
}

// IsObserved reports whether the consumers are the user's own.
func (h Header) IsObserved() bool { return h.Kind == Tap || h.Kind == Watch || h.Kind == Check }

// Broker identifies the broker that a run used.
type Broker struct {
	// Product names what answered, which may be an imitation of the setup's product, such as ElasticMQ.
	Product string `json:"product"`
	// Version is empty for a service that has none, such as SQS.
	Version string `json:"version"`
	Source  Origin `json:"source"`
}

// String returns the label that goes with every result, such as "Kafka 4.3 (lab)".
func (b Broker) String() string {
	name := strings.TrimSpace(b.Product + " " + b.Version)
	if b.Source == StandIn {
		return "stand-in for " + name
	}
	return fmt.Sprintf("%s (%s)", name, b.Source)
}
