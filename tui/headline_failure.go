package tui

import (
	"fmt"
	"slices"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

const (
	loopWord    = "loop"
	retryWord   = "retry"
	withNoLimit = ", with no limit"
)

// haltHeadline is about a consumer that has given up on a partition.
func haltHeadline(tally *runs.Tally, _ time.Duration) headline {
	for _, c := range tally.Consumers {
		switch {
		case len(c.Paused) > 0 && len(tally.Alerts) > 0:
			return headline{tone: draw.Bad, word: "alert", what: tally.Alerts[len(tally.Alerts)-1],
				why: "That partition waits for a fix, with nothing lost. The others carry on."}
		case c.Left == runs.LeftStopped:
			return headline{tone: draw.Bad, word: "halted", what: c.Name + " stopped at the failure",
				why: "Nothing is lost, but none of its partitions moves until another takes them."}
		case c.Hung:
			return headline{tone: draw.Bad, word: "hanging", what: c.Name + " never answers",
				why: "The broker sets no time limit on an offset, so all that it holds must wait."}
		}
	}
	return headline{}
}

// handoverHeadline follows a message from the consumer that lost it to the one that got it.
func handoverHeadline(tally *runs.Tally, now time.Duration) headline {
	pass := tally.Pass()
	for _, reader := range pass.Readers {
		if orphans, since := reader.Orphans(); len(orphans) > 0 && tally.Ended == "" {
			return headline{tone: draw.Warn, word: "in limbo", what: fmt.Sprintf("nobody has answered for #%s", report.Ranges(orphans)),
				why: fmt.Sprintf("The broker has not sent it out again, %s after its consumer let go.", report.Seconds(now-since))}
		}
	}
	if len(pass.Handovers) == 0 || worstTrouble(tally).state > markFor(timedOut) {
		return headline{}
	}
	h := pass.Handovers[0]
	after := report.Lapse(h.AfterMillis)
	if went, left := map[string]string{runs.ByCrash: "died", runs.ByLeaving: "left"}[h.Cause]; left {
		var moved []int
		for _, other := range pass.Handovers {
			if other.From == h.From && !slices.Contains(moved, other.Message) {
				moved = append(moved, other.Message)
			}
		}
		return headline{tone: draw.Warn, word: h.Cause, what: fmt.Sprintf("%s %s holding #%s", h.From, went, report.Ranges(moved)),
			why: fmt.Sprintf("%s got #%d %s later.", h.To, h.Message, after)}
	}
	duplicates := 0
	for _, reader := range pass.Readers {
		duplicates += reader.Duplicates
	}
	return headline{tone: draw.Warn, word: h.Cause, what: fmt.Sprintf("#%d was sent out again; %s so far", h.Message, report.Count(duplicates, "duplicate")),
		why: fmt.Sprintf("available → in flight on %s → timed out after %s → redelivered to %s", h.From, after, h.To)}
}

// deadlineHeadline counts down a slow handler's ack timeout.
func deadlineHeadline(tally *runs.Tally, now time.Duration) headline {
	for _, c := range tally.Consumers {
		reader := tally.Pass().Reader(c.Reader)
		if reader == nil || !c.Holding.Set || tally.Ended != "" {
			continue
		}
		if timeout := time.Duration(reader.Rules.TimeoutMillis) * time.Millisecond; timeout > 0 && now-c.Since > timeout/5 {
			return headline{tone: draw.Accent, word: "in flight", what: fmt.Sprintf("#%d for %s, of the %s allowed", c.Holding.N, report.Seconds(now-c.Since), timeout),
				why: "available → in flight on " + c.Name}
		}
	}
	return headline{}
}

// trouble is a message that has failed or timed out, with its place in marks.
type trouble struct {
	reader         *runs.Reader
	message, state int
}

// worstTrouble has no reader if every such message was handled in the end.
func worstTrouble(tally *runs.Tally) trouble {
	worst := trouble{state: markFor(twice)}
	for _, reader := range tally.Pass().Readers {
		for _, message := range reader.Troubled {
			if state := stateOf(tally, reader, message); state > worst.state {
				worst = trouble{reader, message, state}
			}
		}
	}
	return worst
}

func troubleHeadline(tally *runs.Tally, _ time.Duration) headline {
	worst := worstTrouble(tally)
	reader, message := worst.reader, worst.message
	if reader == nil {
		return headline{}
	}
	progress, rules := reader.Progress(message), reader.Rules
	verb, returns := failureVerb(tally, message), report.Count(progress.Attempts-1, "time")
	switch fate := tally.Fate(reader, message); fate {
	case runs.Looping:
		h := headline{tone: draw.Bad, word: loopWord, showsSpeed: true,
			what: fmt.Sprintf("#%d has come back %s", message, returns) + withNoLimit,
			why:  fmt.Sprintf("It fails, the consumer sends %s, and the broker delivers it again.", verb),
		}
		if rules.Limit.Set {
			h.what = fmt.Sprintf("#%d has come back %s, past its limit of %d", message, returns, rules.Limit.N)
			if verb == runs.VerbHang || progress.Failures == 0 {
				verb = runs.ByTimeout
			}
			h.why = fmt.Sprintf("The broker is not counting a %s toward the limit, so it never gives up.", verb)
		}
		return h
	case runs.Blocking:
		return headline{tone: draw.Bad, word: "stuck", showsSpeed: true,
			what: fmt.Sprintf("#%d has failed %s, and holds the offset", message, report.Count(progress.Failures, "time")),
			why:  "An offset cannot step over one message, so all behind it in the log must wait.",
		}
	case runs.Pending, runs.Unknown, runs.Handled:
		if progress.Failures == 0 {
			return headline{}
		}
		h := headline{tone: draw.Warn, word: retryWord, what: fmt.Sprintf("#%d has failed %s", message, report.Count(progress.Failures, "time"))}
		if h.why = fmt.Sprintf("The consumer answers with %s.", verb); rules.Limit.Set {
			h.why += fmt.Sprintf(" A limit of %d allows %s.", rules.Limit.N, report.Count(rules.Deliveries, "attempt"))
		}
		return h
	default:
		return verdictHeadline(tally, worst, fate)
	}
}

func verdictHeadline(tally *runs.Tally, t trouble, fate runs.Fate) headline {
	h := headline{tone: draw.Warn, word: string(fate),
		what: fmt.Sprintf("#%d, after %s", t.message, report.Count(t.reader.Progress(t.message).Attempts, "attempt")),
		why:  report.Capitalize(marks[markFor(string(fate))].meaning) + ".",
	}
	innocent := slices.DeleteFunc(messagesWith(tally, t.reader, fate), func(message int) bool { return slices.Contains(t.reader.Troubled, message) })
	switch {
	case len(innocent) > 0:
		h.tone, h.why = draw.Bad, fmt.Sprintf("Also #%s, held by the same consumer, without ever failing.", report.Ranges(innocent))
	case failureVerb(tally, t.message) == runs.VerbSetAside:
		h.word, h.why = "set aside", fmt.Sprintf("Its copy waits elsewhere, and later messages of key %s go ahead of it.", tally.Placement(t.message).Key)
	}
	return h
}

// failureVerb is the most frequent answer to a message that the panes still show. The last may be a consumer's shutdown.
func failureVerb(tally *runs.Tally, message int) string {
	usual, times := "failure", map[string]int{}
	for _, consumer := range tally.Consumers {
		for _, line := range consumer.Lines {
			if !line.Failed || line.Message != message {
				continue
			}
			if times[line.Verb] += line.Count; times[line.Verb] >= times[usual] {
				usual = line.Verb
			}
		}
	}
	return usual
}
