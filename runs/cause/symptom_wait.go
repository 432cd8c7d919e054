package cause

import (
	"maps"
	"slices"
	"time"

	"ackscope/runs"
)

// longWait is the time from which a wait is a symptom. It is above the shortest timeout that every broker takes.
const longWait = 1500 * time.Millisecond

// waitTracker times how long messages wait for a handler that is free. Those are the messages that a consumer has
// left unanswered, and those that nobody has tried while the reader stalls after a failure or a crash.
type waitTracker struct {
	abandonedAt map[int]time.Duration // by message
	failed      map[int]bool          // the messages that have failed, and are still open
	lastCrashAt time.Duration         // 0 before the first crash
	stalls      []stall

	waited  map[int]time.Duration // the longest wait of each message, if it was long
	stallOf map[int]stall         // of the messages whose longest wait was a stall
}

// stall is a long time in which no handler of a reader was called.
type stall struct {
	length        time.Duration
	lastPublished int   // the messages up to this one were there all the while
	failed        []int // the open messages that had failed, in order
}

func newWaitTracker() waitTracker {
	return waitTracker{
		abandonedAt: map[int]time.Duration{},
		failed:      map[int]bool{},
		waited:      map[int]time.Duration{},
		stallOf:     map[int]stall{},
	}
}

func (t *waitTracker) noteLeave(c *consumer, leave runs.Event) {
	if leave.Name == runs.LeftCrashed {
		t.lastCrashAt = leave.At()
	}
	for _, message := range leave.Held {
		t.abandonedAt[message] = leave.At()
	}
	if c.working != nil {
		t.abandonedAt[c.working.message] = leave.At()
	}
	for _, a := range c.alsoWorking {
		t.abandonedAt[a.message] = leave.At()
	}
}

func (t *waitTracker) noteAnswer(r *reader, answer runs.Event) {
	message := answer.Message.N
	delete(t.failed, message)
	if answer.Kind == runs.KindFail && answer.Verb != runs.VerbIgnore {
		t.failed[message] = true
	}
	if answer.Verb == runs.VerbHang && !r.rules.Offsets { // a hang that stops a partition is a block
		t.abandonedAt[message] = answer.At()
	}
}

func (t *waitTracker) noteVerdict(verdict runs.Event) { delete(t.failed, verdict.Message.N) }

func (t *waitTracker) noteDelivery(r *reader, c *consumer, delivery runs.Event) {
	message := delivery.Message.N
	t.noteAnyStall(r, c, delivery.At())
	if since, wasAbandoned := t.abandonedAt[message]; wasAbandoned {
		delete(t.abandonedAt, message)
		t.note(message, delivery.At()-max(since, c.idleSince))
	} else if delivery.Attempt <= 1 {
		t.noteUntried(message)
	}
}

// noteAssignment counts the time that a member has waited for its partitions, although that passes within a start step.
func (t *waitTracker) noteAssignment(r *reader, c *consumer, now time.Duration) {
	if t.lastCrashAt > 0 && c.idleSince >= t.lastCrashAt {
		t.noteAnyStall(r, c, now)
	}
}

// noteAnyStall looks back from a moment until which a consumer has been free. The time that a step takes
// does not count, since handlers may be held during one.
func (t *waitTracker) noteAnyStall(r *reader, c *consumer, now time.Duration) {
	length := now - max(t.lastCrashAt, c.idleSince, r.lastAnswerAt, r.lastPublishAt, r.lastStepAt)
	hadTrouble := len(t.failed) > 0 || t.lastCrashAt > 0
	if hadTrouble && r.busy == 0 && length >= longWait {
		failed := slices.Sorted(maps.Keys(t.failed))
		t.stalls = append(t.stalls, stall{length: length, lastPublished: r.lastPublished, failed: failed})
	}
}

// noteUntried gives a message that has had no attempt the stalls that it has waited through.
func (t *waitTracker) noteUntried(message int) {
	for _, stall := range t.stalls {
		if message <= stall.lastPublished && stall.length > t.waited[message] {
			t.waited[message] = stall.length
			t.stallOf[message] = stall
		}
	}
}

func (t *waitTracker) note(message int, waited time.Duration) {
	if waited >= longWait && waited > t.waited[message] {
		t.waited[message] = waited
		delete(t.stallOf, message)
	}
}

// noteEnd adds the messages that were still waiting at the end, beside a consumer with nothing to do.
func (t *waitTracker) noteEnd(r *reader, end time.Duration) {
	isPending := func(message int) bool { return r.tally.Fate(r.state, message) == runs.Pending }
	for _, c := range r.consumers {
		if !c.attached || c.working != nil {
			continue
		}
		t.noteAnyStall(r, c, end)
		for message, since := range t.abandonedAt {
			if isPending(message) {
				t.note(message, end-max(since, c.idleSince))
			}
		}
	}
	if len(t.stalls) == 0 {
		return
	}
	r.messages(func(message int) {
		if _, wasAbandoned := t.abandonedAt[message]; wasAbandoned {
			return
		}
		if r.state.Progress(message).Attempts == 0 && isPending(message) {
			t.noteUntried(message)
		}
	})
}

func (r *reader) longWaits() (found group) {
	for _, message := range slices.Sorted(maps.Keys(r.waits.waited)) {
		s := r.about(message, wait)
		s.size = int(r.waits.waited[message].Milliseconds())
		found = append(found, s)
	}
	return found
}

// waitedBehind lists the failed messages that were open while this one waited through a stall. It may be empty.
func (s subject) waitedBehind() (failed group) {
	for _, message := range s.waits.stallOf[s.message.N].failed {
		failed = append(failed, s.about(message, block))
	}
	return failed
}

// isStillWaiting reports whether the run ended during a message's wait for its first attempt.
func (s subject) isStillWaiting() bool {
	return s.symptom == wait && s.fate() == runs.Pending && s.progress().Attempts == 0
}
