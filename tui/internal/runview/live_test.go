package runview

import (
	"testing"

	"ackscope/runs"
)

func TestAScreenIsSteadyOnlyWhileNothingButALoopGoesOn(t *testing.T) {
	repeat := runs.Event{Kind: runs.KindRepeat, Attempt: 900}
	gauge := runs.Event{Kind: runs.KindGauge}
	source := new(runs.Run)
	live := NewLive(runs.Header{}, source, nil, nil)
	for i, step := range []struct {
		events []runs.Event
		want   bool
	}{
		{[]runs.Event{{Kind: runs.KindFail, Attempt: 2}}, false},
		{[]runs.Event{repeat, gauge, {Kind: runs.KindDeliver, Attempt: 901}}, true},
		{[]runs.Event{repeat, {Kind: runs.KindAck, Attempt: 1}}, false},
		{[]runs.Event{repeat, {Kind: runs.KindAck, Attempt: 901}}, false},
		{[]runs.Event{gauge}, false},
		{nil, false},
	} {
		source.Events = append(source.Events, step.events...)
		live.Tick(0)
		if live.IsSteady() != step.want {
			t.Errorf("after step %d it is steady: %t", i, live.IsSteady())
		}
	}
}
