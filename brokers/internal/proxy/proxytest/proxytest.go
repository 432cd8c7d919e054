// Package proxytest plays scripted bytes through a proxy's decoder.
package proxytest

import (
	"bytes"

	"ackscope/brokers/internal/proxy"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// Turn is the bytes that one side sends before the other does.
type Turn struct {
	FromClient bool
	Bytes      []byte
}

// Sent joins the bytes of each side.
func Sent(turns []Turn) (byBroker, byClient []byte) {
	for _, turn := range turns {
		if turn.FromClient {
			byClient = append(byClient, turn.Bytes...)
		} else {
			byBroker = append(byBroker, turn.Bytes...)
		}
	}
	return byBroker, byClient
}

// Feed gives a decoder the turns in reads of at most that size, and returns what it passes on.
func Feed(decoder proxy.Decoder, turns []Turn, readSize int) (toClient, toBroker []byte) {
	for _, turn := range turns {
		for rest := turn.Bytes; len(rest) > 0; {
			read := bytes.Clone(rest[:min(readSize, len(rest))])
			rest = rest[len(read):]
			if turn.FromClient {
				toBroker = append(toBroker, decoder.FromClient(read)...)
			} else {
				toClient = append(toClient, decoder.FromBroker(read)...)
			}
			clear(read) // as the proxy's next read would overwrite it
		}
	}
	return toClient, toBroker
}

// Play is Feed for a whole connection, which then ends.
func Play(decoder proxy.Decoder, turns []Turn, readSize int) (toClient, toBroker []byte) {
	defer decoder.End()
	return Feed(decoder, turns, readSize)
}

// Tap is the journal of a tap, with the observer that writes it.
type Tap struct {
	Observer traffic.Observer
	witness  *witness.Witness
	journal  *runs.Journal
}

// NewTap returns one that has seen nothing.
func NewTap() Tap {
	journal := runs.NewJournal()
	journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{Observed: true, Open: true, Storage: runs.Log}})
	w := witness.New(journal, runs.Rules{})
	return Tap{Observer: traffic.ToWitness(w), witness: w, journal: journal}
}

// Close folds all that it has seen.
func (t Tap) Close() *runs.Tally {
	t.witness.Close()
	return runs.Fold(t.journal.Since(0))
}
