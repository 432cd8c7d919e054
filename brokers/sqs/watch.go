package sqs

import (
	"context"
	"errors"
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"golang.org/x/sync/errgroup"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/capability"
	"ackscope/internal/parse"
	"ackscope/runs"
	"ackscope/runs/witness"
)

const (
	// listPage is the most queues that one request lists.
	listPage = 1000
	// listedSideBySide is how many queues' attributes are read at once.
	listedSideBySide = 16
)

// watcher watches one of the user's own queues. It reads only attributes, since a receive counts as a delivery.
type watcher struct {
	*client
	// Find sets these. deadLetterURL is empty if there is no such queue, or the user may not read it.
	name, url, deadLetterURL string
	terms                    string

	pane  *witness.Pane // the one that all consumers share; nil before the first poll
	trend trend
}

var (
	_ brokers.Watcher             = (*watcher)(nil)
	_ capability.CoverageReporter = (*watcher)(nil)
)

func dialWatcher(ctx context.Context, at brokers.Endpoint) (brokers.Watcher, error) {
	c, err := dial(ctx, at)
	if err != nil {
		return nil, err
	}
	w := &watcher{client: c}
	if c.isAWS() {
		w.trend.lag = lagOnAWS
	}
	return w, nil
}

// Close ends its connections.
func (w *watcher) Close() { w.close() }

// Sight tells the user what a watch of a queue can and cannot see.
func (w *watcher) Sight() string {
	return "It sees counts, and no message or consumer: a receive would use up one of a message's deliveries."
}

// LookedAt names the figures that the watch reads.
func (w *watcher) LookedAt() string {
	if w.deadLetterURL == "" {
		return "the queue's counts"
	}
	return "the counts of the queue and of its dead-letter queue"
}

// Blind says why those figures cannot show that all is well, or is empty if they can.
func (w *watcher) Blind() string {
	if doubt := w.trend.doubt(); doubt != "" {
		return doubt
	}
	if w.trend.latest.limit.Set && w.deadLetterURL == "" {
		return "it cannot read the dead-letter queue " + w.trend.latest.deadLetterQueue
	}
	return ""
}

// List gives every queue with its counts.
func (w *watcher) List(ctx context.Context, _ []string) ([]brokers.Watchable, error) {
	var urls []string
	pages := sqs.NewListQueuesPaginator(w.api, &sqs.ListQueuesInput{MaxResults: aws.Int32(listPage)})
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if errorCode(err) == codeAccessDenied {
			return nil, brokers.Denied("listing the queues needs sqs:ListQueues; or name one, as in `ackscope watch sqs QUEUE`")
		}
		if err != nil {
			return nil, explain(err)
		}
		urls = append(urls, page.QueueUrls...)
	}

	all := make([]brokers.Watchable, len(urls))
	var together errgroup.Group
	together.SetLimit(listedSideBySide)
	for i, url := range urls {
		together.Go(func() (err error) {
			all[i], err = w.glanceAt(ctx, url)
			return err
		})
	}
	return all, together.Wait()
}

func (w *watcher) glanceAt(ctx context.Context, url string) (brokers.Watchable, error) {
	name := path.Base(url)
	found, err := w.attributesOf(ctx, url)
	if isMissingQueue(err) || errors.Is(err, brokers.ErrDenied) {
		return brokers.Watchable{Name: name, State: "its attributes cannot be read"}, nil
	}
	return brokers.Watchable{Name: name, State: found.counts() + "; " + found.redrive(), Backlog: found.stored()}, err
}

// redrive says what becomes of a message that keeps failing.
func (a attributes) redrive() string {
	if !a.limit.Set {
		return "no dead-letter queue"
	}
	return fmt.Sprintf("maxReceiveCount %d, then to %s", a.limit.N, a.deadLetterQueue)
}

// Find chooses the queue to watch, by its name.
func (w *watcher) Find(ctx context.Context, words []string) (_ runs.Rules, err error) {
	if len(words) == 0 {
		return runs.Rules{}, brokers.ErrIncomplete
	}
	w.name = strings.Join(words, " ")
	w.url, err = w.queueURL(ctx, w.name)
	if isMissingQueue(err) || errorCode(err) == "InvalidParameterValue" {
		return runs.Rules{}, brokers.Invalid(
			"there is no queue %q, or you lack sqs:GetQueueUrl on it; give its name, and not its URL. "+
				"`ackscope watch sqs` lists them", w.name)
	}
	var found attributes
	if err == nil {
		found, err = w.attributesOf(ctx, w.url)
	}
	if errors.Is(err, brokers.ErrDenied) && errorCode(err) == codeAccessDenied {
		return runs.Rules{}, brokers.Denied("a watch needs sqs:GetQueueUrl and sqs:GetQueueAttributes on %s", w.name)
	}
	if err != nil {
		return runs.Rules{}, err
	}
	w.terms = found.terms()
	return found.rules(), w.findDeadLetterQueue(ctx, found.deadLetterQueue)
}

func (a attributes) terms() string {
	kind := "a standard queue"
	if a.isFIFO {
		kind = "a FIFO queue"
	}
	return fmt.Sprintf("%s; visibility timeout %s; %s", kind, parse.Spell(a.visibilityTimeout), a.redrive())
}

// findDeadLetterQueue passes over one that the user may not read.
func (w *watcher) findDeadLetterQueue(ctx context.Context, name string) error {
	if name == "" {
		return nil
	}
	url, err := w.queueURL(ctx, name)
	if err == nil {
		_, err = w.attributesOf(ctx, url)
	}
	if isMissingQueue(err) || errors.Is(err, brokers.ErrDenied) {
		return nil
	}
	w.deadLetterURL = url
	return err
}

// Poll reads the counts, and warns of new dead letters, and of a backlog that has not shrunk for patience.
func (w *watcher) Poll(ctx context.Context, to *witness.Witness, patience time.Duration) error {
	if w.pane == nil {
		w.pane = to.Join(w.name)
		to.Record(runs.Event{Kind: runs.KindTerms, Text: w.terms})
	}
	next, err := w.read(ctx)
	if err != nil {
		w.trend.interrupt()
		return err
	}
	w.trend.add(next, patience)
	next.recordGauges(to.Record)
	if w.deadLetterURL != "" {
		to.Record(adapter.Gauge("dead letters", next.deadLetters))
	}
	to.Describe(w.pane, "SQS does not know its consumers; the queue has "+next.counts())

	// An empty text withdraws a warning.
	to.Warn("dead letters", w.trend.newDeadLetters())
	to.Warn("stuck", w.trend.stall())
	return nil
}

func (w *watcher) read(ctx context.Context) (reading, error) {
	found, err := w.attributesOf(ctx, w.url)
	var deadLetters attributes
	if err == nil && w.deadLetterURL != "" {
		deadLetters, err = w.attributesOf(ctx, w.deadLetterURL)
	}
	if isMissingQueue(err) {
		err = brokers.Refused("the queue, or its dead-letter queue, no longer exists")
	}
	return reading{attributes: found, deadLetters: deadLetters.stored(), at: time.Now()}, err
}
