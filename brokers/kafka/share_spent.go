package kafka

import (
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
)

// spentRecords are those that a share group will not deliver again: they were rejected, or have had their last
// delivery. The stored start offset trails, so it may not yet show that the group is past them.
type spentRecords struct {
	mu sync.Mutex
	// from gives, by message, when its last delivery ends unless it is accepted.
	from map[int]time.Time
}

func (s *spentRecords) note(record *kgo.Record, from time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.from == nil {
		s.from = map[int]time.Time{}
	}
	if number, err := numberOf(record); err == nil {
		s.from[number] = from
	}
}

func (s *spentRecords) has(m brokers.Message) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	from, noted := s.from[m.Number]
	return noted && !time.Now().Before(from)
}

// noteIfLast notes each record that is on its last delivery.
func (g *shareGroup) noteIfLast(records []*kgo.Record, ends func(*kgo.Record) time.Time) {
	for _, record := range records {
		if int(record.DeliveryCount()) >= g.limit {
			g.spent.note(record, ends(record))
		}
	}
}

func atOnce(*kgo.Record) time.Time { return time.Now() }

// doneWith lists the open messages that the group is past. Spent ones are among them only if the broker's lag bears that out.
func (g *shareGroup) doneWith(open []brokers.Message, p progress, finished []bool) []brokers.Message {
	var passed, spent []brokers.Message
	for _, m := range open {
		if finished[m.Partition] || m.Offset.N < p.offsets[m.Partition] {
			passed = append(passed, m)
		} else if g.spent.has(m) {
			spent = append(spent, m)
		}
	}
	if p.left.Is(len(open) - len(passed) - len(spent)) {
		return append(passed, spent...)
	}
	return passed
}
