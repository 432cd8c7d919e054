package cause

import (
	"fmt"

	"ackscope/runs"
)

// behindALoop is any other way in which a looping message leaves no turn for the rest.
var behindALoop = rule{
	name:     "behind-a-loop",
	symptoms: []symptom{block},
	fits: func(s subject) bool {
		return s.isBehindALoop() && !s.isBehindRequeues() && !s.isAtMaxAckPending() && !groupBlocked.fits(s)
	},
	explain: func(g group) explanation {
		looping := g[0].blocker()
		looping.symptom = loop
		said := explanation{}
		for _, rule := range []rule{nackNotCounted, timeoutNotCounted, noLimit, classicNeverCounts, notDurable} {
			if rule.fits(looping) {
				said = rule.explain(group{looping}) // what ends the loop frees the others
			}
		}
		said.why = fmt.Sprintf("The broker hands out a returned message before any new one. "+
			"So %s took every turn, and %s never delivered.", looping.name(), g.were())
		return said
	},
}

func (s subject) isBehindALoop() bool {
	return s.symptom == block && s.blocker().fate() == runs.Looping
}
