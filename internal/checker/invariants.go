package checker

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// openFates say that the broker still has the message.
var openFates = []string{"pending", "blocked", "blocking", "looping"}

// checkEnding requires an error only after a fault of the link, and always after one that lasted.
func (i *inspection) checkEnding() {
	r, c := i.run, i.circumstances
	if r.Ended == "error" {
		if !c.LinkFault {
			i.failf("it ended in an error with no fault: %s", r.Error)
		} else if !strings.Contains(r.Error, "lost the connection") {
			i.failf("a fault of the link is not called one: %s", r.Error)
		}
		return
	}
	// A run that has ended its last request just before the fault is none the worse for it.
	const margin = time.Second
	ended := r.Started.Add(time.Duration(i.journal.lastMicros) * time.Microsecond)
	if !c.DeadSince.IsZero() && ended.After(c.DeadSince.Add(margin)) {
		i.failf("it ended as %s, %s after its link had died", r.Ended, ended.Sub(c.DeadSince))
	}
}

// checkRewind requires a rewind's figures if it finished, and rewind_missed if it did not.
func (i *inspection) checkRewind() {
	rewinds := i.journal.plan.Rewinds
	finished := rewinds && i.run.Ended == "settled"
	missed := rewinds && !finished
	hasFigures := i.run.Result.Replayed != nil
	if i.run.Result.RewindMissed != missed || hasFigures != finished {
		i.failf("it ended as %s with rewind_missed %v, and replayed present: %v",
			i.run.Ended, i.run.Result.RewindMissed, hasFigures)
	}
}

// checkFailures requires an entry for each message that is set to fail: the first in failing and,
// if there are several, all of them in failures.
func (i *inspection) checkFailures() {
	result := i.run.Result
	entries := result.Failures
	if len(entries) == 0 && result.Failing != nil {
		entries = []failing{*result.Failing}
	}
	var listed []int
	for _, entry := range entries {
		listed = append(listed, entry.Message)
		i.checkFailing(entry)
	}
	if want := i.journal.setToFail(); !slices.Equal(listed, want) {
		i.failf("the failures are those of %v, and the journal sets %v to fail", listed, want)
	}
	if len(entries) > 0 && (result.Failing == nil || *result.Failing != entries[0]) {
		i.failf("failing is %+v, and the first of the failures %+v", result.Failing, entries[0])
	}
}

// checkFailing holds a failing message's attempts to its deliveries, and its fate to its acks.
func (i *inspection) checkFailing(entry failing) {
	attempts := 0
	handledByAll := len(i.journal.readers) > 0
	for _, reader := range i.journal.readers {
		attempts += reader.deliveries[entry.Message]
		handledByAll = handledByAll && reader.acks[entry.Message] > 0
	}
	if attempts != entry.Attempts {
		i.failf("#%d has %d attempts, and the journal %d", entry.Message, entry.Attempts, attempts)
	}
	if handledByAll != (entry.Fate == "handled") {
		i.failf("#%d has the fate %q, and was handled by every reader: %v", entry.Message, entry.Fate, handledByAll)
	}
}

// checkFates holds one reader's fates to the journal.
func (i *inspection) checkFates(reader *reader) {
	fates := i.run.fatesOf(reader.name)
	total := 0
	for _, count := range fates {
		total += count
	}
	want := i.journal.finalFates(reader)
	if total != i.journal.plan.Messages || !maps.Equal(onlyFinal(fates), want) {
		i.failf("%s has the fates %v, and the journal gives %v of %d", reader.name, fates, want, i.journal.plan.Messages)
	}
	for message, fate := range reader.afterVerdict {
		if (fate == "dropped" || fate == "archived" || fate == "missed") && !i.mayBeStale(reader, message) {
			i.failf("#%d was delivered to %s after it was called %s", message, reader.name, fate)
		}
	}
	if i.run.Ended == "error" && !reader.audited && i.countOpen(fates) > 0 {
		i.failf("%s has the fates %v, although the broker was never asked", reader.name, fates)
	}
}

// mayBeStale is true of a message that a RabbitMQ queue has itself reported removed, in a run with a consumer timeout.
// As with a dead letter, a handler may be starting on a delivery that the timeout has just taken back.
func (i *inspection) mayBeStale(reader *reader, message int) bool {
	timesOut := i.run.knob("ack-timeout") != "default"
	return timesOut && strings.Contains(reader.evidence[message], "RabbitMQ gave the reason")
}

// onlyFinal leaves out the open and the unknown fates, and counts the two ways of leaving storage as "removed".
func onlyFinal(fates map[string]int) map[string]int {
	final := map[string]int{}
	for fate, count := range fates {
		switch {
		case count == 0, fate == "unknown", slices.Contains(openFates, fate):
		case fate == "expired", fate == "compacted":
			final["removed"] += count
		default:
			final[fate] = count
		}
	}
	return final
}

// countOpen counts the messages that the fates say are still on the broker.
// One that was never published is pending too, and is left out.
func (i *inspection) countOpen(fates map[string]int) (open int) {
	for _, fate := range openFates {
		open += fates[fate]
	}
	unpublished := i.journal.plan.Messages - len(i.journal.published)
	return open - unpublished
}

