package report

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"ackscope/runs"
)

// Difference is one thing in which two runs differ. A side that does not have it is empty.
type Difference struct {
	Name string `json:"name"`
	A    string `json:"a"`
	B    string `json:"b"`
}

// Differences are what sets two runs apart, without the noise of times and loop counts.
type Differences struct {
	// Given are the experiment, the setup, the broker and the knobs.
	Given   []Difference `json:"given"`
	Outcome []Difference `json:"outcome"`
}

type differences []Difference

func (d *differences) add(name, a, b string) {
	if a != b {
		*d = append(*d, Difference{name, a, b})
	}
}

// Diff compares two runs.
func Diff(a, b runs.Run) Differences {
	return Differences{Given: DiffGiven(a.Header, b.Header), Outcome: diffOutcomes(a, b)}
}

// DiffGiven compares what two runs were given. Of knobs it takes those that both have:
// the others come with the setup, or with the release that made the run.
func DiffGiven(a, b runs.Header) []Difference {
	d := differences{}
	d.add("experiment", cmp.Or(a.File, a.Experiment), cmp.Or(b.File, b.Experiment))
	d.add("setup", a.Setup, b.Setup)
	d.add("broker", a.Broker.String(), b.Broker.String())
	for _, name := range slices.Sorted(maps.Keys(a.Knobs)) {
		if other, has := b.Knobs[name]; has {
			d.add(name, string(a.Knobs[name]), string(other))
		}
	}
	return d
}

func diffOutcomes(a, b runs.Run) []Difference {
	d, ra, rb := differences{}, a.Result, b.Result
	if onlyLooksOn(a) && onlyLooksOn(b) {
		return diffSightings(a, b)
	}
	d.add("check.verdict", verdict(ra), verdict(rb))
	d.add("ended", string(a.Ended), string(b.Ended))
	either := map[runs.Fate]int{}
	maps.Copy(either, ra.Fates)
	maps.Copy(either, rb.Fates)
	for _, fate := range slices.SortedFunc(maps.Keys(either), runs.CompareFates) {
		d.add("fates."+string(fate), strconv.Itoa(ra.Fates[fate]), strconv.Itoa(rb.Fates[fate]))
	}
	d.add("in_order", strconv.FormatBool(ra.InOrder), strconv.FormatBool(rb.InOrder))
	d.add("replayed", optional(ra.Replayed), optional(rb.Replayed))
	d.add("failing.attempts", finiteAttempts(ra.Failing), finiteAttempts(rb.Failing))
	return d
}

func onlyLooksOn(run runs.Run) bool { return run.Kind == runs.Tap || run.Kind == runs.Watch }

// diffSightings counts nothing, since a tap or a watch sees whatever traffic there is.
func diffSightings(a, b runs.Run) []Difference {
	d := differences{}
	if a.Ended == runs.Errored || b.Ended == runs.Errored {
		d.add("ended", string(a.Ended), string(b.Ended))
	}
	d.add("answers", verbs(a.Result), verbs(b.Result))
	d.add("warnings", warningNames(a.Result), warningNames(b.Result))
	return d
}

func verdict(r runs.Result) string {
	if r.Check == nil {
		return ""
	}
	return r.Check.Verdict
}

func verbs(r runs.Result) string { return strings.Join(slices.Sorted(maps.Keys(r.Answers)), "; ") }

func warningNames(r runs.Result) string {
	names := mapped(runs.InForce(r.Warnings), func(w runs.Warning) string { return w.Name })
	slices.Sort(names)
	return strings.Join(names, "; ")
}

func optional(n runs.OptInt) string {
	if !n.Set {
		return ""
	}
	return strconv.Itoa(n.N)
}

// finiteAttempts leaves out the count of a loop, which follows the machine's speed.
func finiteAttempts(f *runs.Failing) string {
	switch {
	case f == nil:
		return ""
	case f.Fate == runs.Looping || f.Fate == runs.Blocking:
		return "endless"
	}
	return strconv.Itoa(f.Attempts)
}
