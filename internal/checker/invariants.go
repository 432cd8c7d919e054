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

func checkEnding(broken *violations, r run, j *journal, c Circumstances) {
	if r.Ended == "error" && !c.LinkFault {
		broken.addf("it ended in an error with no fault: %s", r.Error)
	}
	if r.Ended == "error" && c.LinkFault && !strings.Contains(r.Error, "lost the connection") {
		broken.addf("a fault of the link is not called one: %s", r.Error)
	}
	// A run that has ended its last request just before the fault is none the worse for it.
	const margin = time.Second
	ended := r.Started.Add(time.Duration(j.lastMicros) * time.Microsecond)
	if r.Ended != "error" && !c.DeadSince.IsZero() && ended.After(c.DeadSince.Add(margin)) {
		broken.addf("it ended as %s, %s after its link had died", r.Ended, ended.Sub(c.DeadSince))
	}
}

func checkRewind(broken *violations, r run, j *journal) {
	finished := j.plan.Rewinds && r.Ended == "settled"
	if r.Result.RewindMissed != (j.plan.Rewinds && !finished) || (r.Result.Replayed != nil) != finished {
		broken.addf("it ended as %s with rewind_missed %v, and replayed present: %v", r.Ended, r.Result.RewindMissed, r.Result.Replayed != nil)
	}
}

func checkFailing(broken *violations, r run, j *journal) {
	f := r.Result.Failing
	if f == nil {
		return
	}
	attempts := 0
	for _, reader := range j.readers {
		attempts += reader.deliveries[f.Message]
	}
	if attempts != f.Attempts {
		broken.addf("#%d has %d attempts, and the journal %d", f.Message, f.Attempts, attempts)
	}
}

// checkFates holds one reader's fates to the journal.
func checkFates(broken *violations, r run, j *journal, reader *reader, fates map[string]int) {
	want, total := map[string]int{}, 0
	for message := range j.published {
		switch {
		case reader.acks[message] > 0:
			want["handled"]++
		case reader.verdicts[message] != "":
			want[reader.verdicts[message]]++
		case j.removed[message]:
			want["removed"]++
		}
		if fate := reader.afterVerdict[message]; fate == "dropped" || fate == "archived" || fate == "missed" {
			broken.addf("#%d was delivered to %s after it was called %s", message, reader.name, fate)
		}
	}
	got := map[string]int{"removed": fates["expired"] + fates["compacted"]}
	for fate, count := range fates {
		total += count
		if fate != "expired" && fate != "compacted" && fate != "unknown" && !slices.Contains(openFates, fate) {
			got[fate] = count
		}
	}
	delete(want, "unknown")
	maps.DeleteFunc(got, func(_ string, count int) bool { return count == 0 })
	if total != j.plan.Messages || !maps.Equal(got, want) {
		broken.addf("%s has the fates %v, and the journal gives %v of %d", reader.name, fates, want, j.plan.Messages)
	}
	if unpublished := j.plan.Messages - len(j.published); r.Ended == "error" && !reader.audited && countOpen(fates) > unpublished {
		broken.addf("%s has the fates %v, although the broker was never asked", reader.name, fates)
	}
}

func countOpen(fates map[string]int) (open int) {
	for _, fate := range openFates {
		open += fates[fate]
	}
	return open
}

// checkCounts holds one reader's open messages to the figures that were read from the broker.
func checkCounts(broken *violations, r run, j *journal, reader *reader, fates map[string]int) {
	open := countOpen(fates) - (j.plan.Messages - len(j.published))
	if open > 0 && !reader.audited {
		broken.addf("%s has %d open messages, and the broker was never asked", reader.name, open)
	}
	left, counted := leftOnBroker(r.Setup, j, reader)
	if !counted || !reader.audited || j.cutPublishing {
		return
	}
	if open > left || open+fates["unknown"] < left && r.Result.Discrepancy == "" {
		broken.addf("%s has the fates %v, and the broker's figures say that %d are left: %v", reader.name, fates, left, reader.gauges)
	}
}

// leftOnBroker reports false where the gauges hold no exact count.
func leftOnBroker(setup string, j *journal, reader *reader) (left int, counted bool) {
	switch setup {
	case "rabbitmq-quorum":
		return reader.gauges["ready"] + reader.gauges["held by consumers"], true
	case "nats-workqueue", "nats-limits":
		return reader.gauges["pending"] + reader.gauges["ack_pending"], true
	case "kafka-group", "kafka-share", "rabbitmq-superstream":
		return reader.gauges["lag"], !j.plan.Prunes
	case "rabbitmq-stream":
		return len(j.published) - reader.position, true
	case "nats-ordered":
		return len(j.published) + 1 - reader.position, !j.plan.Prunes
	}
	return 0, false
}

// checkLosses looks for what the tool itself has caused, hidden or failed to learn.
func checkLosses(broken *violations, r run, j *journal, reader *reader, c Circumstances) {
	if unknown := r.fatesOf(reader.name)["unknown"]; !c.LinkFault && (unknown > 0 || r.Result.Discrepancy != "") {
		broken.addf("with no fault, %s has %d unknown fates, and the discrepancy %q", reader.name, unknown, r.Result.Discrepancy)
	}
	for _, notice := range j.notices {
		if strings.Contains(notice, " for sequence ") && !j.cutPublishing {
			broken.addf("an advisory was not put to a message: %s", notice)
		}
	}
	// A stop returns a message once, however many consumers leave.
	limit, err := strconv.Atoi(r.knob("limit"))
	nothingFails := r.knob("fail-on") == "none" && r.knob("ack-timeout") == "default" && !c.LinkFault
	if r.Setup == "rabbitmq-quorum" && nothingFails && err == nil && j.stops <= limit && len(reader.verdicts) > 0 {
		broken.addf("%d stops under a limit of %d cost the messages %v", j.stops, limit, reader.verdicts)
	}
	for message, unclaimed := range reader.unclaimed {
		if unclaimed && reader.deliveries[message] > 0 && r.knob("offset-reset") == "latest" && r.knob("retention") != "compact" {
			broken.addf("#%d came while %s had no member and no commit, and was delivered at offset-reset=latest", message, reader.name)
		}
	}
}
