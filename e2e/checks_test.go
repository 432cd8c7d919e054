package e2e

import (
	"maps"
	"slices"
	"strings"

	"ackscope/runs"
)

func same[T comparable](what string, got, want []T) string {
	return unless(slices.Equal(got, want), "%s: got %v, want %v", what, got, want)
}

func endsWith(ended runs.Ending, want fates) check {
	return func(run runs.Run) string {
		return unless(run.Ended == ended && maps.Equal(run.Result.Fates, want), "ended as %s with %v, want %s with %v", run.Ended, run.Result.Fates, ended, want)
	}
}

func settlesWith(want fates) check { return endsWith(runs.Settled, want) }

func handles(want ...int) check {
	return func(run runs.Run) string { return same("per consumer", run.Result.PerConsumer, want) }
}

func handlesSorted(want ...int) check {
	return func(run runs.Run) string {
		return same("per consumer", slices.Sorted(slices.Values(run.Result.PerConsumer)), want)
	}
}

func noneIdle(run runs.Run) string {
	return unless(!slices.Contains(run.Result.PerConsumer, 0), "the consumers handled %v", run.Result.PerConsumer)
}

func order(want ...int) check {
	return func(run runs.Run) string { return same("order", run.Result.Order, want) }
}

func unhandled(fate runs.Fate, want ...int) check {
	return func(run runs.Run) string { return same(string(fate), run.Result.Unhandled[fate], want) }
}

func stale(want ...string) check {
	return func(run runs.Run) string { return same("stale keys", run.Result.StaleKeys, want) }
}

func duplicates(want int) check {
	return func(run runs.Run) string {
		r := run.Result
		return unless(r.Duplicates == want && r.Handles >= r.Handled+want, "%d duplicates in %d handles, want %d", r.Duplicates, r.Handles, want)
	}
}

func fails(fate runs.Fate, attempts int) check {
	return func(run runs.Run) string {
		f := run.Result.Failing
		return unless(f.Fate == fate && f.Attempts == attempts, "got %+v, want %s after %d", f, fate, attempts)
	}
}

func attemptsSpan(least, most int64) check {
	return func(run runs.Run) string {
		span := run.Result.Failing.SpanMillis
		return unless(span >= least && span <= most, "the attempts took %d ms, want %d to %d", span, least, most)
	}
}

func readerNamed(run runs.Run, name string) (found runs.ReaderResult) {
	for _, reader := range run.Result.ByReader {
		if reader.Reader == name {
			found = reader
		}
	}
	return found
}

func reads(reader string, want ...int) check {
	return func(run runs.Run) string { return same(reader, readerNamed(run, reader).Order, want) }
}

func table(reader string, want map[string]int) check {
	return func(run runs.Run) string {
		got := readerNamed(run, reader).Table
		return unless(maps.Equal(got, want), "%s has the table %v, want %v", reader, got, want)
	}
}

func refuses(want ...string) check {
	return func(run runs.Run) string {
		var got []string
		for _, refusal := range run.Result.Refused {
			if strings.Contains(refusal.Reason, "10099") && run.Ended == runs.Settled {
				got = append(got, refusal.Reader)
			}
		}
		return same("refused with 10099", got, want)
	}
}

// before gives the state just before the first event that matches.
func before(run runs.Run, matches func(runs.Event) bool) *runs.Tally {
	return runs.Fold(run.Events[:max(slices.IndexFunc(run.Events, matches), 0)])
}

// othersStayPut compares the positions from before a late reader came with those at the end.
func othersStayPut(late string) check {
	return func(run runs.Run) string {
		earlier := before(run, func(e runs.Event) bool { return e.Kind == runs.KindReader && e.Reader == late }).Pass().Readers
		end := runs.Fold(run.Events).Pass()
		return unless(len(earlier) == 2 && !slices.ContainsFunc(earlier, func(r *runs.Reader) bool {
			return len(r.Positions) == 0 || !maps.Equal(r.Positions, end.Reader(r.Name).Positions)
		}), "the late reader moved the others")
	}
}

func keysStay(want bool) check {
	return func(run runs.Run) string {
		keys := run.Result.ByKey
		stay := !slices.ContainsFunc(keys, func(k runs.KeyResult) bool { return len(k.Consumers) > 1 || !k.InOrder })
		return unless(len(keys) == 6 && stay == want, "the keys went to %+v", keys)
	}
}

func breaksKeys(want ...string) check {
	return func(run runs.Run) string {
		var got []string
		for _, key := range run.Result.ByKey {
			if !key.InOrder {
				got = append(got, key.Key)
			}
		}
		return same("keys out of order", got, want) + unless(run.Result.InOrder == (len(want) == 0), "in_order is %v", run.Result.InOrder)
	}
}

func halts(run runs.Run) string {
	failure := slices.IndexFunc(run.Events, func(e runs.Event) bool { return e.Kind == runs.KindFail })
	goesOn := slices.ContainsFunc(run.Events[failure+1:], func(e runs.Event) bool { return e.Kind == runs.KindDeliver })
	r := run.Result
	return unless(!goesOn && r.Fates[runs.Handled]+r.Fates[runs.Blocked] == 17, "it went on: %v, with %v", goesOn, r.Fates)
}

func othersFinishWhilePaused(run runs.Run) string {
	paused := before(run, func(e runs.Event) bool { return e.Kind == runs.KindResume })
	return unless(paused.Result().Handled == 13 && len(paused.Alerts) == 1, "before the resume, %d were handled with the alerts %q", paused.Result().Handled, paused.Alerts)
}

// waitsBehindTheSlowOne counts the messages that were handled after message 0.
func waitsBehindTheSlowOne(want int) check {
	return func(run runs.Run) string {
		got := len(run.Result.Order) - 1 - slices.Index(run.Result.Order, 0)
		return unless(got == want && (want == 0 || run.Result.IdleMillis > 0), "%d waited with %d ms idle, want %d", got, run.Result.IdleMillis, want)
	}
}

func handsOver(cause string, toAnother bool) check {
	return func(run runs.Run) string {
		all := run.Result.Handovers
		return unless(len(all) > 0 && all[0].Cause == cause && (!toAnother || all[0].From != all[0].To), "the handovers are %+v", all)
	}
}

// comesBackAfter is a floor, so a slow machine cannot fail it.
func comesBackAfter(millis int64) check {
	return func(run runs.Run) string {
		return unless(run.Result.Failing.SpanMillis >= millis, "it came back after %d ms, before its timeout", run.Result.Failing.SpanMillis)
	}
}

// isOvertaken wants the reader to handle the first few, lose the rest of the 20, and go on with 21 and 22.
func isOvertaken(run runs.Run) string {
	r := run.Result
	expired := r.Unhandled[runs.Expired]
	return unless(run.Ended == runs.Settled && len(expired) > 0 && r.Handled+len(expired) == 22 && r.InOrder &&
		expired[0] == r.Handled-1 && expired[len(expired)-1] == 20, "it handled %v, and %v expired", r.Order, expired)
}

func isEvicted(how string, counted int) check {
	return func(run runs.Run) string {
		evicted := slices.ContainsFunc(run.Events, func(e runs.Event) bool { return e.Name == runs.LeftEvicted && strings.Contains(e.Text, how) })
		got := run.Result.Failing.Counters
		return unless(evicted && got["x-delivery-count"] == counted, "%s: %v, with %v, want %d counted", how, evicted, got, counted)
	}
}
