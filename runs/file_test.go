package runs

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// The samples in testdata are real runs, of each format and kind that a release has written. They never change.
const (
	sampleRun     = "testdata/format-1.json"
	samplePartial = "testdata/format-1.jsonl"
)

// savedSamples lists the samples that have a stored result, which a partial file does not.
func savedSamples(tb testing.TB) []string {
	tb.Helper()
	paths, err := filepath.Glob("testdata/format-*.json")
	if err != nil || len(paths) < format {
		tb.Fatalf("found the samples %v (%v); each format needs one", paths, err)
	}
	return paths
}

func readFile(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func load(t *testing.T, path string) Run {
	t.Helper()
	run, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func marshal(t *testing.T, result Result) json.RawMessage {
	t.Helper()
	data, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// containsJSON reports whether whole has every field of part, at any depth, with the same value.
func containsJSON(whole, part json.RawMessage) bool {
	var wholeFields, partFields map[string]json.RawMessage
	if json.Unmarshal(whole, &wholeFields) != nil || json.Unmarshal(part, &partFields) != nil {
		return bytes.Equal(whole, part) // they are not both objects
	}
	for name, value := range partFields {
		if !containsJSON(wholeFields[name], value) {
			return false
		}
	}
	return true
}

func TestEveryFormatOpensAndItsResultFollowsFromItsEvents(t *testing.T) {
	for _, path := range savedSamples(t) {
		run := load(t, path)
		stored := marshal(t, run.Result)
		folded := marshal(t, Fold(run.Events).Result())
		// A later release may add fields, but must give every stored one again.
		if !containsJSON(folded, stored) || run.Result.Handled == 0 {
			t.Errorf("%s stores\n%s\nbut its events give\n%s", path, stored, folded)
		}
	}
}

// The sample was killed with #3 nacked, #6 in the handler, and #7 to #10 still to come.
func TestAPartialFileOpensAsARunThatEndedInAnError(t *testing.T) {
	run := load(t, samplePartial)
	if run.Experiment != "order" || run.Ended != Errored || run.Error != killedError {
		t.Errorf("%s ended as %s: %s", run.Experiment, run.Ended, run.Error)
	}
	if want := []int{1, 2, 4, 5}; !slices.Equal(run.Result.Order, want) {
		t.Errorf("it handled %v, want %v", run.Result.Order, want)
	}
	if want := (map[Fate]int{Handled: 4, Unknown: 6}); !maps.Equal(run.Result.Fates, want) {
		t.Errorf("fates %v, want %v", run.Result.Fates, want)
	}
}

func TestAPartialFileOpensUpToItsLastWholeLine(t *testing.T) {
	whole := load(t, samplePartial)
	data := readFile(t, samplePartial)
	cut, err := decodeBytes(data[:len(data)-10])
	if err != nil {
		t.Fatal(err)
	}
	if len(cut.Events) != len(whole.Events)-1 || cut.Ended != Errored || cut.Result.Fates[Unknown] == 0 {
		t.Errorf("%d of %d events end as %s with %v", len(cut.Events), len(whole.Events), cut.Ended, cut.Result.Fates)
	}
}

// FuzzRunFile checks that any file that decode accepts can be folded without a panic, into a result that
// gives each message exactly one fate.
func FuzzRunFile(f *testing.F) {
	for i, seed := range fuzzSeeds(f) {
		// A seed that decode refuses would pass without reaching the assertion.
		if _, err := decodeBytes(seed); err != nil {
			f.Fatalf("seed %d is not a valid run file: %v", i, err)
		}
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := decodeBytes(data)
		if err != nil {
			return
		}
		tally := Fold(run.Events)
		result := tally.Result()
		fates := 0
		for _, count := range result.Fates {
			fates += count
		}

		messages := tally.Plan.Messages
		if tally.Plan.Observed && tally.Plan.Open {
			// A tap or a watch also has messages with no number.
			unnumbered := tally.passes[0].unnumberedHandles
			if unnumbered < 0 {
				return // the file's own counts are nonsense, so no total is the right one
			}
			messages = max(messages+unnumbered, result.Gauges[GaugeMessages])
		}
		if fates != messages {
			t.Errorf("%d fates for %d messages", fates, messages)
		}
	})
}

// fuzzSeeds returns small run files of each shape: an experiment, a tap, a check and a partial file.
func fuzzSeeds(f *testing.F) [][]byte {
	f.Helper()
	experiment := newRunBuilder(3, Rules{Offsets: true})
	experiment.handle("c1", 0)
	experiment.failTimes(2)

	tapPlan := Plan{Partitions: 1, Observed: true, Open: true}
	damagedPlan := tapPlan
	damagedPlan.FirstMessage = 1 // so that the tap's message 0 is out of range
	return [][]byte{
		encodeAsRun(f, experiment.end(Budget, false)),
		encodeAsRun(f, tapEvents(tapPlan)),
		encodeAsRun(f, tapEvents(damagedPlan)),
		readFile(f, "testdata/format-1-check.json"),
		readFile(f, samplePartial),
	}
}

// tapEvents returns a tap that saw nine messages: one that failed and has the number 0, five that were
// acknowledged and only counted, and three more.
func tapEvents(plan Plan) []Event {
	return []Event{
		{Kind: KindPlan, Plan: &plan},
		{Kind: KindReader, Reader: "main", Rules: &Rules{}},
		{Kind: KindJoin, Reader: "main", Consumer: "c1"},
		{Kind: KindSeen, Message: Int(0), Name: "id a"},
		{Kind: KindRepeat, Consumer: "c1", Message: Int(0), Attempt: 60, Count: 60, Verb: "nack"},
		{Kind: KindTotals, Consumer: "c1", Count: 5, Verb: "ack"},
		{Kind: KindGauge, Name: GaugeMessages, Value: Int(9)},
		{Kind: KindEnd, Ended: Budget},
	}
}

// encodeAsRun returns the file of a run that has these events. It stores no more of a result than decode
// demands, so that a fuzzer spends its changes on the events.
func encodeAsRun(tb testing.TB, events []Event) []byte {
	tb.Helper()
	run := Run{
		Header: Header{Format: format, ID: "seed", Knobs: Knobs{"limit": "5"}},
		Ended:  Budget,
		Result: Result{Fates: map[Fate]int{}},
		Events: events,
	}
	var file bytes.Buffer
	if err := encode(&file, run); err != nil {
		tb.Fatal(err)
	}
	return file.Bytes()
}

func decodeBytes(data []byte) (Run, error) {
	run, err := decode(bytes.NewReader(data), true)
	return run.Unpacked(), err
}

func TestANewerFormatIsNamedWhateverItsEventsAre(t *testing.T) {
	for _, events := range []string{`{"a": [[1], {}]}`, `"packed"`, `[1, {"t_us": "soon"}]`, `null`} {
		_, err := decodeBytes([]byte(`{"events": ` + events + `, "format": 2}`))
		if err == nil || !strings.Contains(err.Error(), "written in format 2") {
			t.Errorf("%s gives %v", events, err)
		}
		if _, err := decodeBytes([]byte(`{"events": ` + events + `, "format": 1}`)); !errors.Is(err, errNotARunFile) {
			t.Errorf("%s in format 1 gives %v", events, err)
		}
	}
}
