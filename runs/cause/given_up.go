package cause

import (
	"cmp"
	"fmt"
	"slices"

	"ackscope/runs"
)

// givenUp is a message that its consumer told the broker not to deliver again.
var givenUp = rule{
	name:     "given-up",
	symptoms: []symptom{deadLetter},
	fits: func(s subject) bool {
		return s.wasGivenUpByConsumer() && !s.outlastedTTL() && !s.overflowed() && !jobFailed.fits(s)
	},
	explain: func(g group) explanation {
		first := g[0]
		if first.lastFailure() == runs.VerbSetAside {
			return explanation{why: fmt.Sprintf("The consumer copied %s elsewhere after a failure, and moved on. "+
				"Nothing here reads the copy: that needs a consumer of its own, and a limit on its retries.", g.names())}
		}
		return explanation{
			why: fmt.Sprintf("The consumer answered a failure of %s with \"%s\", which asks for no further attempt. %s "+
				"Only a change to the handler or the message lets it succeed.",
				first.name(), cmp.Or(first.lastFailure(), verbTerm), first.whereItIsKept()),
		}
	},
}

func (s subject) wasGivenUpByConsumer() bool {
	finalVerbs := []string{verbDiscard, verbRejectForGood, verbTerm, runs.VerbSetAside}
	if s.isShareGroup() {
		finalVerbs = append(finalVerbs, verbReject)
	}
	// A discard may have come too late, after the broker had taken the message back.
	isLastAnswer := s.failedToTheEnd() && slices.Contains(finalVerbs, s.lastFailure())
	return s.fate() == runs.Terminated || (isLastAnswer && !s.evidenceSays("reason delivery_limit"))
}
