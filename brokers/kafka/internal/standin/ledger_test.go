package standin

import (
	"slices"
	"testing"
	"time"
)

func logOf(batchSizes ...int) *partitionLog {
	log := new(partitionLog)
	for _, size := range batchSizes {
		log.append(make([]byte, 8), size)
	}
	return log
}

func TestAFetchRunsOnToTheEndOfItsLastBatchUnlessItIsStrict(t *testing.T) {
	for strict, want := range map[bool][]int{false: {3, 7, 1, 0}, true: {1, 2, 8, 0}} {
		log, l := logOf(3, 1, 6, 1), newLedger(&stockTerms, 0)
		var got []int
		for _, records := range []int{1, 2, 500, 500} {
			got = append(got, len(l.acquire(log, "m", demand{records, strict}, time.Now())))
		}
		if !slices.Equal(got, want) {
			t.Errorf("strict=%v: the fetches got %v, want %v", strict, got, want)
		}
	}
}

func TestASuspectRecordComesAloneAndNotPastTheLimit(t *testing.T) {
	log, l, now := logOf(slices.Repeat([]int{1}, 100)...), newLedger(&stockTerms, 0), time.Now()
	for attempt, want := range []int{3, 3, 3, 1, 1, 3} {
		if got := len(l.acquire(log, "m", demand{records: 3}, now)); got != want {
			t.Errorf("fetch %d got %d, want %d", attempt+1, got, want)
		}
		l.acknowledge("m", []answers{{0, 0, []int8{ackRelease}}}, now)
	}
	if l.open[0] != nil {
		t.Errorf("after five deliveries the record is still open: %+v", l.open[0])
	}
}

func TestAnExpiredLockFreesTheBatchAndItsLateAnswerIsRefused(t *testing.T) {
	log, l, now := logOf(5), newLedger(&stockTerms, 0), time.Now()
	l.acquire(log, "slow", demand{records: 1}, now)
	for wait, want := range []int{0, 0, 5} {
		later := now.Add(time.Duration(wait) * l.lock)
		l.catchUp(later, 0)
		if got := len(l.acquire(log, "other", demand{records: 1}, later)); got != want {
			t.Errorf("after %d lock durations another member got %d, want %d", wait, got, want)
		}
	}
	accept := []answers{{0, 0, []int8{1}}}
	if l.acknowledge("slow", accept, now) || !l.acknowledge("other", accept, now) || !l.acknowledge("slow", accept, now) {
		t.Error("want the late answer refused while the record is open, and ignored once the group is past it")
	}
}

func TestAGroupBehindTheLogStartGetsWhatIsLeft(t *testing.T) {
	log, l := logOf(10), newLedger(&stockTerms, 2)
	l.catchUp(time.Now(), 6)
	if got := l.acquire(log, "m", demand{records: 500}, time.Now()); !slices.Equal(got, []int{6, 7, 8, 9}) || l.lag(log) != 4 {
		t.Errorf("got %v with lag %d", got, l.lag(log))
	}
}
