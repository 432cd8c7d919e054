package cause

// deadLettersArrive is a watch's finding that a dead-letter queue of SQS has grown.
var deadLettersArrive = rule{
	name:     "dead-letters-arrive",
	symptoms: []symptom{deadLetter},
	fits: func(s subject) bool {
		return s.warning.Name == warnsOfDeadLetters
	},
	explain: func(group) explanation {
		return explanation{
			why: "SQS counts receives, and not failures. A dead letter may have failed each time, have outlasted the " +
				"visibility timeout, or only have shared a batch with one that did. The consumer's own log will say which.",
		}
	},
}
