package runs

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// story journals a run by hand: one reader with two consumers, and message 1 set to fail.
type story struct {
	journal  *Journal
	attempts map[int]int
}

func newStory(messages int, rules Rules) *story {
	s := &story{journal: NewJournal(), attempts: map[int]int{}}
	s.journal.Record(Event{Kind: KindPlan, Plan: &Plan{Messages: messages, Partitions: 1, FailOn: Int(1)}})
	s.journal.Record(Event{Kind: KindReader, Reader: "main", Rules: &rules})
	s.journal.Record(Event{Kind: KindJoin, Reader: "main", Consumer: "c1"})
	s.journal.Record(Event{Kind: KindJoin, Reader: "main", Consumer: "c2"})
	for i := range messages {
		s.journal.Record(Event{Kind: KindPublish, Message: Int(i), Key: "k0", Offset: Int(i)})
	}
	return s
}

func (s *story) record(kind Kind, consumer string, message int, verb string) {
	s.journal.Record(Event{Kind: kind, Consumer: consumer, Message: Int(message), Attempt: s.attempts[message], Verb: verb})
}

func (s *story) deliver(consumer string, message int) {
	s.attempts[message]++
	s.record(KindDeliver, consumer, message, "")
}

func (s *story) handle(consumer string, messages ...int) {
	for _, message := range messages {
		s.deliver(consumer, message)
		s.record(KindAck, consumer, message, "ack")
	}
}

func (s *story) fail(consumer string, message int) {
	s.deliver(consumer, message)
	s.record(KindFail, consumer, message, "nack")
}

func (s *story) failTimes(times int) {
	for range times {
		s.fail("c1", 1)
	}
}

func (s *story) end(ended Ending, drained bool) []Event {
	if ended != Errored {
		s.journal.Record(Event{Kind: KindAudit, Reader: "main", Drained: drained, Text: "as audited"})
	}
	s.journal.Record(Event{Kind: KindEnd, Ended: ended})
	return s.journal.Since(0)
}

func TestFatesNeedEvidence(t *testing.T) {
	limitOfTwo, offsets := Rules{Limit: Int(2), Deliveries: 3}, Rules{Offsets: true}
	standAt := func(s *story, offset int) {
		s.journal.Record(Event{Kind: KindPosition, Reader: "main", Offset: Int(offset)})
	}
	for _, c := range []struct {
		name    string
		rules   Rules
		tell    func(*story)
		ended   Ending
		drained bool
		want    map[Fate]int
	}{
		{"within its limit", limitOfTwo, func(s *story) { s.failTimes(3); s.handle("c1", 2) }, Budget, false, map[Fate]int{Handled: 2, Pending: 1}},
		{"past its limit", limitOfTwo, func(s *story) { s.failTimes(4); s.handle("c1", 2) }, Budget, false, map[Fate]int{Handled: 2, Looping: 1}},
		{"fifty attempts with no limit", Rules{}, func(s *story) { s.failTimes(50) }, Budget, false, map[Fate]int{Handled: 1, Pending: 2}},
		{"a loop that lets nothing by", Rules{}, func(s *story) { s.failTimes(51) }, Budget, false, map[Fate]int{Handled: 1, Looping: 1, Blocked: 1}},
		{"a loop that lets others by", limitOfTwo, func(s *story) { s.failTimes(4); s.handle("c1", 0); s.failTimes(1) }, Cancelled, false, map[Fate]int{Handled: 1, Looping: 1, Pending: 1}},
		{"an offset that stands on it", offsets, func(s *story) { s.failTimes(2); standAt(s, 1) }, Budget, false, map[Fate]int{Handled: 1, Blocking: 1, Blocked: 1}},
		{"an offset that was never read", offsets, func(s *story) { s.failTimes(99) }, Budget, false, map[Fate]int{Handled: 1, Pending: 2}},
		{"a lost broker", limitOfTwo, func(s *story) { s.failTimes(9) }, Errored, false, map[Fate]int{Handled: 1, Unknown: 2}},
		{"gone without a verdict", limitOfTwo, func(s *story) { s.failTimes(9); s.handle("c1", 2) }, Budget, true, map[Fate]int{Handled: 2, Unknown: 1}},
		{"an ack that the broker did not take", Rules{}, func(s *story) { s.record(KindUnconfirmed, "c1", 0, "ack") }, Cancelled, false, map[Fate]int{Pending: 3}},
		{"a verdict", limitOfTwo, func(s *story) {
			s.failTimes(3)
			s.journal.Record(Event{Kind: KindVerdict, Reader: "main", Message: Int(1), Fate: DeadLettered, Text: "read back"})
			s.handle("c1", 2)
		}, Settled, true, map[Fate]int{Handled: 2, DeadLettered: 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := newStory(3, c.rules)
			s.handle("c1", 0)
			c.tell(s)
			result := Fold(s.end(c.ended, c.drained)).Result()
			if !maps.Equal(result.Fates, c.want) || result.Failing.Evidence == "" {
				t.Errorf("got %v (%+v), want %v", result.Fates, result.Failing, c.want)
			}
		})
	}
}

func TestResultDescribesTheFirstPass(t *testing.T) {
	s := newStory(3, Rules{})
	s.handle("c1", 0)
	s.fail("c1", 1)
	s.handle("c1", 2, 1, 1)
	s.journal.Record(Event{Kind: KindAudit, Reader: "main", Drained: true, Text: "nothing is left"})
	s.journal.Record(Event{Kind: KindPass, Name: PassAgain})
	s.journal.Record(Event{Kind: KindPass, Name: PassRewound})
	s.handle("c2", 0)
	s.fail("c2", 1) // it came again, handled or not

	r := Fold(s.end(Settled, true)).Result()
	if r.Handled != 3 || r.Handles != 4 || r.InOrder || !slices.Equal(r.Order, []int{0, 2, 1, 1}) || !slices.Equal(r.PerConsumer, []int{4, 0}) {
		t.Errorf("got %+v", r)
	}
	if !r.RereadBeforeReset.Is(0) || !r.Replayed.Is(2) || r.Failing.Attempts != 3 || !strings.Contains(r.Failing.Evidence, "nothing is left") {
		t.Errorf("got %+v and %+v", r, r.Failing)
	}
}

func TestOrderIsJudgedPerKeyAndFatesPerReader(t *testing.T) {
	s := newStory(4, Rules{})
	s.journal.Record(Event{Kind: KindPublish, Message: Int(3), Key: "k1"})
	s.journal.Record(Event{Kind: KindReader, Reader: "audit", Rules: &Rules{}})
	s.journal.Record(Event{Kind: KindJoin, Reader: "audit", Consumer: "c3"})
	s.handle("c1", 3, 0, 1, 2)
	s.handle("c3", 0, 1)
	s.journal.Record(Event{Kind: KindAudit, Reader: "audit"})

	r := Fold(s.end(Cancelled, true)).Result()
	if !r.InOrder || r.Readers != 2 || r.Handled != 4 || !maps.Equal(r.Fates, map[Fate]int{Handled: 2, Pending: 2}) {
		t.Errorf("got %+v", r)
	}
}
