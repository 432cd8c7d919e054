package report

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
)

// Sentence gives a run's outcome in one plain sentence. It follows from the
// result alone, whichever experiment produced it.
func Sentence(run runs.Run) string {
	r := run.Result
	if run.IsObserved() {
		return observedSentence(run)
	}
	if run.Ended == runs.Errored {
		return fmt.Sprintf("The run broke off with %s handled, so it proves nothing.", Count(r.Handled, "message"))
	}
	var clauses []string
	if f := r.Failing; f != nil && f.Attempts > 0 && (f.Fate != runs.Handled || f.Attempts > 1) {
		clauses = append(clauses, failingClause(r))
	}
	// A lone message that fails leaves nothing more to count.
	if len(clauses) == 0 || countMessages(r) > 1 {
		clauses = append(clauses, handledClause(run))
	}
	clauses = append(clauses, findings(r)...)
	if r.Replayed.Set {
		clauses = append(clauses, replayClause(run))
	}
	if r.RewindMissed && r.RereadBeforeReset.Set {
		clauses = append(clauses, "the run ended before it had finished its rewind")
	} else if r.RewindMissed {
		clauses = append(clauses, "the run never got to its rewind")
	}
	if r.Discrepancy != "" {
		clauses = append(clauses, "but "+r.Discrepancy)
	}
	return Capitalize(strings.Join(clauses, "; ")) + "."
}

func failingClause(r runs.Result) string {
	f := r.Failing
	subject, attempts := fmt.Sprintf("message #%d", f.Message), Count(f.Attempts, "attempt")
	if span := time.Duration(f.SpanMillis) * time.Millisecond; span >= time.Second && f.Fate != runs.Looping && f.Fate != runs.Blocking {
		attempts += " over " + Seconds(span)
	}
	if r.Readers > 1 {
		attempts += fmt.Sprintf(" by %d readers together", r.Readers)
	}
	switch f.Fate {
	case runs.Handled:
		return fmt.Sprintf("%s succeeded after %s%s", subject, attempts, overtaken(r))
	case runs.Looping:
		return fmt.Sprintf("%s was still looping after %s", subject, attempts)
	case runs.Blocking:
		return fmt.Sprintf("%s still held up the offset after %s", subject, attempts)
	case runs.Dropped:
		return fmt.Sprintf("%s was silently dropped after %s", subject, attempts)
	case runs.Exhausted:
		return fmt.Sprintf("the broker gave up on %s after %s", subject, attempts)
	case runs.Expired:
		return fmt.Sprintf("%s expired after %s", subject, attempts)
	case runs.Pending:
		return fmt.Sprintf("%s was still pending after %s", subject, attempts)
	case runs.Unknown:
		return fmt.Sprintf("%s had no known fate after %s", subject, attempts)
	}
	return fmt.Sprintf("%s was %s after %s", subject, f.Fate, attempts)
}

// overtaken says how far a retried message fell behind.
func overtaken(r runs.Result) string {
	switch {
	case r.InOrder && r.Readers <= 1 && !slices.IsSorted(r.Order):
		return ", in its place within its own key"
	case r.InOrder:
		return ", in its place"
	case r.Readers > 1:
		return ""
	}
	ahead := 0
	for _, message := range r.Order[:max(slices.Index(r.Order, r.Failing.Message), 0)] {
		if message > r.Failing.Message {
			ahead++
		}
	}
	if ahead == 0 {
		return ""
	}
	return ", overtaken by " + Count(ahead, "later message")
}

func countMessages(r runs.Result) (total int) {
	for _, count := range r.Fates {
		total += count
	}
	return total
}

func handledClause(run runs.Run) string {
	r, total := run.Result, countMessages(run.Result)
	clause := fmt.Sprintf("%s of %s were handled", Number(r.Handled), Count(total, "message"))
	switch {
	case total == 1 && r.Handled == 1:
		clause = "the one message was handled"
	case r.Handled == 0 && r.Handles > 0:
		return fmt.Sprintf("the work was done %s, but the broker took no ack", Count(r.Handles, "time"))
	case total == 1:
		clause = "the one message was not handled"
	case readersDiffer(r):
		clause = fmt.Sprintf("of %s, %s", Count(total, "message"), readerShares(r))
	case r.Handled == total && r.Fates[runs.Handled] < total:
		clause = fmt.Sprintf("%s of %s were handled by every reader", Number(r.Fates[runs.Handled]), Count(total, "message"))
	case r.Handled == total:
		clause = fmt.Sprintf("all %s were handled", Count(total, "message"))
	case r.Handled == 1:
		clause = fmt.Sprintf("1 of %s was handled", Count(total, "message"))
	}
	switch {
	case r.Fates[runs.Blocked] > 0:
		clause += fmt.Sprintf(", with %s stuck behind it", Number(r.Fates[runs.Blocked]))
	case r.Fates[runs.Pending] > 0 && run.Ended == runs.Cancelled:
		clause += " before the run was stopped"
	case r.Fates[runs.Pending] > 0 && run.Ended == runs.Settled:
		clause += fmt.Sprintf(", with %s left for a reader that is away", Number(r.Fates[runs.Pending]))
	case r.Fates[runs.Pending] > 0 && r.EndedBy != "":
		clause += " before " + r.EndedBy + " ended the run"
	case r.Fates[runs.Pending] > 0:
		clause += " before the budget ran out"
	case !r.InOrder && len(brokenKeys(r)) == 1:
		clause += ", with key " + brokenKeys(r)[0] + " out of order"
	case !r.InOrder:
		clause += ", out of order"
	}
	return clause
}

func replayClause(run runs.Run) string {
	replayed := run.Result.Replayed.N
	switch {
	case run.Ended != runs.Settled:
		return fmt.Sprintf("the run ended with %s read again", Number(replayed))
	case replayed == 0:
		return "none could be read again"
	}
	return fmt.Sprintf("a rewind brought %s back", Number(replayed))
}
