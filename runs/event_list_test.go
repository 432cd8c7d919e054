package runs

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

func TestAPackedListGivesBackWhatWasPutIn(t *testing.T) {
	small := rapid.IntRange(-1, 2)
	optional := rapid.Custom(
		func(t *rapid.T) OptInt { return OptInt{N: small.Draw(t, "n"), Set: rapid.Bool().Draw(t, "set")} },
	)
	event := rapid.Custom(func(t *rapid.T) Event {
		return Event{
			Micros:   rapid.Int64().Draw(t, "micros"),
			Kind:     rapid.SampledFrom([]Kind{KindDeliver, KindAck}).Draw(t, "kind"),
			Message:  optional.Draw(t, "message"),
			Offset:   optional.Draw(t, "offset"),
			Counters: rapid.SampledFrom([]Counters{nil, {"a": 1}, {"a": 2}}).Draw(t, "counters"),
			Text:     rapid.SampledFrom([]string{"", "a"}).Draw(t, "text"),
		}
	})
	rapid.Check(t, func(t *rapid.T) {
		events := rapid.SliceOfN(event, 1, 50).Draw(t, "events")
		var p packer
		var lists []EventList
		for _, e := range events {
			p.add(e)
			lists = append(lists, p.list)
		}
		for i, list := range lists {
			if got := list.Unpack(); !reflect.DeepEqual(got, events[:i+1]) {
				t.Fatalf("after %d events it has %+v", i+1, got)
			}
		}
	})
}

func TestEventsThatDifferOnlyInTheirNumbersShareAShape(t *testing.T) {
	var p packer
	for n := range 1000 {
		p.add(Event{Micros: int64(n), Kind: KindPublish, Message: Int(n), Offset: Int(n)})
		p.add(Event{Micros: int64(n), Kind: KindDeliver, Message: Int(n), Counters: Counters{"deliveries": 1}})
	}
	if len(p.list.shapes) != 2 {
		t.Errorf("it has %d shapes", len(p.list.shapes))
	}
}

func TestAPackedRunIsWrittenAsTheJSONPackageWritesItUnpacked(t *testing.T) {
	entries, err := List(os.DirFS("testdata"), "testdata")
	if err != nil || len(entries) == 0 {
		t.Fatal(entries, err)
	}
	for _, entry := range entries {
		packed, err := entry.OpenPacked()
		if err != nil {
			t.Fatal(err)
		}
		for _, run := range []Run{packed, packed.With(EventList{})} {
			var got, want bytes.Buffer
			err := errors.Join(run.WriteLine(&got), json.NewEncoder(&want).Encode(run.Unpacked()))
			if err != nil || got.String() != want.String() {
				t.Errorf("%s gives %v, and\n%s\nwant\n%s", entry.Path, err, &got, &want)
			}
		}
	}
}

func TestAWriteToAPagedListLeavesItsCloneAlone(t *testing.T) {
	places := []int{0, pageSize - 1, pageSize, 3*pageSize + 1}
	var original paged[int]
	for _, i := range places {
		*original.writable(i) = 1
	}
	clone := original.clone()
	for _, i := range places {
		*original.writable(i)++
		*clone.writable(i) += 2
		if original.at(i) != 2 || clone.at(i) != 3 {
			t.Errorf("at %d they have %d and %d", i, original.at(i), clone.at(i))
		}
	}
	if original.at(-1) != 0 || original.at(2*pageSize) != 0 || original.at(9*pageSize) != 0 {
		t.Error("an item that was never written is not zero")
	}
}

// hidingJournal shows none of a journal's events.
type hidingJournal struct{ *Journal }

func (hidingJournal) Since(int) []Event { return nil }

func TestASourceThatEmbedsAJournalKeepsItsOwnSince(t *testing.T) {
	journal := NewJournal()
	journal.Record(Event{Kind: KindBegin})
	var tally Tally
	if tally.CatchUp(hidingJournal{journal}); tally.Applied() > 0 {
		t.Error("the tally has seen what the source hides")
	}
}
