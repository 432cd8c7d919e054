package runview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// This file has the headlines about consumers that have stopped, crashed, left, or have no work.

// haltedConsumerHeadline reports a consumer that has paused a partition, stopped at a failure, or hangs.
func haltedConsumerHeadline(run Snapshot) Headline {
	alerts := run.Tally.Alerts
	for _, consumer := range run.Tally.Consumers {
		switch {
		case len(consumer.Paused) > 0 && len(alerts) > 0:
			return Headline{
				Tone: draw.Bad,
				Word: "alert",
				What: alerts[len(alerts)-1],
				why:  "That partition waits for a fix, with nothing lost. The others carry on.",
			}
		case consumer.Left == runs.LeftStopped:
			return Headline{
				Tone: draw.Bad,
				Word: "halted",
				What: consumer.Name + " stopped at the failure",
				why:  "Nothing is lost, but none of its partitions moves until another takes them.",
			}
		case consumer.Hung:
			return Headline{
				Tone: draw.Bad,
				Word: "hanging",
				What: consumer.Name + " never answers",
				why:  "The broker sets no time limit on an offset, so all that it holds must wait.",
			}
		}
	}
	return Headline{}
}

// fullPrefetchHeadline reports messages that wait because the handlers have left as many unanswered as they may have.
func fullPrefetchHeadline(run Snapshot) Headline {
	for _, reader := range run.Tally.Pass().Readers {
		unanswered, _ := reader.Orphans()
		most := cmp.Or(reader.Rules.Prefetch, reader.Rules.MaxUnanswered)
		waiting := run.Tally.Waiting(reader)
		last := run.Tally.Plan.FirstMessage + run.Tally.Published - 1
		if most == 0 || len(unanswered) < most || waiting == 0 || run.Tally.Fate(reader, last) != runs.Blocked {
			continue
		}
		return Headline{
			Tone: draw.Bad,
			Word: "full",
			What: fmt.Sprintf("#%s unanswered, and %s stuck behind", report.Ranges(unanswered), report.Number(waiting)),
			why:  fmt.Sprintf("With %s unanswered, the broker sends no more.", report.Count(most, "message")),
		}
	}
	return Headline{}
}

// orphanHeadline reports messages whose consumer is gone, and which the broker has not yet redelivered.
func orphanHeadline(run Snapshot) Headline {
	if run.Tally.Ended != "" {
		return Headline{}
	}
	for _, reader := range run.Tally.Pass().Readers {
		orphans, since := reader.Orphans()
		if len(orphans) == 0 {
			continue
		}
		waited := report.Seconds(run.Now - since)
		return Headline{
			Tone: draw.Warn,
			Word: "in limbo",
			What: "nobody has answered for #" + report.Ranges(orphans),
			why:  fmt.Sprintf("The broker has not sent it out again, %s after its consumer let go.", waited),
		}
	}
	return Headline{}
}

// handoverHeadline reports the first message that the broker took from one consumer and gave to another.
// It gives way to a message that has met a worse fate than a timeout.
func handoverHeadline(run Snapshot) Headline {
	pass := run.Tally.Pass()
	if len(pass.Handovers) == 0 {
		return Headline{}
	}
	if worst, found := worstFailure(run.Tally); found && worst.state > stateTimedOut {
		return Headline{}
	}
	switch pass.Handovers[0].Cause {
	case runs.ByCrash:
		return departureHeadline(pass, "died")
	case runs.ByLeaving:
		return departureHeadline(pass, "left")
	}
	return timeoutHandoverHeadline(pass)
}

// departureHeadline reports the messages that a consumer held when it crashed or left. Verb says which it did.
func departureHeadline(pass *runs.Pass, verb string) Headline {
	first := pass.Handovers[0]
	var held []int
	for _, handover := range pass.Handovers {
		if handover.From == first.From && !slices.Contains(held, handover.Message) {
			held = append(held, handover.Message)
		}
	}
	return Headline{
		Tone: draw.Warn,
		Word: first.Cause,
		What: fmt.Sprintf("%s %s holding #%s", first.From, verb, report.Ranges(held)),
		why:  fmt.Sprintf("%s got #%d %s later.", first.To, first.Message, report.Lapse(first.AfterMillis)),
	}
}

