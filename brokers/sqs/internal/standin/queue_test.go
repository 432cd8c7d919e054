package standin

import (
	"bytes"
	"context"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"
)

// These tests hold the stand-in to the rules that AWS documents and ElasticMQ does not follow.
// The rest are compared with ElasticMQ itself.

var start = time.Unix(0, 0)

// queueWith sends one message for each body. Its first letter is its group.
func queueWith(isFIFO bool, bodies ...string) *queue {
	q := newQueue(isFIFO)
	for _, body := range bodies {
		q.send(body, body[:1], body, start)
	}
	return q
}

func bodiesOf(messages []*message) (bodies []string) {
	for _, m := range messages {
		bodies = append(bodies, m.body)
	}
	return bodies
}

func TestAStandardQueueMovesAMessageToTheBackAfterThreeReceives(t *testing.T) {
	q := queueWith(false, "a", "b")
	var got []string
	for range 4 {
		m := q.receive(1, start)[0]
		got = append(got, m.body)
		if err := q.hide(m.receipt(), 0, start); err != nil {
			t.Fatal(err)
		}
	}
	if want := []string{"a", "a", "a", "b"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestRetentionRemovesAMessageInFlightToo(t *testing.T) {
	q := queueWith(false, "a", "b")
	q.retention = time.Minute
	q.receive(1, start.Add(59*time.Second))
	if visible, inFlight := q.count(start.Add(time.Minute)); visible+inFlight > 0 {
		t.Errorf("%d are visible, and %d in flight", visible, inFlight)
	}
}

func TestADeleteAfterTheVisibilityTimeout(t *testing.T) {
	late := start.Add(defaultVisibility)
	for _, test := range []struct {
		isFIFO, isReceivedAgain bool
		isRefused, deletes      bool
	}{
		{isFIFO: false, isReceivedAgain: false, deletes: true},
		{isFIFO: false, isReceivedAgain: true},
		{isFIFO: true, isReceivedAgain: false, isRefused: true},
		{isFIFO: true, isReceivedAgain: true, isRefused: true},
	} {
		q := queueWith(test.isFIFO, "a")
		first := q.receive(1, start)[0].receipt()
		if test.isReceivedAgain {
			q.receive(1, late)
		}
		err := q.delete(first, late)
		if (err != nil) != test.isRefused || (len(q.messages) == 0) != test.deletes {
			t.Errorf("%+v: it gives %v, and leaves %d", test, err, len(q.messages))
		}
	}
}

func TestASecondDeleteSucceedsAndAReleaseAfterItDoesNot(t *testing.T) {
	q := queueWith(false, "a")
	r := q.receive(1, start)[0].receipt()
	first := q.delete(r, start)
	second := q.delete(r, start)
	if first != nil || second != nil || q.hide(r, 0, start) == nil {
		t.Error("it answers otherwise")
	}
}

func TestAFIFOReceiveTakesOneGroupFirstAndPassesOverABusyOne(t *testing.T) {
	q := queueWith(true, "a1", "b1", "a2", "b2", "a3", "c1")
	for _, want := range [][]string{{"a1", "a2"}, {"b1", "b2"}, {"c1"}, nil} {
		if got := bodiesOf(q.receive(2, start)); !slices.Equal(got, want) {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestAFIFOQueueDropsARepeatForFiveMinutesEvenAfterItsDelete(t *testing.T) {
	q := queueWith(true, "a")
	if err := q.delete(q.receive(1, start)[0].receipt(), start); err != nil {
		t.Fatal(err)
	}
	for _, after := range []time.Duration{deduplicationInterval - time.Second, deduplicationInterval} {
		q.send("a", "a", "a", start.Add(after))
		if isTaken := len(q.messages) == 1; isTaken != (after == deduplicationInterval) {
			t.Errorf("after %s the queue has %d", after, len(q.messages))
		}
	}
}

func FuzzRequests(f *testing.F) {
	f.Add("CreateQueue", `{"QueueName": "b.fifo", "Attributes": {"FifoQueue": "true", "RedrivePolicy": "{}"}}`)
	f.Add("SendMessageBatch", `{"QueueUrl": "a", "Entries": [{"Id": "1", "MessageBody": "x"}]}`)
	f.Add("ReceiveMessage", `{"QueueUrl": "a", "MaxNumberOfMessages": 10, "WaitTimeSeconds": 20}`)
	f.Add("ChangeMessageVisibility", `{"QueueUrl": "a", "ReceiptHandle": "1-0", "VisibilityTimeout": 5}`)
	f.Add("DeleteMessage", `{"QueueUrl": "a", "ReceiptHandle": "1-1"}`)
	f.Fuzz(func(t *testing.T, action, body string) {
		ctx, hangUp := context.WithCancel(t.Context())
		hangUp() // so that no poll waits
		request := httptest.NewRequestWithContext(ctx, http.MethodPost, "/", strings.NewReader(body))
		request.Header.Set("X-Amz-Target", "AmazonSQS."+action)
		answer := httptest.NewRecorder()
		q := newQueue(false)
		q.send("x", "", "", time.Now())
		(&Server{queues: map[string]*queue{"a": q}}).ServeHTTP(answer, request)
		if isError := bytes.HasPrefix(answer.Body.Bytes(), []byte(`{"__type"`)); isError != (answer.Code != http.StatusOK) {
			t.Errorf("it answers %d %s", answer.Code, answer.Body)
		}
	})
}
