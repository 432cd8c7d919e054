package sqs

import (
	"sync"
	"time"
)

// tracker follows a run's messages through the answers that the server has given. A run needs it to know when it is
// over, since on AWS neither an empty receive nor a count of 0 shows that a queue is empty.
// The zero value is ready, and any goroutine may use it.
type tracker struct {
	mu sync.Mutex
	// open has the messages that are neither deleted nor dead-lettered.
	open map[int]openMessage
	// highestReceived is the latest in the order of publishing that any consumer has received.
	highestReceived int
}

type openMessage struct {
	sentAt time.Time
	// receives is the server's count at its latest receive.
	receives int
	// hadLateDelete is true if the server has since taken a delete with an older handle.
	hadLateDelete bool
}

func (t *tracker) noteSent(number int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[int]openMessage{}
	}
	t.open[number] = openMessage{sentAt: time.Now()}
}

// noteReceived opens a message again if it was closed: a standard queue may deliver one after its delete.
func (t *tracker) noteReceived(r receipt) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.open == nil {
		t.open = map[int]openMessage{}
	}
	message, isOpen := t.open[r.number]
	if !isOpen {
		message.sentAt = time.Now() // its age is no longer known, and it must not pass for expired
	}
	message.hadLateDelete = false
	message.receives = max(message.receives, r.receives)
	t.open[r.number] = message
	t.highestReceived = max(t.highestReceived, r.number)
}

func (t *tracker) noteLateDelete(number int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if message, isOpen := t.open[number]; isOpen {
		message.hadLateDelete = true
		t.open[number] = message
	}
}

// countLateDeletes counts the open messages that such a delete may have removed.
func (t *tracker) countLateDeletes() (count int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, message := range t.open {
		if message.hadLateDelete {
			count++
		}
	}
	return count
}

// noteGone closes a message that was deleted, was dead-lettered or has expired.
func (t *tracker) noteGone(number int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	delete(t.open, number)
}

// isLatest is false once the message has been received again, or is gone.
func (t *tracker) isLatest(r receipt) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	message, isOpen := t.open[r.number]
	return isOpen && message.receives == r.receives
}

// keptItsPlace is true of a redelivery that has come ahead of a later message which was waiting all the while.
func (t *tracker) keptItsPlace(r receipt) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, nextWaits := t.open[r.number+1]
	return r.receives > 1 && nextWaits && t.highestReceived == r.number
}

func (t *tracker) countOpen() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.open)
}

// olderThan lists the open messages that were sent longer ago than that.
func (t *tracker) olderThan(age time.Duration) (numbers []int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for number, message := range t.open {
		if time.Since(message.sentAt) > age {
			numbers = append(numbers, number)
		}
	}
	return numbers
}
