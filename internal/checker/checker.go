// Package checker holds a run of ackscope to invariants, for the tests' campaign. It reads the run file
// with types of its own and imports nothing of ackscope, so that a mistake in the tally cannot hide itself.
package checker

import (
	"encoding/json"
	"fmt"
	"time"
)

// run is the part of a run file that the invariants need.
type run struct {
	Started time.Time
	Setup   string
	Knobs   map[string]json.RawMessage
	Ended   string
	Error   string
	Result  result
	Events  []event
}

type result struct {
	Fates     map[string]int
	Unhandled map[string][]int
	Failing   *struct {
		Message, Attempts int
		Fate              string
	}
	ByReader []struct {
		Reader string
		Fates  map[string]int
	} `json:"by_reader"`
	Discrepancy  string
	Replayed     *int
	RewindMissed bool `json:"rewind_missed"`
}

type event struct {
	Micros                                         int64 `json:"t_us"`
	Kind, Reader, Consumer, Name, Verb, Fate, Text string
	Message                                        *int
	Partition, Offset, Count, Value                int
	Plan                                           *plan
}

type plan struct {
	Messages        int
	Rewinds, Prunes bool
}

// Circumstances are what the test did to a run.
type Circumstances struct {
	// LinkFault is true if a connection was disturbed in any way.
	LinkFault bool
	// DeadSince is when a connection that the run could not do without died for good. It is zero if none did.
	DeadSince time.Time
}

// Check lists the invariants that a run file breaks.
func Check(file []byte, c Circumstances) []string {
	var r run
	if err := json.Unmarshal(file, &r); err != nil {
		return []string{"the run file is not whole: " + err.Error()}
	}
	j := readJournal(r.Events)
	var broken violations
	checkEnding(&broken, r, j, c)
	checkRewind(&broken, r, j)
	checkFailing(&broken, r, j)
	for _, reader := range j.readers {
		fates := r.fatesOf(reader.name)
		checkFates(&broken, r, j, reader, fates)
		if r.Ended != "error" {
			checkCounts(&broken, r, j, reader, fates)
			checkLosses(&broken, r, j, reader, c)
		}
	}
	return broken
}

// GateExit is the exit code that a run earns from a gate which expects no dropped message, and a finished rewind if it has one.
func GateExit(file []byte) int {
	var r run
	_ = json.Unmarshal(file, &r) // Check tells of a file that is not whole
	unknown := r.Result.Fates["unknown"]
	for _, reader := range r.Result.ByReader {
		unknown += reader.Fates["unknown"]
	}
	switch {
	case r.Ended == "error", unknown > 0, r.Result.Discrepancy != "", readJournal(r.Events).plan.Rewinds && r.Ended != "settled":
		return 3
	case r.Result.Fates["dropped"] > 0:
		return 1
	}
	return 0
}

type violations []string

func (v *violations) addf(format string, args ...any) { *v = append(*v, fmt.Sprintf(format, args...)) }

func (r run) fatesOf(reader string) map[string]int {
	for _, of := range r.Result.ByReader {
		if of.Reader == reader {
			return of.Fates
		}
	}
	return r.Result.Fates
}

// knob gives a value as text, or nothing if the setup has no such knob.
func (r run) knob(name string) string {
	var text string
	if json.Unmarshal(r.Knobs[name], &text) != nil {
		return string(r.Knobs[name])
	}
	return text
}
