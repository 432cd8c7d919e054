package standin

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file has the actions on whole queues.

const (
	account   = "000000000000"
	arnPrefix = "arn:aws:sqs:us-east-1:" + account + ":"
)

var queueName = regexp.MustCompile(`^([\w-]{1,80}|[\w-]{1,75}\.fifo)$`)

// The JSON of the requests and of their results.
type (
	byName struct{ QueueName string }
	byURL  struct {
		QueueURL string `json:"QueueUrl"`
	}
	newQueueRequest struct {
		QueueName  string
		Attributes map[string]string
	}
	queueAttributes struct{ Attributes map[string]string }
	queueList       struct {
		QueueURLs []string `json:"QueueUrls"`
	}
	empty struct{}
)

func (s *Server) urlOf(name string) byURL { return byURL{s.address + "/" + account + "/" + name} }

// find takes a queue's name or its URL. The caller holds mu.
func (s *Server) find(nameOrURL string) (*queue, error) {
	q := s.queues[path.Base(nameOrURL)]
	if q == nil {
		return nil, refuse("QueueDoesNotExist", "there is no such queue")
	}
	return q, nil
}

func (s *Server) createQueue(_ context.Context, request newQueueRequest) (byURL, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	name := request.QueueName
	isFIFO := request.Attributes["FifoQueue"] == "true"
	if !queueName.MatchString(name) || strings.HasSuffix(name, ".fifo") != isFIFO {
		return byURL{}, refuse(invalidParameter,
			"a name has up to 80 letters, digits, - and _, and ends in .fifo exactly if the queue is FIFO")
	}
	if s.queues[name] != nil {
		return byURL{}, refuse("QueueNameExists", "a queue of that name exists")
	}
	q := newQueue(isFIFO)
	for attribute, value := range request.Attributes {
		if err := s.setAttribute(q, attribute, value); err != nil {
			return byURL{}, err
		}
	}
	s.queues[name] = q
	return s.urlOf(name), nil
}

func (s *Server) setAttribute(q *queue, name, value string) (err error) {
	switch name {
	case "FifoQueue":
	case "VisibilityTimeout":
		q.visibilityTimeout, err = parseSeconds(name, value, 0, longestVisibility)
	case "MessageRetentionPeriod":
		q.retention, err = parseSeconds(name, value, shortestRetention, longestRetention)
	case "RedrivePolicy":
		err = s.setRedrivePolicy(q, value)
	default:
		err = refuse("InvalidAttributeName", "the stand-in has no attribute %q", name)
	}
	return err
}

func parseSeconds(name, value string, least, most time.Duration) (time.Duration, error) {
	seconds, err := strconv.ParseInt(value, 10, 32)
	length := time.Duration(seconds) * time.Second
	if err != nil || length < least || length > most {
		return 0, refuse(invalidAttribute, "%s must be from %.0f to %.0f", name, least.Seconds(), most.Seconds())
	}
	return length, nil
}

func (s *Server) setRedrivePolicy(q *queue, text string) error {
	var policy struct {
		DeadLetterTargetArn string
		MaxReceiveCount     json.Number
	}
	if err := json.Unmarshal([]byte(text), &policy); err != nil {
		return refuse(invalidAttribute, "RedrivePolicy is not the JSON of one")
	}
	limit, err := strconv.Atoi(policy.MaxReceiveCount.String())
	if err != nil || limit < 1 || limit > mostReceives {
		return refuse(invalidAttribute, "maxReceiveCount must be from 1 to %d", mostReceives)
	}
	target := s.queues[strings.TrimPrefix(policy.DeadLetterTargetArn, arnPrefix)]
	if target == nil || target.isFIFO != q.isFIFO {
		return refuse(invalidAttribute, "the dead-letter queue must exist, and be of the same type")
	}
	q.redrivePolicy = text
	q.maxReceiveCount = limit
	q.deadLetters = target
	return nil
}

func (s *Server) getQueueURL(_ context.Context, request byName) (byURL, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.find(request.QueueName)
	return s.urlOf(request.QueueName), err
}

// getQueueAttributes gives all that it has. Its counts are exact, where those of AWS may lag.
func (s *Server) getQueueAttributes(_ context.Context, request byURL) (queueAttributes, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q, err := s.find(request.QueueURL)
	if err != nil {
		return queueAttributes{}, err
	}
	visible, inFlight := q.count(time.Now())
	all := map[string]string{
		"QueueArn":                              arnPrefix + path.Base(request.QueueURL),
		"ApproximateNumberOfMessages":           strconv.Itoa(visible),
		"ApproximateNumberOfMessagesNotVisible": strconv.Itoa(inFlight),
		"ApproximateNumberOfMessagesDelayed":    "0",
		"VisibilityTimeout":                     strconv.Itoa(int(q.visibilityTimeout.Seconds())),
		"MessageRetentionPeriod":                strconv.Itoa(int(q.retention.Seconds())),
	}
	if q.isFIFO {
		all["FifoQueue"] = "true"
	}
	if q.deadLetters != nil {
		all["RedrivePolicy"] = q.redrivePolicy
	}
	return queueAttributes{all}, nil
}

func (s *Server) listQueues(context.Context, empty) (list queueList, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(s.queues)) {
		list.QueueURLs = append(list.QueueURLs, s.urlOf(name).QueueURL)
	}
	return list, nil
}

func (s *Server) deleteQueue(_ context.Context, request byURL) (empty, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err := s.find(request.QueueURL)
	delete(s.queues, path.Base(request.QueueURL))
	return empty{}, err
}
