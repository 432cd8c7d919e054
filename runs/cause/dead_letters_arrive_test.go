package cause

import (
	"testing"
)

func TestAWatchedQueueWhoseDeadLettersGrow(t *testing.T) {
	j := newWatch("sqs", warnsOfDeadLetters, "Messages are being given up: 3 reached orders-dlq.")
	j.assertCauses(t, wanted{deadLettersArrive, deadLetter, nil, "", "counts receives, and not failures"})
}
