package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
)

// namedReaders is how many readers a sentence will name.
const namedReaders = 4

// notableIdle is the idle time from which it is a finding, and not the gaps between deliveries.
const notableIdle = time.Second

// findings are a sentence's clauses about all but the failing message and the count of those handled.
func findings(r runs.Result) (clauses []string) {
	add := func(wanted bool, format string, args ...any) {
		if wanted {
			clauses = append(clauses, fmt.Sprintf(format, args...))
		}
	}
	for _, fate := range runs.Fates() {
		if others := besidesTheFailing(r, fate); len(others) > 0 {
			clauses = append(clauses, lossClause(r, fate, others))
		}
	}
	if len(r.Handovers) > 0 && r.Fates[runs.Handled] == countMessages(r) {
		clauses = append(clauses, handoverClause(r.Handovers))
	}
	add(r.Duplicates == 1, "1 handling was a duplicate")
	add(r.Duplicates > 1, "%s handlings were duplicates", Number(r.Duplicates))
	add(len(r.Alerts) > 0, "an alert said that %s", last(r.Alerts))
	add(len(r.Refused) > 0, "the broker refused %s", and(mapped(r.Refused, func(f runs.Refusal) string { return f.Reader })))
	add(len(r.StaleKeys) > 0, "a reader's table is left stale for %s", and(r.StaleKeys))
	add(r.StaleKeys != nil && len(r.StaleKeys) == 0, "no table is left stale")
	if len(r.PerConsumer) > 1 && r.Handled > 0 && !readersDiffer(r) && len(r.Handovers) == 0 && r.StaleKeys == nil {
		clauses = append(clauses, spreadClause(r))
		add(countIdle(r) == 0 && idleTime(r) >= notableIdle, "idle consumers spent %s beside a backlog", Seconds(idleTime(r)))
		kept := keysKept(r)
		add(hasSharedKeys(r) && kept == len(r.ByKey), "each key stayed with one consumer")
		add(hasSharedKeys(r) && kept < len(r.ByKey), "%d of %d keys went to several", len(r.ByKey)-kept, len(r.ByKey))
	}
	return clauses
}

func last(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return texts[len(texts)-1]
}

func and(names []string) string {
	switch {
	case len(names) > namedReaders:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:namedReaders-1], ", "), len(names)-namedReaders+1)
	case len(names) > 1:
		return strings.Join(names[:len(names)-1], ", ") + " and " + last(names)
	}
	return last(names)
}

func besidesTheFailing(r runs.Result, fate runs.Fate) []int {
	return slices.DeleteFunc(slices.Clone(r.Unhandled[fate]), func(message int) bool {
		return r.Failing != nil && r.Failing.Message == message && r.Failing.Attempts > 0
	})
}

func lossClause(r runs.Result, fate runs.Fate, messages []int) string {
	count, were := Number(len(messages)), "were"
	if len(messages) == 1 {
		were = "was"
	}
	switch {
	case fate == runs.Expired:
		return fmt.Sprintf("%s expired unread (#%s)", count, Ranges(messages))
	case fate == runs.Missed:
		return fmt.Sprintf("%s %s missed for good", count, were)
	case fate == runs.Compacted:
		return fmt.Sprintf("%s %s compacted away", count, were)
	case r.Failing != nil && r.Failing.Fate == fate:
		return fmt.Sprintf("%s that never failed %s %s with it", count, were, fate)
	}
	return fmt.Sprintf("%s %s %s (#%s)", count, were, fate, Ranges(messages))
}

func handoverClause(handovers []runs.Handover) string {
	h, after := handovers[0], Lapse(handovers[0].AfterMillis)
	if h.Cause == runs.ByLeaving {
		return fmt.Sprintf("#%d came again %s after %s left with it unanswered", h.Message, after, h.From)
	}
	if h.Cause != runs.ByCrash {
		return fmt.Sprintf("after a %s #%d went from %s to %s, %s after its delivery", h.Cause, h.Message, h.From, h.To, after)
	}
	if h.From == h.To {
		return fmt.Sprintf("%s got #%d again %s after its crash", h.To, h.Message, after)
	}
	return fmt.Sprintf("%s got #%d %s after %s crashed", h.To, h.Message, after, h.From)
}

func readersDiffer(r runs.Result) bool {
	return len(r.ByReader) <= namedReaders &&
		slices.ContainsFunc(r.ByReader, func(reader runs.ReaderResult) bool { return reader.Handled != r.ByReader[0].Handled })
}

func readerShares(r runs.Result) string {
	shares := mapped(r.ByReader, func(reader runs.ReaderResult) string { return reader.Reader + " " + Number(reader.Handled) })
	shares[0] = r.ByReader[0].Reader + " handled " + Number(r.ByReader[0].Handled)
	return and(shares)
}

func idleTime(r runs.Result) time.Duration { return time.Duration(r.IdleMillis) * time.Millisecond }

// hasSharedKeys is true where one reader has more keys than busy consumers, so that it is worth asking who had which.
func hasSharedKeys(r runs.Result) bool {
	return r.Readers <= 1 && len(r.PerConsumer) > 1 && len(r.ByKey) > len(r.PerConsumer)-countIdle(r)
}

// keysKept counts the keys that had one consumer.
func keysKept(r runs.Result) (kept int) {
	for _, key := range r.ByKey {
		if len(key.Consumers) == 1 {
			kept++
		}
	}
	return kept
}

func brokenKeys(r runs.Result) (broken []string) {
	for _, key := range r.ByKey {
		if !key.InOrder {
			broken = append(broken, key.Key)
		}
	}
	return broken
}

func countIdle(r runs.Result) (idle int) {
	for _, handles := range r.PerConsumer {
		if handles == 0 {
			idle++
		}
	}
	return idle
}

func spreadClause(r runs.Result) string {
	consumers, idle := len(r.PerConsumer), countIdle(r)
	least, most := slices.Min(r.PerConsumer), slices.Max(r.PerConsumer)
	switch {
	case idle > 0:
		return fmt.Sprintf("%d of %d consumers sat idle", idle, consumers)
	case least == r.Handled && len(r.Fates) == 1 && r.Fates[runs.Handled] > 0:
		return fmt.Sprintf("each of the %d consumers handled every one", consumers)
	case least == most:
		return fmt.Sprintf("the %d consumers handled %s each", consumers, Number(most))
	}
	return fmt.Sprintf("the %d consumers handled %s to %s each", consumers, Number(least), Number(most))
}
