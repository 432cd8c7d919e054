package appcheck

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"ackscope/brokers"
	"ackscope/internal/traffic"
)

// The words by which people name the queues beside a work queue.
var (
	deadLetterWords = []string{
		"dlq", "dlt", "dlx", "xq", "dead", "deadletter", "deadletters", "poison", "parking", "parked",
		"error", "errors", "failed", "failures", "fault", "faults",
	}
	delayWords = []string{"dq", "delay", "delayed", "wait", "backoff"}
	retryWords = slices.Concat(delayWords, []string{"retry", "retries"})
	sideWords  = slices.Concat(deadLetterWords, retryWords)
)

// word matches "orders" and "Retry" in ordersRetry, and "DQ" in orders.DQ.
var word = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)

func wordsOf(name string) (words []string) {
	for _, found := range word.FindAllString(name, -1) {
		words = append(words, strings.ToLower(found))
	}
	return words
}

// hasWord reports whether a name has one of the words, and another name does not have that one.
func hasWord(name, unlike string, words []string) bool {
	return slices.ContainsFunc(wordsOf(name), func(w string) bool {
		return slices.Contains(words, w) && !slices.Contains(wordsOf(unlike), w)
	})
}

// isNamedBeside reports whether a name is that of a retry or dead-letter queue for another, as orders.DQ is for orders.
func isNamedBeside(name, work string) bool {
	isSideWord := func(w string) bool { return slices.Contains(sideWords, w) }
	others := slices.DeleteFunc(wordsOf(name), isSideWord)
	isShared := func(w string) bool { return slices.Contains(wordsOf(work), w) }
	return hasWord(name, work, sideWords) && (len(others) == 0 || slices.ContainsFunc(others, isShared))
}

// candidates leaves out of an app's subscriptions those that it does not take its work from.
func candidates(
	all []traffic.Subscription, named string, isSideQueue func(queue, of string) bool,
) []traffic.Subscription {
	keep := func(wanted func(traffic.Subscription) bool) []traffic.Subscription {
		return slices.DeleteFunc(slices.Clone(all), func(s traffic.Subscription) bool { return !wanted(s) })
	}
	if named != "" {
		all = keep(func(s traffic.Subscription) bool { return s.Queue == named || s.Group == named || s.Label() == named })
	} else {
		all = keep(func(s traffic.Subscription) bool { return !s.Private })
	}
	if primary := keep(func(s traffic.Subscription) bool { return !s.Secondary }); len(primary) > 0 {
		all = primary
	}
	return keep(func(s traffic.Subscription) bool {
		return !slices.ContainsFunc(all, func(other traffic.Subscription) bool {
			return isNamedBeside(s.Label(), other.Label()) || isSideQueue(s.Queue, other.Queue)
		})
	})
}

// mayPrecedeWork reports whether a subscription could be a side or a control one, whose app has yet to start its work.
func mayPrecedeWork(s traffic.Subscription) bool {
	return s.Secondary || hasWord(s.Label(), "", sideWords)
}

func labelsOf(subscriptions []traffic.Subscription) string {
	var labels []string
	for _, s := range subscriptions {
		labels = append(labels, s.Label())
	}
	slices.Sort(labels)
	const mostNamed = 20
	if more := len(labels) - mostNamed; more > 0 {
		labels = append(labels[:mostNamed], fmt.Sprintf("and %d more", more))
	}
	return strings.Join(labels, ", ")
}

func errDoubt(among []traffic.Subscription) error {
	return brokers.Invalid("the app takes work from %d places, so nothing was published; name one with --queue: %s",
		len(among), labelsOf(among))
}

// whyNoQueue says what the app did in the place of consuming from a queue that the check can publish to.
func whyNoQueue(all []traffic.Subscription, named string, exits []Exit, hasConnected bool) string {
	switch {
	case len(candidates(all, named, func(string, string) bool { return false })) > 0:
		return fmt.Sprintf("the app did not settle on one queue; it consumed from %s", labelsOf(all))
	case len(all) > 0 && named != "":
		return fmt.Sprintf("the app did not consume from %s, which --queue names, but from %s", named, labelsOf(all))
	case len(all) > 0:
		return fmt.Sprintf("the app consumed only from private queues, %s; to check one of those, name it with --queue",
			labelsOf(all))
	}
	what := "never connected. It must use the address that the check gives it: in ACKSCOPE_URL, " +
		"in the variable that --env names, or in the place of {{url}} in its arguments"
	if hasConnected {
		what = "connected, but never consumed anything. If it expects its queue, topic or stream to exist, " +
			"create that in the same command, or name a broker that has it"
	}
	if len(exits) > 0 {
		return fmt.Sprintf("the app %s. It %s", describeExits(exits), what)
	}
	return "the app " + what
}
