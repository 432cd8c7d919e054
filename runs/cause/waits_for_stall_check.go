package cause

import (
	"fmt"

	"ackscope/runs"
)

// waitsForStallCheck is a BullMQ job that stays active after its worker has gone.
var waitsForStallCheck = rule{
	name:     "waits-for-stall-check",
	symptoms: []symptom{wait},
	fits: func(s subject) bool {
		return s.isBullMQ() && s.someoneHasGone() && !s.waitsOnAHang()
	},
	explain: func(g group) explanation {
		return explanation{
			why: fmt.Sprintf("Redis does not notice when a worker goes. Its job comes back only once the lock has lapsed "+
				"and two checks for stalls have seen it, which by default takes up to a minute. So %s.", g.harm()),
			try:    runs.Knobs{"ack-timeout": "500ms", "stalled-interval": "250ms"},
			remedy: "both a shorter lockDuration and a shorter stalledInterval",
			price:  "A worker that is busy for longer than the lock then has its job run twice.",
		}
	},
}
