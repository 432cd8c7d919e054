package standin

import (
	"testing"
	"time"
)

func TestAFetchRunsOnToTheEndOfItsLastBatch(t *testing.T) {
	log, l, now := batches{3, 4, 10, 11}, ledger{open: map[int]*record{}}, time.Now()
	for _, c := range []struct{ maxRecords, want int }{{1, 3}, {2, 7}, {500, 1}, {500, 0}} {
		if got := l.acquire(log, "m", c.maxRecords, defaultLimit, now); got != c.want {
			t.Errorf("a fetch of %d got %d, want %d", c.maxRecords, got, c.want)
		}
	}
}

func TestASuspectRecordComesAloneAndNotPastTheLimit(t *testing.T) {
	var log batches
	for end := range 100 {
		log = append(log, end+1)
	}
	l, now := ledger{open: map[int]*record{}}, time.Now()
	for attempt, want := range []int{3, 3, 3, 1, 1, 3} {
		if got := l.acquire(log, "m", 3, defaultLimit, now); got != want {
			t.Errorf("fetch %d got %d, want %d", attempt+1, got, want)
		}
		l.acknowledge("m", 0, 0, []int8{ackRelease}, defaultLimit)
	}
	if l.open[0] != nil {
		t.Errorf("after five deliveries the record is still open: %+v", l.open[0])
	}
}

func TestAnExpiredLockFreesTheBatch(t *testing.T) {
	log, l, now := batches{5}, ledger{open: map[int]*record{}}, time.Now()
	l.acquire(log, "slow", 1, defaultLimit, now)
	early, late := l.acquire(log, "other", 1, defaultLimit, now.Add(lockDuration)), l.acquire(log, "other", 1, defaultLimit, now.Add(2*lockDuration))
	if early != 0 || late != 5 {
		t.Errorf("another member got %d within the lock and %d after it", early, late)
	}
}
