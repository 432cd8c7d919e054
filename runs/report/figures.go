package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"ackscope/runs"
)

// ConsumersLabel is the label of the Figure that lists each consumer's number of handlings.
const ConsumersLabel = "consumers"

// Figure is one labelled line of a result.
type Figure struct {
	Label, Value string
}

// figureList collects the figures of a run.
type figureList []Figure

// add appends a figure, unless its value is empty.
func (f *figureList) add(label, value string) {
	if value != "" {
		*f = append(*f, Figure{Label: label, Value: value})
	}
}

// Figures lists what a run found, and the evidence for it. It leaves out whatever the run has nothing
// to say about.
func Figures(run runs.Run) []Figure {
	result := run.Result
	var figures figureList
	figures.addExpectations(run)
	figures.addObserved(result)
	figures.add("ended", endingOfRun(run))
	if run.File != "" {
		figures.add("left out", Knobs(run.LeftOut))
	}
	figures.add("discrepancy", result.Discrepancy)
	figures.add("fates", asSeenBy(run, describeFates(result.Fates)))
	figures.add("stale keys", shortList(result.StaleKeys))
	figures.addHandlings(run)
	figures.addIncidents(result)
	figures.addRewind(result)
	figures.addFailures(run)
	figures.add("broker's view", Counters(result.Gauges))
	return figures
}

// addFailures adds a line for each of the first few messages that were set to fail, and the evidence for the worst.
func (f *figureList) addFailures(run runs.Run) {
	result := run.Result
	failures := failuresOf(result)
	if len(failures) == 0 {
		f.add("evidence", result.Evidence)
		return
	}
	for _, failing := range failures[:min(len(failures), maxNamed)] {
		f.add(fmt.Sprintf("message #%d", failing.Message), asSeenBy(run, describeFailing(&failing)))
	}
	if more := len(failures) - maxNamed; more > 0 {
		f.add("and", Number(more)+" more, under failures in the run file")
	}
	worst := worstFailure(result)
	if len(failures) > 1 {
		worst.Evidence = fmt.Sprintf("for #%d, %s", worst.Message, worst.Evidence)
	}
	f.add("evidence", worst.Evidence)
}

// addHandlings adds who handled what and in which order, and which messages nobody handled.
func (f *figureList) addHandlings(run runs.Run) {
	result := run.Result
	if result.Handles > 0 && !run.IsObserved() {
		span := fromMillis(result.SpanMillis)
		workDone := Times(result.Handles)
		if result.Handles > 1 {
			workDone += fmt.Sprintf(", with %s from the first to the last", span)
		}
		f.add("work done", workDone)
		f.add("order", describeOrder(result))
	}

	listsReaders := len(result.ByReader) <= maxNamed
	if listsReaders {
		for _, reader := range result.ByReader {
			f.add(reader.Reader, describeReader(reader))
		}
	}
	// If each reader has one consumer, the readers' lines have said it all.
	consumers := len(result.PerConsumer)
	coveredByReaders := listsReaders && consumers <= len(result.ByReader)
	if consumers > 1 && !coveredByReaders && run.Kind != runs.Watch {
		f.add(ConsumersLabel, shortList(formatEach(result.PerConsumer, Number)))
	}

	for _, fate := range runs.Fates() {
		if len(othersWithFate(result, fate)) > 0 {
			f.add(string(fate), "#"+Ranges(result.Unhandled[fate]))
		}
	}
	if hasSharedKeys(result) {
		f.add("keys", shortList(formatEach(result.ByKey, describeKey)))
	}
	if hasNotableIdleTime(result) {
		f.add("idle", Seconds(idleTime(result))+" in all, beside a busy consumer while messages waited")
	}
	if result.Duplicates > 0 {
		f.add("duplicates", Number(result.Duplicates))
	}
}

