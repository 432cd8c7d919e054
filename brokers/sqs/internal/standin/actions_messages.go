package standin

import (
	"context"
	"crypto/md5"
	"fmt"
	"slices"
	"strconv"
	"time"
)

// This file has the actions on messages.

const (
	largestBatch = 10
	longestWait  = 20 * time.Second
)

// The JSON of the requests and of their results.
type (
	sendRequest struct {
		byURL
		Entries []struct {
			ID              string `json:"Id"`
			Body            string `json:"MessageBody"`
			Group           string `json:"MessageGroupId"`
			DeduplicationID string `json:"MessageDeduplicationId"`
		}
	}
	sendResult struct{ Successful []sentEntry }
	sentEntry  struct {
		ID               string `json:"Id"`
		MessageID        string `json:"MessageId"`
		MD5OfMessageBody string
	}
	receiveRequest struct {
		byURL
		MaxNumberOfMessages int32
		WaitTimeSeconds     int32
	}
	receiveResult   struct{ Messages []receivedMessage }
	receivedMessage struct {
		MessageID     string `json:"MessageId"`
		ReceiptHandle string
		Body          string
		MD5OfBody     string
		Attributes    struct{ ApproximateReceiveCount string }
	}
	answerRequest struct {
		byURL
		ReceiptHandle     string
		VisibilityTimeout int32
	}
)

// checksum is what the SDK compares with each body.
func checksum(body string) string { return fmt.Sprintf("%x", md5.Sum([]byte(body))) }

func (s *Server) sendMessageBatch(_ context.Context, request sendRequest) (result sendResult, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q, err := s.find(request.QueueURL)
	if err != nil {
		return result, err
	}
	if len(request.Entries) == 0 || len(request.Entries) > largestBatch {
		return result, refuse(invalidParameter, "a batch has from 1 to %d entries", largestBatch)
	}
	for _, entry := range request.Entries {
		if q.isFIFO && (entry.Group == "" || entry.DeduplicationID == "") {
			return result, refuse(invalidParameter, "a FIFO queue needs a MessageGroupId and a MessageDeduplicationId")
		}
	}
	now := time.Now()
	for _, entry := range request.Entries {
		id := q.send(entry.Body, entry.Group, entry.DeduplicationID, now)
		sent := sentEntry{ID: entry.ID, MessageID: strconv.Itoa(id), MD5OfMessageBody: checksum(entry.Body)}
		result.Successful = append(result.Successful, sent)
	}
	q.servePolls(now)
	return result, nil
}

// receiveMessage looks at the whole queue, where a short poll of AWS looks at a sample.
func (s *Server) receiveMessage(ctx context.Context, request receiveRequest) (receiveResult, error) {
	wait := time.Duration(request.WaitTimeSeconds) * time.Second
	most := max(int(request.MaxNumberOfMessages), 1)
	if most > largestBatch || wait < 0 || wait > longestWait {
		return receiveResult{}, refuse(invalidParameter, "a receive takes up to 10 messages, and waits up to 20 s")
	}
	p := &poll{most: most, served: make(chan struct{})}
	q, err := s.openPoll(request.QueueURL, p)
	if err != nil {
		return receiveResult{}, err
	}

	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	// Nothing tells of a visibility timeout that runs out, so a poll that waits looks for one now and then.
	ticker := time.NewTicker(timeoutCheckInterval)
	defer ticker.Stop()
	for {
		select {
		case <-p.served:
			return receiveResult{p.messages}, nil
		case <-ctx.Done():
			return s.closePoll(q, p), nil
		case <-ticker.C:
			s.mu.Lock()
			q.servePolls(time.Now())
			s.mu.Unlock()
		}
	}
}

func (s *Server) openPoll(url string, p *poll) (*queue, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	q, err := s.find(url)
	if err != nil {
		return nil, err
	}
	q.polls = append(q.polls, p)
	q.servePolls(time.Now())
	return q, nil
}

// closePoll returns what the poll got at the last moment, if anything.
func (s *Server) closePoll(q *queue, p *poll) receiveResult {
	s.mu.Lock()
	defer s.mu.Unlock()
	q.polls = slices.DeleteFunc(q.polls, func(other *poll) bool { return other == p })
	return receiveResult{p.messages}
}

func (s *Server) deleteMessage(_ context.Context, request answerRequest) (empty, error) {
	return empty{}, s.answer(request, (*queue).delete)
}

func (s *Server) changeMessageVisibility(_ context.Context, request answerRequest) (empty, error) {
	length := time.Duration(request.VisibilityTimeout) * time.Second
	if length < 0 || length > longestVisibility {
		return empty{}, refuse(invalidParameter, "a visibility timeout is from 0 to 12 hours")
	}
	return empty{}, s.answer(request, func(q *queue, r receipt, now time.Time) error { return q.hide(r, length, now) })
}

// answer applies a change to the message that a receipt handle names.
func (s *Server) answer(request answerRequest, change func(*queue, receipt, time.Time) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	q, err := s.find(request.QueueURL)
	if err != nil {
		return err
	}
	r, err := parseReceipt(request.ReceiptHandle)
	if err != nil {
		return err
	}
	now := time.Now()
	err = change(q, r, now)
	q.servePolls(now)
	return err
}
