package rabbitmq

import (
	"testing"

	"ackscope/runs"
)

func TestTheLowerOfArgumentAndPolicyIsTheLimit(t *testing.T) {
	var none runs.OptInt
	for _, c := range []struct {
		version                string
		argument, policy, want runs.OptInt
	}{
		{"4.2.5", none, none, runs.Int(20)},
		{"4.2.5", runs.Int(5), runs.Int(3), runs.Int(3)},
		{"4.2.5", runs.Int(0), runs.Int(3), runs.Int(0)},
		{"4.2.5", none, runs.Int(50), runs.Int(50)},
		{"4.2.5", runs.Int(-1), none, none},
		{"4.2.5", runs.Int(-1), runs.Int(3), runs.Int(3)},
		{"3.13.7", none, none, none},
		{"3.13.7", runs.Int(-1), none, runs.Int(0)},
	} {
		if got := limitInEffect(c.version, c.argument, c.policy); got != c.want {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