// addIncidents adds the policy that was in force, and then handovers, alerts and refused readers.
func (f *figureList) addIncidents(result runs.Result) {
	if result.Policy != nil {
		f.add("policy", Policy(*result.Policy))
	}
	f.add("handed over", describeHandovers(result.Handovers))
	f.add("alerts", strings.Join(result.Alerts, "; "))
	for _, refusal := range result.Refused {
		f.add("refused", refusal.Reader+": "+refusal.Reason)
	}
}

// addRewind adds how many messages could be read again, and whether the broker refused a rewind.
func (f *figureList) addRewind(result runs.Result) {
	if result.RereadBeforeReset.Set {
		text := Number(result.RereadBeforeReset.N) + " by the same reader"
		if result.Replayed.Set {
			text += ", " + Number(result.Replayed.N) + " after a rewind"
		} else {
			text += "; the rewound pass did not finish"
		}
		f.add("read again", text)
	}
	if result.ResetRefused != "" {
		f.add("rewind", "refused while consumers were attached; the broker said "+result.ResetRefused)
	}
}

// describeFates writes the counts from the best fate to the worst: "99 handled, 1 looping".
func describeFates(counts map[runs.Fate]int) string {
	var texts []string
	for _, fate := range slices.SortedFunc(maps.Keys(counts), runs.CompareFates) {
		texts = append(texts, Number(counts[fate])+" "+string(fate))
	}
	return strings.Join(texts, ", ")
}

// describeOrder says whether the order was kept and, where that helps, what it was.
func describeOrder(result runs.Result) string {
	switch {
	case isInterleaved(result):
		return "kept, for each reader and key"
	case result.InOrder:
		return "kept: " + Ranges(result.Order)
	case len(result.ByKey) > 0:
		return "broken for " + joinWithAnd(keysOutOfOrder(result)) + ", of " + Count(len(result.ByKey), "key")
	case slices.IsSorted(result.Order):
		return "broken, as later messages passed one that is set aside"
	}
	return "broken: " + Ranges(result.Order)
}

// describeReader says which messages a reader handled, and what its table holds if it has one.
func describeReader(reader runs.ReaderResult) string {
	text := "handled " + cmp.Or(Ranges(reader.Order), "none")
	if reader.Table != nil {
		text += "; its table has " + cmp.Or(tableRows(reader.Table), "no rows")
	}
	return text
}

// describeKey writes a key with the consumers that handled it: "k1:c1+c2".
func describeKey(key runs.KeyResult) string { return key.Key + ":" + strings.Join(key.Consumers, "+") }

// describeFailing writes, for instance, "dead-lettered, 6 attempts in 12ms, the last with x-delivery-count 5".
func describeFailing(failing *runs.Failing) string {
	text := fmt.Sprintf("%s, %s", failing.Fate, Count(failing.Attempts, "attempt"))
	if failing.SpanMillis > 0 {
		text += " in " + Lapse(failing.SpanMillis)
	}
	if len(failing.Counters) > 0 {
		text += ", the last with " + Counters(failing.Counters)
	}
	return text
}

// describeHandovers writes the first few handovers. Messages that were handed over together share an
// entry, which has the time and the cause of the first.
func describeHandovers(handovers []runs.Handover) string {
	const maxEntries = 3
	var entries []string
	for len(handovers) > 0 && len(entries) < maxEntries {
		first := handovers[0]
		messages := handedOverTogether(handovers)
		entries = append(entries, fmt.Sprintf("#%s from %s to %s after %s (%s)",
			Ranges(messages), first.From, first.To, Lapse(first.AfterMillis), first.Cause))
		handovers = handovers[len(messages):]
	}
	if len(handovers) > 0 {
		entries = append(entries, "...")
	}
	return strings.Join(entries, "; ")
}

// handedOverTogether returns the messages of the leading handovers that are between the same two
// consumers, up to the first message that comes a second time.
func handedOverTogether(handovers []runs.Handover) []int {
	first := handovers[0]
	var messages []int
	for _, next := range handovers {
		if next.From != first.From || next.To != first.To || slices.Contains(messages, next.Message) {
			break
		}
		messages = append(messages, next.Message)
	}
	return messages
}
