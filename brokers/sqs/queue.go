package sqs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/aws/aws-sdk-go-v2/service/sqs/types"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// newQueueWait is how long AWS asks that a new queue be left alone.
const newQueueWait = time.Second

// queue is the driver of one run, and its one reader.
type queue struct {
	*client
	kind queueType

	// Create sets these.
	spec    brokers.Spec
	created []brokers.Resource
	// urls has those of the queues that the server has confirmed, by their names.
	urls        map[string]string
	url         string
	deadLetters deadLetterQueue
	asCreated   attributes

	// NewReader sets these.
	reader   string
	progress *adapter.Progress

	messages tracker
	expired  []int
	// leftPolls are the receives of consumers that have left. See consumer.Leave.
	leftPolls []*poll
}

var (
	_ brokers.Driver    = (*queue)(nil)
	_ brokers.Remover   = (*queue)(nil)
	_ brokers.Describer = (*queue)(nil)
)

func dialQueue(ctx context.Context, at brokers.Endpoint, kind queueType) (brokers.Driver, error) {
	c, err := dial(ctx, at)
	if err != nil {
		return nil, err
	}
	return &queue{client: c, kind: kind}, nil
}

// Create makes the queue and, for a run with a limit, its dead-letter queue. It reads the settings back.
func (q *queue) Create(ctx context.Context, spec brokers.Spec) error {
	q.spec = spec
	names := namesOf(spec, q.kind)
	if err := names.check(); err != nil {
		return err
	}
	wanted, err := q.wantedAttributes()
	if err != nil {
		return err
	}
	q.created = names.resources()
	q.urls = map[string]string{}
	if names.deadLetters != "" {
		if wanted["RedrivePolicy"], err = q.createDeadLetterQueue(ctx, names.deadLetters); err != nil {
			return err
		}
	}
	q.url, q.asCreated, err = q.createQueue(ctx, names.main, wanted)
	return err
}

// wantedAttributes gives the knobs as the queue's attributes. It refuses what the server would ignore.
func (q *queue) wantedAttributes() (map[string]string, error) {
	wanted := map[string]string{}
	if timeout := q.spec.Settings.AckTimeout; timeout > 0 {
		wanted["VisibilityTimeout"] = fmt.Sprint(seconds(timeout))
	}
	if ttl := ttlKnob.In(q.spec.Settings); ttl > 0 {
		if q.broker.Product == elasticMQ {
			return nil, brokers.Unsupported("ElasticMQ takes a MessageRetentionPeriod and ignores it; " +
				"leave ttl out, or use the stand-in with --sqs embedded")
		}
		wanted["MessageRetentionPeriod"] = fmt.Sprint(seconds(ttl))
	}
	return wanted, nil
}

// createDeadLetterQueue returns the redrive policy that leads to it.
func (q *queue) createDeadLetterQueue(ctx context.Context, name string) (policy string, _ error) {
	url, created, err := q.createQueue(ctx, name, map[string]string{})
	if err != nil {
		return "", err
	}
	q.deadLetters.url = url
	limit := json.Number(strconv.Itoa(q.spec.Settings.Limit.Count.N))
	text, err := json.Marshal(redrivePolicy{Target: created.arn, MaxReceiveCount: limit})
	return string(text), err
}

func (q *queue) createQueue(ctx context.Context, name string, wanted map[string]string) (string, attributes, error) {
	if q.kind == fifo {
		wanted["FifoQueue"] = "true"
	}
	created, err := q.api.CreateQueue(ctx, &sqs.CreateQueueInput{QueueName: &name, Attributes: wanted})
	if err != nil {
		return "", attributes{}, fmt.Errorf("creating the queue %s: %w", name, explain(err))
	}
	if q.isAWS() {
		time.Sleep(newQueueWait)
	}
	url := aws.ToString(created.QueueUrl)
	q.urls[name] = url
	found, err := q.attributesOf(ctx, url)
	return url, found, err
}

// NewReader gives the queue itself, since its consumers all share it.
func (q *queue) NewReader(_ context.Context, name string) (brokers.Reader, error) {
	q.reader = name
	q.progress = adapter.NewProgress(q.spec, name, inProgressKnob.In(q.spec.Settings))
	return q, nil
}

// Publish sends ten messages at a time. On a FIFO queue a message's key is its group.
func (q *queue) Publish(ctx context.Context, messages []brokers.Message) error {
	if err := q.awaitLeftPolls(ctx); err != nil {
		return err
	}
	for batch := range slices.Chunk(messages, largestBatch) {
		if err := q.sendBatch(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (q *queue) sendBatch(ctx context.Context, batch []brokers.Message) error {
	request := &sqs.SendMessageBatchInput{QueueUrl: &q.url}
	for _, m := range batch {
		id := strconv.Itoa(m.Number)
		entry := types.SendMessageBatchRequestEntry{Id: &id, MessageBody: aws.String(string(adapter.Body(m)))}
		if q.kind == fifo {
			entry.MessageGroupId = &m.Key
			entry.MessageDeduplicationId = &id
		}
		request.Entries = append(request.Entries, entry)
		q.messages.noteSent(m.Number) // before a consumer can get it
	}
	sent, err := q.api.SendMessageBatch(ctx, request)
	if err != nil {
		return explain(err)
	}
	for _, m := range batch {
		isThis := func(entry types.SendMessageBatchResultEntry) bool {
			return aws.ToString(entry.Id) == strconv.Itoa(m.Number)
		}
		if slices.ContainsFunc(sent.Successful, isThis) {
			q.spec.Record(adapter.Published(m))
		}
	}
	if len(sent.Failed) > 0 {
		failed := sent.Failed[0]
		return fmt.Errorf("#%s was not taken: %s: %s",
			aws.ToString(failed.Id), aws.ToString(failed.Code), aws.ToString(failed.Message))
	}
	return nil
}

// Close deletes the run's queues.
func (q *queue) Close(ctx context.Context) error {
	defer q.close()
	for _, left := range q.leftPolls {
		left.abort()
	}
	return q.Remove(ctx, q.created)
}

// Remove deletes queues by their names.
func (q *queue) Remove(ctx context.Context, resources []brokers.Resource) (failed error) {
	for _, resource := range resources {
		if err := q.deleteQueue(ctx, resource.Name); err != nil && !isMissingQueue(err) {
			failed = errors.Join(failed, fmt.Errorf("deleting the %s: %w", resource, err))
		}
	}
	return failed
}

// deleteQueue asks for the URL only if it must. AWS tells a user who may not ask that there is no such queue.
func (q *queue) deleteQueue(ctx context.Context, name string) (err error) {
	url, isKnown := q.urls[name]
	if !isKnown {
		if url, err = q.queueURL(ctx, name); err != nil {
			return err
		}
	}
	_, err = q.api.DeleteQueue(ctx, &sqs.DeleteQueueInput{QueueUrl: &url}, safeToRepeat)
	return explain(err)
}

// Rules are those that the queue reported when it was new.
func (q *queue) Rules() runs.Rules { return q.asCreated.rules() }

// AwaitAssignments has nothing to wait for: SQS does not know its consumers.
func (q *queue) AwaitAssignments(context.Context) error { return nil }

// Rewind does nothing, since a deleted message is gone.
func (q *queue) Rewind(context.Context) error { return nil }
