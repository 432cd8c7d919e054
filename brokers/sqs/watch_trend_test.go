package sqs

import (
	"strings"
	"testing"
	"time"

	"ackscope/runs"
)

// counts are one reading's visible, in-flight and dead-lettered messages.
type counts [3]int

// trendOf has a reading each second, and a patience of three.
func trendOf(readings ...counts) *trend {
	t := new(trend)
	for second, c := range readings {
		found := attributes{visible: c[0], inFlight: c[1], limit: runs.Int(5), deadLetterQueue: "dlq"}
		t.add(reading{attributes: found, deadLetters: c[2], at: time.Unix(int64(second), 0)}, 3*time.Second)
	}
	return t
}

func TestWhatTheCountsOfAQueueShow(t *testing.T) {
	for name, test := range map[string]struct {
		trend     *trend
		warning   string
		isInDoubt bool
	}{
		"empty":              {trendOf(counts{}, counts{}, counts{}, counts{}), "", false},
		"emptied again":      {trendOf(counts{3}, counts{1, 1}, counts{}, counts{0, 1}), "", false},
		"busy, never empty":  {trendOf(counts{9, 1}, counts{5, 1}, counts{7, 1}, counts{2, 1}), "", true},
		"one message loops":  {trendOf(counts{1}, counts{0, 1}, counts{1}, counts{1}), "Suspicion of a poison message", true},
		"nobody receives":    {trendOf(counts{4}, counts{4}, counts{5}, counts{6}), "no consumer", true},
		"a burst after calm": {trendOf(counts{}, counts{}, counts{}, counts{}, counts{9}), "", false},
		"old dead letters":   {trendOf(counts{0, 0, 7}, counts{0, 0, 7}), "", false},
		"new dead letters":   {trendOf(counts{0, 0, 7}, counts{0, 0, 9}, counts{}), "2 reached dlq", false},
	} {
		warning := test.trend.stall() + test.trend.newDeadLetters()
		if !strings.Contains(warning, test.warning) || (warning == "") != (test.warning == "") {
			t.Errorf("%s: it warns %q, want %q", name, warning, test.warning)
		}
		if doubt := test.trend.doubt(); (doubt != "") != test.isInDoubt {
			t.Errorf("%s: its doubt is %q", name, doubt)
		}
	}
}

func TestCountsThatMayBeOldProveNothingYet(t *testing.T) {
	empty, standing := &trend{lag: lagOnAWS}, &trend{lag: lagOnAWS}
	for _, second := range []int64{0, 15, 69, 70} {
		at := time.Unix(second, 0)
		empty.add(reading{at: at}, 10*time.Second)
		standing.add(reading{attributes: attributes{visible: 1}, at: at}, 10*time.Second)
		isTooSoon := second < 70
		if (empty.doubt() != "") != isTooSoon || (standing.stall() == "") != isTooSoon {
			t.Errorf("after %ds it doubts %q, and warns %q", second, empty.doubt(), standing.stall())
		}
	}
}
