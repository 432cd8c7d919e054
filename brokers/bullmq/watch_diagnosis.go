package bullmq

import (
	"fmt"
	"time"

	"ackscope/brokers/bullmq/internal/library"
	"ackscope/runs"
	"ackscope/runs/report"
)

// The names of the warnings that a diagnosis gives, one at a time.
const (
	warnsOfNoLock     = "no lock"
	warnsOfPause      = "paused"
	warnsOfStandstill = "stuck"
)

// queueState is what one poll has read.
type queueState struct {
	counts library.Counts
	// due counts the delayed jobs whose time has come.
	due int
	// oldestActive has the ids of the jobs that have been active longest. unlocked counts those with no lock.
	oldestActive []string
	unlocked     int
	isPaused     bool
	at           time.Time
}

func (s queueState) waiting() int { return s.counts.Waiting + s.due }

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
	warning runs.Warning
	doubt   string
}

// restartClocks is for a poll that failed. The workers may have been cut off for as long as the watch was.
func (d *diagnosis) restartClocks() { *d = diagnosis{} }

func (d *diagnosis) update(state queueState, jobs *jobEvents, patience time.Duration) {
	progress := jobs.starts + jobs.ends
	hasWork := state.waiting()+state.counts.Active > 0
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

// textOf is empty unless the warning has that name.
func (d *diagnosis) textOf(name string) string {
	if d.warning.Name != name {
		return ""
	}
	return d.warning.Text
}

func (d *diagnosis) checkForStandstill(state queueState, patience time.Duration) runs.Warning {
	warn := func(name, text string) runs.Warning { return runs.Warning{Name: name, Text: text} }
	active, waiting := state.counts.Active, state.waiting()
	standing := state.at.Sub(d.lastProgress)
	shown := standing.Round(time.Second)
	switch {
	case state.unlocked > 0 && state.at.Sub(d.unlockedSince) >= patience:
		return warn(warnsOfNoLock, fmt.Sprintf("Suspicion of a dead or blocked worker: the queue has %s with no lock. "+
			"Only a running worker takes such a job back, at its next check for stalls, so see that one runs.",
			report.Count(state.unlocked, "active job")))
	case standing < patience || waiting+active == 0:
		return runs.Warning{}
	case active == 0 && state.isPaused:
		return warn(warnsOfPause, fmt.Sprintf(
			"The queue is paused, so no job has started for %s, with %d waiting. Its resume() ends that.", shown, waiting))
	case active == 0:
		return warn(warnsOfStandstill, fmt.Sprintf(
			"No job has started for %s, with %d waiting: the queue has no consumer, or a rate limit holds it.", shown, waiting))
	}
	return warn(warnsOfStandstill, fmt.Sprintf(
		"Suspicion of a stuck worker: no job has ended for %s, with %d active and %d waiting. "+
			"A handler hangs, which keeps its lock for ever, or is slower than --patience.", shown, active, waiting))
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
	if doubt == "" && state.due > 0 && state.counts.Active == 0 {
		return "a delayed job is due, and no worker has taken it"
	}
	return doubt
}
