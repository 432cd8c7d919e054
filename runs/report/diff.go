package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ackscope/runs"
)

// Difference is one thing in which two runs differ, with its value in each. A run that lacks it has "".
type Difference struct {
	Name string `json:"name"`
	A    string `json:"a"`
	B    string `json:"b"`
}

// Differences are what sets two runs apart, without the noise of times and loop counts.
type Differences struct {
	// Given are the differences in the input: the experiment, the setup, the broker and the knobs.
	Given []Difference `json:"given"`
	// Outcome are the differences in what happened.
	Outcome []Difference `json:"outcome"`
}

// diffList collects differences. Start with an empty one and not with nil, so that JSON has a list.
type diffList []Difference

// compare adds a difference, unless the two values are the same.
func (d *diffList) compare(name, a, b string) {
	if a != b {
		*d = append(*d, Difference{Name: name, A: a, B: b})
	}
}

// Diff compares two runs. It compares what each reader handled only if both have their events.
func Diff(a, b runs.Run) Differences {
	given := DiffGiven(a.Header, b.Header)
	if isTapOrWatch(a) && isTapOrWatch(b) {
		return Differences{Given: given, Outcome: diffTraffic(a, b)}
	}
	return Differences{Given: given, Outcome: diffOutcomes(a, b)}
}

// DiffGiven compares the input of two runs. It compares only the knobs that both have: the others come
// with the setup, or with the release that made the run.
func DiffGiven(a, b runs.Header) []Difference {
	diffs := diffList{}
	diffs.compare("experiment", cmp.Or(a.File, a.Experiment), cmp.Or(b.File, b.Experiment))
	diffs.compare("setup", a.Setup, b.Setup)
	diffs.compare("broker", a.Broker.String(), b.Broker.String())
	for _, name := range sortedKeys(a.Knobs) {
		if valueInB, ok := b.Knobs[name]; ok {
			diffs.compare(name, string(a.Knobs[name]), string(valueInB))
		}
	}
	return diffs
}

// diffOutcomes compares two runs of which at least one published its own messages.
func diffOutcomes(a, b runs.Run) []Difference {
	diffs := diffList{}
	diffs.compare("check.verdict", checkVerdict(a.Result), checkVerdict(b.Result))
	// An older check has no finding, which is no difference.
	if inA, inB := checkFinding(a.Result), checkFinding(b.Result); inA != "" && inB != "" {
		diffs.compare("check.finding", inA, inB)
	}
	diffs.compare("ended", string(a.Ended), string(b.Ended))

	inEither := map[runs.Fate]int{}
	maps.Copy(inEither, a.Result.Fates)
	maps.Copy(inEither, b.Result.Fates)
	for _, fate := range slices.SortedFunc(maps.Keys(inEither), runs.CompareFates) {
		diffs.compare("fates."+string(fate), strconv.Itoa(a.Result.Fates[fate]), strconv.Itoa(b.Result.Fates[fate]))
	}

	diffs = append(diffs, diffReaders(a, b)...)
	diffs.compare("duplicates", noneOrSome(a.Result.Duplicates), noneOrSome(b.Result.Duplicates))
	diffs.compare("in_order", strconv.FormatBool(a.Result.InOrder), strconv.FormatBool(b.Result.InOrder))
	diffs.compare("replayed", formatOptional(a.Result.Replayed), formatOptional(b.Result.Replayed))
	diffs.compare("failing.attempts", finiteAttempts(a.Result.Failing), finiteAttempts(b.Result.Failing))
	return diffs
}

func isTapOrWatch(run runs.Run) bool { return run.Kind == runs.Tap || run.Kind == runs.Watch }

// diffTraffic compares two taps or watches. They see whatever traffic there is, for as long as the user
// likes, so it compares no counts, and their endings only if one was an error.
func diffTraffic(a, b runs.Run) []Difference {
	diffs := diffList{}
	if a.Ended == runs.Errored || b.Ended == runs.Errored {
		diffs.compare("ended", string(a.Ended), string(b.Ended))
	}
	diffs.compare("answers", verbsUsed(a.Result), verbsUsed(b.Result))
	diffs.compare("warnings", warningNames(a.Result), warningNames(b.Result))
	return diffs
}

// checkVerdict is empty for a run that is no check, or a check that did not get to its end.
func checkVerdict(result runs.Result) string {
	if result.Check == nil {
		return ""
	}
	return result.Check.Verdict
}

func checkFinding(result runs.Result) string {
	if result.Check == nil {
		return ""
	}
	return result.Check.Finding
}

func verbsUsed(result runs.Result) string { return strings.Join(sortedKeys(result.Answers), "; ") }

// warningNames lists the warnings that are in force.
func warningNames(result runs.Result) string {
	names := formatEach(runs.InForce(result.Warnings), func(w runs.Warning) string { return w.Name })
	slices.Sort(names)
	return strings.Join(names, "; ")
}

// noneOrSome is for a count that depends on timing.
func noneOrSome(count int) string {
	if count == 0 {
		return ""
	}
	return "some"
}

func formatOptional(n runs.OptInt) string {
	if !n.Set {
		return ""
	}
	return strconv.Itoa(n.N)
}

// finiteAttempts writes the failing message's attempts, but not the count of a loop, which follows the
// machine's speed.
func finiteAttempts(failing *runs.Failing) string {
	switch {
	case failing == nil:
		return ""
	case isEndless(failing.Fate):
		return "endless"
	}
	return strconv.Itoa(failing.Attempts)
}
