package report

import (
	"cmp"
	"maps"
	"slices"

	"ackscope/runs"
)

// readerShare is what one of a scenario's readers handled in the first pass.
type readerShare struct {
	// positions counts the broker's readers behind it. On a stream each consumer is one, and reads everything.
	positions map[string]bool
	messages  map[int]bool
	// competes is true if it shares its position with another, as all do on one queue.
	// Which messages it gets is then a matter of timing.
	competes bool
}

// diffReaders compares the messages that each reader handled.
func diffReaders(a, b runs.Run) []Difference {
	if a.EventList().Len() == 0 || b.EventList().Len() == 0 || a.IsObserved() || b.IsObserved() {
		return nil
	}
	inA, inB := readerShares(a), readerShares(b)
	inEither := maps.Clone(inA)
	maps.Copy(inEither, inB)

	var diffs []Difference
	for _, name := range sortedKeys(inEither) {
		shareInA, shareInB := inA[name], inB[name]
		label := "by_reader." + name
		if len(inEither) == 1 {
			label = "messages handled"
			if len(shareInA.messages) != len(shareInB.messages) {
				continue // the counts of the fates say it
			}
		}
		if !shareInA.equals(shareInB) {
			diffs = append(diffs, Difference{Name: label, A: shareInA.describe(), B: shareInB.describe()})
		}
	}
	return diffs
}

// readerShares goes by the names that the scenario gave its readers, which are the same on every setup.
func readerShares(run runs.Run) map[string]readerShare {
	const unnamed = "main"
	shares := map[string]readerShare{}
	nameOf := map[string]string{} // by consumer
	for _, e := range run.EventList().All() {
		if e.Kind == runs.KindPass {
			break
		}
		if e.Kind == runs.KindJoin {
			name := cmp.Or(e.Name, unnamed)
			nameOf[e.Consumer] = name
			if shares[name].messages == nil {
				shares[name] = readerShare{positions: map[string]bool{}, messages: map[int]bool{}}
			}
			shares[name].positions[e.Reader] = true
		}
		if name, joined := nameOf[e.Consumer]; joined && e.Kind == runs.KindAck {
			shares[name].messages[e.Message.N] = true
		}
	}

	namesAt := map[string]int{} // by position
	for _, share := range shares {
		for position := range share.positions {
			namesAt[position]++
		}
	}
	for name, share := range shares {
		for position := range share.positions {
			share.competes = share.competes || namesAt[position] > 1
		}
		shares[name] = share
	}
	return shares
}

func (s readerShare) equals(other readerShare) bool {
	return s.describe() == other.describe() && (s.competes || maps.Equal(s.messages, other.messages))
}

// describe is empty for a reader that handled nothing.
func (s readerShare) describe() string {
	switch {
	case len(s.messages) == 0:
		return ""
	case s.competes:
		return "a share"
	}
	text := "#" + Ranges(slices.Sorted(maps.Keys(s.messages)))
	if len(s.positions) > 1 {
		text += ", by each consumer"
	}
	return text
}
