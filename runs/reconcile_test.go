package runs

import (
	"maps"
	"slices"
	"strings"
	"testing"
)

// Each story has four messages. The first was handled, the second has failed, and the others have not come yet.
func TestOpenMessagesAreHeldToTheBrokersCount(t *testing.T) {
	dropped := Event{Kind: KindVerdict, Reader: "main", Message: Int(1), Fate: Dropped}
	for _, c := range []struct {
		name       string
		left       OptInt
		afterAudit []Event
		want       map[Fate]int
		doubt      string
	}{
		{"the counts agree", Int(3), nil, map[Fate]int{Handled: 1, Pending: 3}, ""},
		{"the broker keeps no count", OptInt{}, nil, map[Fate]int{Handled: 1, Pending: 3}, ""},
		{"one is missing", Int(2), nil, map[Fate]int{Handled: 1, Unknown: 1, Pending: 2}, "has 2 left where the run has 3 open"},
		{"more are missing than were tried", Int(1), nil, map[Fate]int{Handled: 1, Unknown: 3}, "has 1 left where the run has 3 open"},
		{"a later verdict names the missing one", Int(2), []Event{dropped}, map[Fate]int{Handled: 1, Dropped: 1, Pending: 2}, ""},
		{"the broker has one more", Int(4), nil, map[Fate]int{Handled: 1, Pending: 3}, "missed an ack or holds a copy"},
	} {
		s := newStory(4, Rules{})
		s.handle("c1", 0)
		s.fail("c1", 1)
		s.journal.Record(Event{Kind: KindAudit, Reader: "main", Value: c.left})
		for _, e := range c.afterAudit {
			s.journal.Record(e)
		}
		s.journal.Record(Event{Kind: KindEnd, Ended: Budget})

		result := Fold(s.journal.Since(0)).Result()
		if !maps.Equal(result.Fates, c.want) {
			t.Errorf("%s: fates %v, want %v", c.name, result.Fates, c.want)
		}
		if doubt := result.Doubt(); !strings.Contains(doubt, c.doubt) || (doubt == "") != (c.doubt == "") {
			t.Errorf("%s: doubt %q, want %q", c.name, doubt, c.doubt)
		}
	}
}

func TestOnlyAFinishedRewindHasAFigure(t *testing.T) {
	for ended, finished := range map[Ending]bool{Settled: true, Budget: false, Cancelled: false, Errored: false} {
		result := Fold([]Event{
			{Kind: KindPlan, Plan: &Plan{Messages: 1, Partitions: 1, Rewinds: true}},
			{Kind: KindReader, Reader: "main", Rules: &Rules{}},
			{Kind: KindPass, Name: PassAgain},
			{Kind: KindPass, Name: PassRewound},
			{Kind: KindEnd, Ended: ended},
		}).Result()
		if result.Replayed.Set != finished || result.RewindMissed == finished || !result.RereadBeforeReset.Set {
			t.Errorf("ended as %s: replayed %+v, rewind_missed %v, reread %+v", ended, result.Replayed, result.RewindMissed, result.RereadBeforeReset)
		}
	}
}

func TestAnAllClearNeedsAnUnbrokenSight(t *testing.T) {
	blind := Event{Kind: KindBlind, Text: "statistics are off"}
	for _, c := range []struct {
		name   string
		events []Event
		want   bool
	}{
		{"nothing happened", nil, true},
		{"it was blind at first", []Event{blind, {Kind: KindBlind}}, true},
		{"it is blind", []Event{blind}, false},
		{"it had a gap", []Event{{Kind: KindGap, Count: 500, Text: "reset"}}, false},
		{"it withdrew a suspicion", []Event{{Kind: KindWarning, Name: "stuck", Text: "stuck"}, {Kind: KindWarning, Name: "stuck"}}, false},
	} {
		opening := []Event{{Kind: KindPlan, Plan: &Plan{Observed: true, Open: true}}}
		closing := []Event{{Kind: KindSight, Text: "offsets"}, {Kind: KindEnd, Ended: Budget}}
		tally := Fold(slices.Concat(opening, c.events, closing))
		if sight := tally.Result().Sight; sight.AllClear != c.want {
			t.Errorf("%s: %+v", c.name, sight)
		}
	}
}
