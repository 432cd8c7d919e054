package tui

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
	"ackscope/runs/report"
	"ackscope/tui/internal/draw"
)

// headline is the one thing that a viewer should take from the screen.
type headline struct {
	tone       draw.Tone
	word       string
	what, why  string
	showsSpeed bool
}

// banner is two rows: what is happening, and why.
func banner(tally *runs.Tally, now time.Duration, width int) draw.Block {
	const fewestBars, mostBars = 4, 40
	h := headlineOf(tally)
	left := draw.Join(draw.Space(1), h.tone.Badge(strings.ToUpper(h.word)), draw.Space(1), h.tone.Bold(h.what))
	var speed draw.Line
	if h.showsSpeed {
		rate := draw.Plain.Textf(" %s/s ", report.Number(tally.Failures.PerSecond(now)))
		bars := min(max(width-left.Width()-rate.Width()-2, fewestBars), mostBars)
		speed = draw.Join(h.tone.Text(draw.Sparkline(tally.Failures.History(now, bars))), rate)
	}
	return draw.Block{draw.Spread(left, speed, width), draw.Plain.Text(" " + h.why)}
}

func headlineOf(tally *runs.Tally) headline {
	var worst headline
	worstState := markFor(string(runs.Handled))
	for _, reader := range tally.Pass().Readers {
		for _, message := range reader.Troubled {
			if state := stateOf(tally, reader, message); state > worstState {
				worst, worstState = troubleHeadline(tally, reader, message), state
			}
		}
	}
	if worst.word != "" {
		return worst
	}
	return calmHeadline(tally)
}

func troubleHeadline(tally *runs.Tally, reader *runs.Reader, message int) headline {
	progress, rules := reader.Progress(message), reader.Rules
	verb, returns := failureVerb(tally), report.Count(progress.Attempts-1, "time")
	switch fate := tally.Fate(reader, message); fate {
	case runs.Looping:
		h := headline{tone: draw.Bad, word: "loop", showsSpeed: true,
			what: fmt.Sprintf("#%d has come back %s, with no limit", message, returns),
			why:  fmt.Sprintf("It fails, the consumer sends %s, and the broker delivers it again.", verb),
		}
		if rules.Limit.Set {
			h.what = fmt.Sprintf("#%d has come back %s, past its limit of %d", message, returns, rules.Limit.N)
			h.why = fmt.Sprintf("The broker is not counting a %s toward the limit, so it never gives up.", verb)
		}
		return h
	case runs.Blocking:
		return headline{tone: draw.Bad, word: "stuck", showsSpeed: true,
			what: fmt.Sprintf("#%d has failed %s, and holds the offset", message, report.Count(progress.Failures, "time")),
			why:  "An offset cannot step over one message, so all behind it in the log must wait.",
		}
	case runs.Pending, runs.Unknown:
		h := headline{tone: draw.Warn, word: "retry", what: fmt.Sprintf("#%d has failed %s", message, report.Count(progress.Failures, "time"))}
		if h.why = fmt.Sprintf("The consumer answers with %s.", verb); rules.Limit.Set {
			h.why += fmt.Sprintf(" A limit of %d allows %s.", rules.Limit.N, report.Count(rules.Deliveries, "attempt"))
		}
		return h
	default:
		meaning := marks[markFor(string(fate))].meaning
		return headline{tone: draw.Warn, word: string(fate),
			what: fmt.Sprintf("#%d, after %s", message, report.Count(progress.Attempts, "attempt")),
			why:  report.Capitalize(meaning) + ".",
		}
	}
}

func failureVerb(tally *runs.Tally) string {
	for _, consumer := range tally.Consumers {
		if i := slices.IndexFunc(consumer.Answers, func(a runs.Answer) bool { return a.Failed }); i >= 0 {
			return consumer.Answers[i].Verb
		}
	}
	return "failure"
}

func calmHeadline(tally *runs.Tally) headline {
	resolved, idle := 0, 0
	for _, reader := range tally.Pass().Readers {
		resolved += reader.Resolved()
	}
	for _, consumer := range tally.Consumers {
		if consumer.Deliveries == 0 {
			idle++
		}
	}
	verb := "done"
	if tally.Pass().Name != "" {
		verb = "came again"
	}
	done := fmt.Sprintf("%s of %s %s", report.Number(resolved), report.Number(tally.Plan.Messages*len(tally.Pass().Readers)), verb)
	switch {
	case idle > 0 && idle < len(tally.Consumers):
		return headline{tone: draw.Warn, word: "idle", what: fmt.Sprintf("%d of %d consumers have had no message", idle, len(tally.Consumers)), why: done + "."}
	case tally.Ended != "":
		return headline{tone: endingTone(tally.Ended), word: report.Ending(tally.Ended), what: done}
	case resolved > 0:
		return headline{tone: draw.Accent, word: tally.Step, what: done}
	}
	return headline{tone: draw.Accent, word: cmp.Or(tally.Step, "starting")}
}
