package lessons

import (
	"maps"
	"slices"

	"golang.org/x/mod/semver"

	"ackscope/probes"
	"ackscope/runs"
)

// sizeAndPace are the knobs with which a lesson makes a run small and slow enough to watch.
var sizeAndPace = []string{"messages", probes.KnobFailOn, probes.KnobWork, probes.KnobBudget, "retry-delay"}

// RealTwin finds the recording that a run on a stand-in imitates: the same experiment on the
// same release, at another size or pace at most. It is nil if there is none.
func RealTwin(run runs.Run, recordings []runs.Entry) *runs.Entry {
	release := func(b runs.Broker) string { return semver.MajorMinor("v" + b.Version) }
	essence := func(knobs runs.Knobs) runs.Knobs {
		knobs = maps.Clone(knobs)
		maps.DeleteFunc(knobs, func(name string, _ runs.KnobValue) bool { return slices.Contains(sizeAndPace, name) })
		return knobs
	}
	for _, entry := range recordings {
		twin := entry.Run
		if run.Broker.Source == runs.StandIn && run.File == "" && twin.Experiment == run.Experiment && twin.Setup == run.Setup &&
			release(twin.Broker) == release(run.Broker) && maps.Equal(essence(twin.Knobs), essence(run.Knobs)) {
			return &entry
		}
	}
	return nil
}
