package bullmq

import (
	"fmt"

	"github.com/charmbracelet/x/ansi"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/layout"
	"ackscope/brokers/bullmq/internal/library"
	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/runs/witness"
)

// The events of the stream that a watch acts on.
const (
	eventActive           = "active"
	eventCompleted        = "completed"
	eventWaiting          = "waiting"
	eventDelayed          = "delayed"
	eventWaitingChildren  = "waiting-children"
	eventStalled          = "stalled"
	eventFailed           = "failed"
	eventRetriesExhausted = "retries-exhausted"
)

const (
	// longestReason is how much of a job's error is kept.
	longestReason = 120
	// mostRetrying bounds the memory that a watch spends on jobs that await a retry.
	mostRetrying = 10_000
)

// jobEvents turns a queue's events into deliveries and answers.
type jobEvents struct {
	witness *witness.Witness
	pane    *witness.Pane // the one that all workers share

	active map[string]witness.Delivery // by job id
	// activeAtStart has the jobs that were active before the first event, and have not ended since.
	activeAtStart map[string]bool
	showsErrors   bool
	// retrying has the jobs that were sent back, and have not finished since.
	retrying map[string]bool
	// starts counts the handlers' starts, ends all ways in which they end, and finished those that end a job.
	starts, ends, finished int
	stalls                 int
	lastStalled            string
}

func newJobEvents(to *witness.Witness, queue string, activeAtStart []string) *jobEvents {
	pane := to.Join(queue)
	to.Describe(pane, "no job has started so far")
	j := &jobEvents{
		witness: to, pane: pane,
		active: map[string]witness.Delivery{}, activeAtStart: map[string]bool{}, retrying: map[string]bool{},
	}
	for _, id := range activeAtStart {
		j.activeAtStart[id] = true
	}
	return j
}

func witnessKey(jobID string) string { return "id " + jobID }

// apply takes events in their order. One script adds a job's event and the one that qualifies it,
// so they come together.
func (j *jobEvents) apply(events []layout.Event) {
	for i, event := range events {
		following := ""
		if i+1 < len(events) && events[i+1].Job == event.Job {
			following = events[i+1].Name
		}
		j.applyOne(event, following)
	}
}

func (j *jobEvents) applyOne(event layout.Event, following string) {
	_, wasSeenToStart := j.active[event.Job]
	isActive := wasSeenToStart || j.activeAtStart[event.Job]
	hasLeftActive := event.Previous == eventActive
	switch {
	case event.Name == eventActive:
		j.starts++
		j.start(event.Job)
	case event.Name == eventCompleted:
		j.finish(event.Job, witness.Answer{Verb: "complete"})
	case event.Name == eventFailed:
		j.fail(event, following == eventRetriesExhausted)
	case event.Name == eventStalled:
		j.stalls++
		j.lastStalled = event.Job
	case event.Name == eventWaiting && hasLeftActive && following == eventStalled:
		j.sendBack(event.Job, "stall")
	case event.Name == eventWaiting && hasLeftActive, event.Name == eventDelayed && isActive:
		j.sendBack(event.Job, "retry")
	case event.Name == eventWaitingChildren && isActive:
		j.end(event.Job, witness.Answer{Verb: "wait for children"})
	}
}

// start returns the job's delivery. It makes one for a job that was active before the watch began.
func (j *jobEvents) start(id string) witness.Delivery {
	delivery, isActive := j.active[id]
	if !isActive {
		// The stream does not say whether a job has run before, so the witness is asked to look.
		delivery = j.witness.Deliver(j.pane, witness.Arrival{Key: witnessKey(id), Again: true})
		j.active[id] = delivery
	}
	return delivery
}

func (j *jobEvents) end(id string, answer witness.Answer) {
	j.witness.Answer(j.start(id), answer)
	delete(j.active, id)
	delete(j.activeAtStart, id)
	j.ends++
}

func (j *jobEvents) sendBack(id, verb string) {
	j.end(id, witness.Answer{Verb: verb, Failed: true})
	if len(j.retrying) < mostRetrying {
		j.retrying[id] = true
	}
}

func (j *jobEvents) finish(id string, answer witness.Answer) {
	j.end(id, answer)
	delete(j.retrying, id)
	j.finished++
}

// fail is for a job that has gone to the failed set.
func (j *jobEvents) fail(event layout.Event, hasNoAttemptsLeft bool) {
	j.finish(event.Job, witness.Answer{Verb: "fail", Failed: true})
	fate := runs.Terminated
	if hasNoAttemptsLeft || event.FailedReason == library.ReasonStalled {
		fate = runs.Exhausted
	}
	failure := "has failed; --bodies shows its error"
	if j.showsErrors || event.FailedReason == library.ReasonStalled {
		reason := ansi.Truncate(brokers.Redact(event.FailedReason), longestReason, "…")
		failure = fmt.Sprintf("has failed, with the reason %q", reason)
	}
	j.witness.Judge(witnessKey(event.Job), fate, "it "+failure)
	j.witness.Notice(fmt.Sprintf("job %s %s", event.Job, failure))
}

// forgetActive is for a gap in the events, which may have had the ends of the active jobs.
func (j *jobEvents) forgetActive() {
	for id := range j.active {
		j.end(id, witness.Answer{Verb: "end unseen"})
	}
	clear(j.retrying)
}

// stallWarning is empty if no job has stalled during the watch.
func (j *jobEvents) stallWarning() string {
	if j.stalls == 0 {
		return ""
	}
	return fmt.Sprintf("Jobs are stalling: %s during the watch, last job %s. "+
		"A worker has died, or has blocked its event loop for longer than its lock.",
		report.Count(j.stalls, "stall"), j.lastStalled)
}
