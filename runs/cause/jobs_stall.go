package cause

// jobsStall is a watch's finding that BullMQ has taken jobs back from their workers.
var jobsStall = rule{
	name:     "jobs-stall",
	symptoms: []symptom{duplicate},
	fits: func(s subject) bool {
		return s.warning.Name == warnsOfStalledJobs
	},
	explain: func(group) explanation {
		return explanation{
			why: "A job stalls when its lock is not renewed. It then runs again and, by default, fails at its second stall. " +
				"If the workers restart, let them finish with worker.close(). If they log \"Missing lock\", " +
				"a handler blocks the event loop: make it yield, or use a sandboxed processor.",
		}
	},
}
