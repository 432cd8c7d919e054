package runs

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// format is the version of the run file that this release writes, and the newest that it reads.
const format = 1

// Ending says why a run is over.
type Ending string

// The ways in which a run ends.
const (
	Settled   Ending = "settled"
	Budget    Ending = "budget"
	Cancelled Ending = "cancelled"
	Errored   Ending = "error"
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

// Run is a whole run, as its file holds it.
type Run struct {
	Header
	Ended  Ending `json:"ended"`
	Error  string `json:"error,omitempty"`
	Result Result `json:"result"`
	// Expectations are those of the scenario, unless the run broke off.
	Expectations []Expectation `json:"expectations,omitempty"`
	Events       []Event       `json:"events,omitempty"`
}

// Expectation is something that a scenario asks of the result, and how it turned out.
type Expectation struct {
	Path string `json:"path"`
	Want string `json:"want"`
	Got  string `json:"got"`
	Held bool   `json:"held"`
	// Undecided says why the run cannot tell whether it holds. Held is then false.
	Undecided string `json:"undecided,omitempty"`
}

// Unmet lists the expectations that did not hold, the undecided ones included.
func (r *Run) Unmet() []Expectation {
	return slices.DeleteFunc(slices.Clone(r.Expectations), func(e Expectation) bool { return e.Held })
}

// Header is what is known about a run when it starts.
type Header struct {
	Format     int       `json:"format"`
	Kind       string    `json:"kind"`
	ID         string    `json:"id"`
	Started    time.Time `json:"started"`
	Experiment string    `json:"experiment"`
	// File and Title are set where the experiment is a user's scenario file. File has no folder.
	File  string `json:"file,omitempty"`
	Title string `json:"title,omitempty"`
	Setup string `json:"setup"`
	Knobs Knobs  `json:"knobs"`
	// LeftOut holds the scenario's knobs that the setup does not have.
	LeftOut Knobs  `json:"left_out,omitempty"`
	Broker  Broker `json:"broker"`
}

// NewHeader describes an experiment that starts now, under a fresh id.
func NewHeader(experiment, setup string, knobs Knobs, broker Broker) Header {
	return Header{
		Format: format, Kind: Experiment, ID: strings.ToLower(rand.Text()[:10]),
		Started:    time.Now().UTC().Truncate(time.Millisecond),
		Experiment: experiment, Setup: setup, Knobs: knobs, Broker: broker,
	}
}

// IsObserved is true where the consumers are the user's own.
func (h Header) IsObserved() bool { return h.Kind == Tap || h.Kind == Watch || h.Kind == Check }

// Since returns the run's events from index n on.
func (r *Run) Since(n int) []Event { return r.Events[n:] }

// Elapsed is the time of the run's last event.
func (r *Run) Elapsed() time.Duration { return itemAt(r.Events, len(r.Events)-1).At() }

// Broker identifies the broker that a run met.
type Broker struct {
	Product string `json:"product"`
	Version string `json:"version"`
	Source  Origin `json:"source"`
}

// String gives the label that goes with every result, such as "Kafka 4.3 (lab)".
func (b Broker) String() string {
	if b.Source == StandIn {
		return fmt.Sprintf("stand-in for %s %s", b.Product, b.Version)
	}
	return fmt.Sprintf("%s (%s)", strings.TrimSpace(b.Product+" "+b.Version), b.Source)
}

// Knobs holds settings by name.
type Knobs map[string]KnobValue

// KnobValue is a setting as a user would type it. In JSON, whole numbers, true
// and false appear bare, and everything else as a string.
type KnobValue string

// MarshalJSON writes the value in its natural JSON type.
func (v KnobValue) MarshalJSON() ([]byte, error) {
	text := string(v)
	if n, err := strconv.Atoi(text); err == nil && strconv.Itoa(n) == text || text == "true" || text == "false" {
		return []byte(text), nil
	}
	return json.Marshal(text)
}

// UnmarshalJSON reads a string, or takes any other value as it is written.
func (v *KnobValue) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(v))
	}
	*v = KnobValue(data)
	return nil
}
