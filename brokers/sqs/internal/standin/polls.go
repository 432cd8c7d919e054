package standin

import (
	"fmt"
	"strconv"
	"time"
)

// timeoutCheckInterval is how late a waiting poll may learn that a message is visible again.
const timeoutCheckInterval = 10 * time.Millisecond

// poll is a receive that waits for messages.
type poll struct {
	most int
	// served is closed once messages is set.
	served   chan struct{}
	messages []receivedMessage
}

// servePolls gives what can be received to the polls that wait, the oldest first.
func (q *queue) servePolls(now time.Time) {
	for len(q.polls) > 0 {
		oldest := q.polls[0]
		taken := q.receive(oldest.most, now)
		if len(taken) == 0 {
			return
		}
		for _, m := range taken {
			received := receivedMessage{
				MessageID: strconv.Itoa(m.id), ReceiptHandle: m.receipt().String(), Body: m.body, MD5OfBody: checksum(m.body),
			}
			received.Attributes.ApproximateReceiveCount = strconv.Itoa(m.receives)
			oldest.messages = append(oldest.messages, received)
		}
		q.polls = q.polls[1:]
		close(oldest.served)
	}
}

// receipt names one receive of one message. Its text is the receipt handle.
type receipt struct{ id, receives int }

const receiptFormat = "%d-%d"

func (r receipt) String() string { return fmt.Sprintf(receiptFormat, r.id, r.receives) }

func parseReceipt(handle string) (r receipt, _ error) {
	if _, err := fmt.Sscanf(handle, receiptFormat, &r.id, &r.receives); err != nil {
		return r, refuse("ReceiptHandleIsInvalid", "this is no receipt handle")
	}
	return r, nil
}
