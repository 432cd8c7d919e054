package queue

import (
	"slices"
	"testing"
	"time"
)

// The delays are those measured on RabbitMQ 4.3.5, with a minimum of 200 ms, a maximum of 700 and a limit of 5.
func TestDelayedRetry(t *testing.T) {
	growing, flat, none := []int64{200, 400, 600, 700, 700}, []int64{200, 200, 200, 200, 200, 200}, []int64{0, 0, 0, 0, 0, 0}
	for name, c := range map[string]struct {
		rules        Rules
		retry        Retry
		nack, reject []int64
	}{
		"all":      {Rules43, Retry{Failed: true, Returned: true}, flat, growing},
		"failed":   {Rules43, Retry{Failed: true}, none, growing},
		"returned": {Rules43, Retry{Returned: true}, flat, none[:5]},
		"on 4.2":   {Rules42, Retry{Failed: true, Returned: true}, none[:5], none[:5]},
	} {
		c.retry.Min, c.retry.Max = 200*time.Millisecond, 700*time.Millisecond
		for outcome, want := range map[Outcome][]int64{Nack: c.nack, Reject: c.reject} {
			q := NewQuorum[string](c.rules, 5, c.retry)
			q.Publish("poison")
			var got []int64
			for range 6 {
				loan, _ := q.Lend(new(Consumer))
				sequel := q.Settle(loan, outcome)
				if sequel.Death != "" {
					break
				}
				if got = append(got, sequel.Delay.Milliseconds()); sequel.Delay > 0 {
					q.Requeue(sequel.Message)
				}
			}
			if !slices.Equal(got, want) {
				t.Errorf("%s, outcome %d: got %v, want %v", name, outcome, got, want)
			}
		}
	}
}