// timeoutHandoverHeadline reports a message that was redelivered because its consumer answered too slowly.
func timeoutHandoverHeadline(pass *runs.Pass) Headline {
	first := pass.Handovers[0]
	duplicates := 0
	for _, reader := range pass.Readers {
		duplicates += reader.Duplicates
	}
	happened := "timed out"
	if first.Cause == runs.ByRebalance {
		happened = "its partition moved"
	}
	return Headline{
		Tone: draw.Warn,
		Word: first.Cause,
		What: fmt.Sprintf("#%d was sent out again; %s so far", first.Message, report.Count(duplicates, "duplicate")),
		why: fmt.Sprintf("available → in flight on %s → %s after %s → redelivered to %s",
			first.From, happened, report.Lapse(first.AfterMillis), first.To),
	}
}

// ackTimeoutHeadline reports a handler that has used more than a fifth of the broker's ack timeout.
func ackTimeoutHeadline(run Snapshot) Headline {
	if run.Tally.Ended != "" {
		return Headline{}
	}
	for _, consumer := range run.Tally.Consumers {
		reader := run.Tally.Pass().Reader(consumer.Reader)
		if reader == nil || !consumer.Holding.Set {
			continue
		}
		timeout := time.Duration(reader.Rules.TimeoutMillis) * time.Millisecond
		heldFor := run.Now - consumer.Since
		if timeout == 0 || reader.Rules.Renews || heldFor <= timeout/5 {
			continue
		}
		headline := Headline{
			Tone: draw.Accent,
			Word: "in flight",
			What: fmt.Sprintf("#%d for %s, of the %s allowed", consumer.Holding.N, report.Seconds(heldFor), timeout),
			why:  "available → in flight on " + consumer.Name,
		}
		if interval := run.Header.Knobs["in-progress"]; interval != "" && interval != "none" {
			headline.What = fmt.Sprintf("#%d for %s, with a timeout of %s", consumer.Holding.N, report.Seconds(heldFor), timeout)
			headline.why = fmt.Sprintf("Every %s, %s says that it is still working, and the timeout starts again.",
				interval, consumer.Name)
		}
		return headline
	}
	return Headline{}
}

// starvedConsumersHeadline reports consumers that have run out of work while their reader has a backlog.
func starvedConsumersHeadline(run Snapshot) Headline {
	all := run.Tally.Consumers
	var starved []*runs.Consumer
	for _, consumer := range all {
		if isStarved(run, consumer) {
			starved = append(starved, consumer)
		}
	}
	if len(starved) == 0 {
		return Headline{}
	}
	reader := run.Tally.Pass().Reader(starved[0].Reader)
	backlog := report.Number(run.Tally.Waiting(reader))
	return Headline{
		Tone: draw.Warn,
		Word: "idle",
		What: fmt.Sprintf("%d of %d consumers have nothing to do, with %s waiting", len(starved), len(all), backlog),
		why:  whyStarved(reader),
	}
}

// whyStarved says what keeps a backlog from the consumers that are free.
func whyStarved(reader *runs.Reader) string {
	switch most := reader.Rules.MaxUnanswered; {
	case most > 0 && most < len(reader.Members()):
		return fmt.Sprintf("The broker sends nothing new while %s no ack, so the rest stay with it.", messagesHave(most))
	case reader.Rules.Offsets:
		return "What waits is in a busy consumer's partition, and no other may read that."
	}
	return "What waits has gone to a busy consumer, or only it may fetch that."
}

func messagesHave(count int) string {
	if count == 1 {
		return "1 message has"
	}
	return report.Count(count, "message") + " have"
}
