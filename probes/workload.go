package probes

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"ackscope/brokers"
)

// workload is the messages of a run: a lot for each publish step, in order.
type workload struct {
	lots       []lot
	keys       int // that are dealt out in turn to messages without a named key
	partitions int
	places     map[string]int // of the named keys, which decide their partitions
	distinct   int            // keys in all
}

// lot is the messages of one publish step.
type lot struct {
	first, count int // in message numbers
	index        int // of its first message, in the run
	key          string
	work         time.Duration
	tombstone    bool
}

func newWorkload(steps []step, s settings) workload {
	w := workload{keys: s.keys, partitions: s.Partitions, places: map[string]int{}}
	counted, _ := countPublished(steps)
	used, index := map[string]bool{}, 0
	for _, st := range steps {
		if st.do != doPublish {
			continue
		}
		l := lot{first: s.firstMessage + index, index: index, count: cmp.Or(st.count, s.messages-counted), key: st.key, work: s.work, tombstone: st.tombstone}
		if st.work != nil {
			l.work = *st.work
		}
		w.place(l.key)
		for i := range min(l.count, w.keys) {
			used[w.message(l, i).Key] = true
		}
		w.lots, index = append(w.lots, l), index+l.count
	}
	w.distinct = len(used)
	return w
}

// place gives a named key the next partition in turn, unless it is spelt as one that is dealt out.
func (w workload) place(key string) {
	if _, placed := w.places[key]; placed || key == "" {
		return
	}
	w.places[key] = len(w.places)
	if n, err := strconv.Atoi(key[1:]); err == nil && n >= 0 && key == dealtKey(n) {
		w.places[key] = n
	}
}

func dealtKey(n int) string { return "k" + strconv.Itoa(n) }

// message is the i-th of a lot. Keys go to partitions in turn, not by a hash, so that the spread is the same everywhere.
func (w workload) message(l lot, i int) brokers.Message {
	key, place := l.key, w.places[l.key]
	if key == "" {
		place = (l.index + i) % w.keys
		key = dealtKey(place)
	}
	return brokers.Message{Number: l.first + i, Key: key, Tombstone: l.tombstone, Partition: place % w.partitions}
}

func (w workload) messages(l lot) []brokers.Message {
	messages := make([]brokers.Message, l.count)
	for i := range messages {
		messages[i] = w.message(l, i)
	}
	return messages
}

func (w workload) work(message int) time.Duration {
	i, _ := slices.BinarySearchFunc(w.lots, message, func(l lot, message int) int { return l.first + l.count - 1 - message })
	return w.lots[min(i, len(w.lots)-1)].work
}
