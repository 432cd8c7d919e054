package bullmq

import (
	"fmt"
	"time"

	"ackscope/brokers/bullmq/internal/library"
	"ackscope/runs/report"
)

// queueState is what one poll has read.
type queueState struct {
	counts library.Counts
	// oldestActive has the ids of the jobs that have been active longest. unlocked counts those with no lock.
	oldestActive []string
	unlocked     int
	isPaused     bool
	at           time.Time
}

// diagnosis compares a queue's state from poll to poll. It finds the trouble that gives no event.
type diagnosis struct {
	// lastProgress is when a handler last started or ended, or there was nothing to do.
	lastProgress time.Time
	progress     int
	// firstSeen is when each job that is active now was first seen to be.
	firstSeen map[string]time.Time
	// unlockedSince is when some active job was first seen to lack its lock, or zero.
	unlockedSince time.Time

	// warning and doubt are empty where there is no cause for them.
	warning, doubt string
}

// restartClocks is for a poll that failed. The workers may have been cut off for as long as the watch was.
func (d *diagnosis) restartClocks() { *d = diagnosis{} }

func (d *diagnosis) update(state queueState, jobs *jobEvents, patience time.Duration) {
	progress := jobs.starts + jobs.ends
	hasWork := state.counts.Waiting+state.counts.Active > 0
	if d.lastProgress.IsZero() || progress != d.progress || !hasWork {
		d.lastProgress = state.at
		d.progress = progress
	}
	if state.unlocked == 0 {
		d.unlockedSince = time.Time{}
	} else if d.unlockedSince.IsZero() {
		d.unlockedSince = state.at
	}
	d.warning = d.checkForStandstill(state, patience)
	d.doubt = d.checkForDoubt(state, jobs, patience)
}

func (d *diagnosis) checkForStandstill(state queueState, patience time.Duration) string {
	counts := state.counts
	standing := state.at.Sub(d.lastProgress)
	shown := standing.Round(time.Second)
	switch {
	case state.unlocked > 0 && state.at.Sub(d.unlockedSince) >= patience:
		return fmt.Sprintf("Suspicion of a dead or blocked worker: the queue has %s with no lock. "+
			"Only a running worker takes such a job back, at its next check for stalls.", report.Count(state.unlocked, "active job"))
	case standing < patience || counts.Waiting+counts.Active == 0:
		return ""
	case counts.Active == 0 && state.isPaused:
		return fmt.Sprintf("The queue is paused, so no consumer has taken a job for %s, with %d waiting.", shown, counts.Waiting)
	case counts.Active == 0:
		return fmt.Sprintf("No job has started for %s, with %d waiting: the queue has no consumer, or a rate limit holds it.",
			shown, counts.Waiting)
	}
	return fmt.Sprintf("Suspicion of a stuck worker: no job has ended for %s, with %d active and %d waiting. "+
		"A handler hangs, which keeps its lock for ever, or is slower than --patience.", shown, counts.Active, counts.Waiting)
}

// checkForDoubt finds a job that may hang while others go on. The watch must not give an all-clear then.
func (d *diagnosis) checkForDoubt(state queueState, jobs *jobEvents, patience time.Duration) string {
	firstSeen := make(map[string]time.Time, len(state.oldestActive))
	doubt := ""
	for _, id := range state.oldestActive {
		since, wasActive := d.firstSeen[id]
		if !wasActive {
			since = state.at
		}
		firstSeen[id] = since
		if state.at.Sub(since) >= patience {
			doubt = fmt.Sprintf("job %s has been active for longer than --patience, and its handler may hang", id)
		}
	}
	d.firstSeen = firstSeen
	if doubt == "" && len(jobs.retrying) > 0 {
		return "a job has been sent back, and has not finished since"
	}
	return doubt
}