// checkCounts holds one reader's open messages to the figures that were read from the broker.
func (i *inspection) checkCounts(reader *reader) {
	fates := i.run.fatesOf(reader.name)
	open := i.countOpen(fates)
	if open > 0 && !reader.audited {
		i.failf("%s has %d open messages, and the broker was never asked", reader.name, open)
	}
	left, counted := i.leftOnBroker(reader)
	if !counted || !reader.audited || i.journal.publishWasCut {
		return
	}
	hidesASurplus := open+fates["unknown"]+reader.removedSinceAudit < left && i.run.Result.Discrepancy == ""
	if open > left || hidesASurplus {
		i.failf("%s has the fates %v, and the broker's figures say that %d are left: %v",
			reader.name, fates, left, reader.gauges)
	}
}

// leftOnBroker reads each setup's gauges in its own way. It reports false where they hold no exact count.
func (i *inspection) leftOnBroker(reader *reader) (left int, counted bool) {
	published := len(i.journal.published)
	keepsAll := !i.journal.plan.Prunes
	switch i.run.Setup {
	case "rabbitmq-quorum", "rabbitmq-classic", "rabbitmq-fanout":
		return reader.gauges["ready"] + reader.gauges["held by consumers"] + reader.gauges["in the retry queue"], true
	case "nats-workqueue", "nats-limits":
		left = reader.gauges["pending"] + reader.gauges["ack_pending"] + reader.gauges["held by consumers"]
		// With no durable name, the count after a restart includes what was handled before.
		startedOver := i.run.knob("durable") == "false" && reader.joins > 1
		return left, !startedOver || left == 0
	case "bullmq":
		return reader.gauges["waiting"] + reader.gauges["active"] + reader.gauges["delayed"], true
	case "sqs-standard", "sqs-fifo":
		return reader.gauges["visible"] + reader.gauges["in flight"], true
	case "kafka-group":
		return i.leftInGroup(reader), keepsAll
	case "kafka-share", "rabbitmq-superstream":
		return reader.gauges["lag"], keepsAll
	case "rabbitmq-stream":
		return i.journal.storedFrom(reader.position), true
	case "nats-ordered":
		return published + 1 - reader.position, keepsAll // its sequences begin at 1
	}
	return 0, false
}

// checkLosses looks for what the tool itself has caused, hidden or failed to learn.
func (i *inspection) checkLosses(reader *reader) {
	unknown := i.run.fatesOf(reader.name)["unknown"]
	discrepancy := i.run.Result.Discrepancy
	if !i.circumstances.LinkFault && (unknown > 0 || discrepancy != "") {
		i.failf("with no fault, %s has %d unknown fates, and the discrepancy %q", reader.name, unknown, discrepancy)
	}
	for _, notice := range i.journal.notices {
		if strings.Contains(notice, " for sequence ") && !i.journal.publishWasCut {
			i.failf("an advisory was not put to a message: %s", notice)
		}
	}
	i.checkStops(reader)
	i.checkOffsetReset(reader)
}

// checkStops requires that a stop costs a quorum queue's message one delivery, however many consumers leave.
func (i *inspection) checkStops(reader *reader) {
	limit, err := strconv.Atoi(i.run.knob("limit"))
	nothingFails := !i.journal.hasFailure && i.run.knob("ack-timeout") == "default" && !i.circumstances.LinkFault
	if i.run.Setup != "rabbitmq-quorum" || err != nil || !nothingFails {
		return
	}
	stops := i.journal.stops + i.circumstances.SingleDepartures
	lost := maps.Clone(reader.verdicts)
	maps.DeleteFunc(lost, func(message int, _ string) bool { return i.isLostToAKnob(reader.evidence[message]) })
	if stops+i.journal.evictions <= limit && len(lost) > 0 {
		i.failf("%d stops under a limit of %d cost the messages %v", stops, limit, lost)
	}
}

// isLostToAKnob reports whether a verdict's evidence names a way to lose a queue's message, other than
// the delivery limit, that the run has turned on.
func (i *inspection) isLostToAKnob(evidence string) bool {
	for knob, signs := range map[string][]string{
		"ack":        {"with ack="},
		"ttl":        {"reason expired"},
		"max-length": {"reason maxlen", "max-length and refused it"},
	} {
		isOn := !slices.Contains([]string{"", "after", "none"}, i.run.knob(knob))
		if isOn && slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(evidence, sign) }) {
			return true
		}
	}
	return false
}

// checkOffsetReset requires that a group which starts at the end gets nothing from before its start.
func (i *inspection) checkOffsetReset(reader *reader) {
	if i.run.knob("offset-reset") != "latest" || i.run.knob("retention") == "compact" {
		return
	}
	for message, beforeStart := range reader.beforeStart {
		if beforeStart && reader.deliveries[message] > 0 {
			i.failf("#%d came while %s had no member and no commit, and was delivered at offset-reset=latest",
				message, reader.name)
		}
	}
}
