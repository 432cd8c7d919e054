package appcheck

import (
	"strings"
	"testing"
	"time"

	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

var (
	ack    = traffic.Answer{Verb: "ack", Outcome: traffic.Acked}
	nack   = traffic.Answer{Verb: "nack", Outcome: traffic.Requeued}
	reject = traffic.Answer{Verb: "reject, no requeue", Outcome: traffic.Refused}
)

// tried gives a course with an attempt after each pause, which all get one answer.
func tried(number int, where place, answer traffic.Answer, pauses ...time.Duration) course {
	c := course{number: number, place: where, stored: hosting.Stored{Queue: "orders.dlq"}}
	at := time.Second
	for _, pause := range append([]time.Duration{0}, pauses...) {
		at += pause
		c.last = attempt{Answer: answer, at: at, answeredAt: at}
		c.attempts = append(c.attempts, c.last)
	}
	return c
}

func every(pause time.Duration, times int) (pauses []time.Duration) {
	for range times {
		pauses = append(pauses, pause)
	}
	return pauses
}

func seconds(all ...time.Duration) (pauses []time.Duration) {
	for _, count := range all {
		pauses = append(pauses, count*time.Second)
	}
	return pauses
}

// evidenceOfAPass has a poison that was dead-lettered at once, among good messages that were acknowledged.
func evidenceOfAPass() evidence {
	e := evidence{
		Config:     Config{Poison: []byte("bad"), Good: []byte("good"), Budget: 3 * time.Minute},
		survey:     hosting.Survey{Backlog: runs.Int(0)},
		isSurveyed: true,
		quietFor:   linger,
	}
	for number := range lastGood + 1 {
		e.courses = append(e.courses, tried(number, acked, ack))
	}
	e.setPoison(parked, reject)
	return e
}

func (e *evidence) setPoison(where place, answer traffic.Answer, pauses ...time.Duration) {
	e.courses[poisonNumber] = tried(poisonNumber, where, answer, pauses...)
	e.now = e.courses[poisonNumber].last.at + time.Second
}

func (e *evidence) setLimit(deliveries int) {
	e.terms.Rules = runs.Rules{Limit: runs.Int(deliveries), Deliveries: deliveries}
}

func (e *evidence) holdUpGoods() {
	e.courses = e.courses[:lastGood]
	for number := poisonNumber + 1; number < len(e.courses); number++ {
		e.courses[number] = course{number: number}
	}
}

func (e *evidence) crash(times int) {
	e.setPoison(due, traffic.Disconnected, every(time.Second, times-1)...)
	e.courses[poisonNumber].crashes = times
	e.exits = make([]Exit, times)
}

// Each case changes the evidence of a pass. It is listed under its verdict and finding, by a part of its reason.
// Under "", the judge must want to see more.
func TestOnlyCompleteEvidencePasses(t *testing.T) {
	type cases map[string]func(*evidence)
	for want, all := range map[string]cases{
		"pass dead-lettered": {
			"read back from orders.dlq. All 7 good": func(*evidence) {},
			"Caution: the app ended 1 time":         func(e *evidence) { e.exits = make([]Exit, 1) },
		},
		"pass lost": {"--accept lost allows it": func(e *evidence) {
			e.setPoison(acked, ack)
			e.AcceptsLost = true
		}},
		"fail lost": {"cannot tell that from a handler that succeeded": func(e *evidence) { e.setPoison(acked, ack) }},
		"fail dead-lettered": {
			"took good messages with it, #4": func(e *evidence) { e.courses[4] = tried(4, gone, reject) },
		},
		"fail crash-loop": {
			"crashed on the poison 3 times": func(e *evidence) { e.crash(3) },
			"only after 21 crashes": func(e *evidence) {
				e.crash(3)
				e.setLimit(21)
			},
		},
		"fail loops": {
			"it came 51 times": func(e *evidence) { e.setPoison(due, nack, every(time.Millisecond, 50)...) },
			"it came 52 times": func(e *evidence) {
				e.setPoison(due, nack, every(time.Millisecond, 51)...)
				e.setLimit(21)
			},
			"it came 4 times": func(e *evidence) {
				e.setPoison(due, nack, seconds(30, 30, 31)...)
				e.isOver = true
			},
			"it came 9 times": func(e *evidence) {
				e.setPoison(due, nack, seconds(1, 2, 4, 8, 8, 8, 8, 8)...)
				e.isOver = true
			},
			"routed back to its queue": func(e *evidence) {
				e.setPoison(delayed, reject, seconds(9, 9)...)
				e.setLimit(21)
				e.isOver = true
			},
			"It blocks 5 good messages b": func(e *evidence) {
				e.setPoison(due, nack, every(time.Second, 60)...)
				e.holdUpGoods()
			},
		},
		"fail blocks": {
			"blocks its partition": func(e *evidence) {
				e.setPoison(due, nack, every(time.Second, 50)...)
				e.terms.Rules.Offsets = true
			},
			"then the app stopped": func(e *evidence) {
				e.courses[lastGood] = course{number: lastGood}
				e.now += time.Minute
				e.isOver = true
			},
			"waited for the whole budget": func(e *evidence) {
				e.holdUpGoods()
				e.isOver = true
			},
		},
		"inconclusive unknown": {
			"has had 5 attempts, and a retry": func(e *evidence) {
				e.setPoison(due, nack, seconds(1, 2, 4, 8)...)
				e.isOver = true
			},
			"has had 7 attempts, and a retry": func(e *evidence) {
				e.setPoison(due, nack, seconds(5, 6, 7, 8, 9, 10)...)
				e.isOver = true
			},
			"has had 4 attempts, and a retry": func(e *evidence) {
				e.setPoison(due, nack, seconds(1, 1, 1)...)
				e.now += time.Minute
				e.isOver = true
			},
			"4 of the 10 attempts": func(e *evidence) {
				e.setPoison(due, nack, seconds(30, 30, 30)...)
				e.setLimit(10)
				e.isOver = true
			},
			"had not finished the good": func(e *evidence) {
				e.courses[6] = course{number: 6}
				e.isOver = true
			},
			"never acknowledged the good": func(e *evidence) {
				e.courses[0] = tried(0, held, traffic.Answer{})
				e.isOver = true
			},
			"found no copy, but a policy": func(e *evidence) {
				e.setPoison(gone, reject)
				e.survey.BlindToDeadLetters = "a policy"
			},
			"may be lost too": func(e *evidence) {
				e.courses[3] = tried(3, acked, traffic.AutoAck)
				e.exits = make([]Exit, 1)
			},
			"(exit status 1) with good messages": func(e *evidence) {
				e.terms.Rules.Offsets = true
				e.exits = []Exit{{Text: "exit status 1", Failed: true}}
			},
			"failed on the good message too": func(e *evidence) { e.courses = []course{tried(0, gone, reject)} },
		},
		"": {
			"no good message since the poison": func(e *evidence) { e.courses = e.courses[:lastGood] },
			"too soon":                         func(e *evidence) { e.quietFor = linger - 1 },
			"an old survey":                    func(e *evidence) { e.isSurveyed = false },
			"a backlog":                        func(e *evidence) { e.survey.Backlog = runs.Int(1) },
			"a delayed message":                func(e *evidence) { e.survey.Delays = make([]hosting.Delay, 1) },
			"a foreign message in hand":        func(e *evidence) { e.foreignHeld = 1 },
			"an app that may get it again": func(e *evidence) {
				e.setPoison(acked, traffic.AutoAck)
				e.appIsAway = true
			},
			"two crashes": func(e *evidence) { e.crash(2) },
			"a crash that reaches the limit": func(e *evidence) {
				e.crash(3)
				e.setLimit(3)
			},
			"an app that gives up at 50": func(e *evidence) { e.setPoison(due, nack, every(time.Second, 49)...) },
			"a limit of 100": func(e *evidence) {
				e.setPoison(due, nack, every(time.Second, 70)...)
				e.setLimit(100)
			},
			"good messages that had no chance": func(e *evidence) {
				e.setPoison(due, nack, every(time.Millisecond, 60)...)
				e.holdUpGoods()
			},
		},
	} {
		for name, change := range all {
			e := evidenceOfAPass()
			change(&e)
			judgement, knows := e.judge()
			got := strings.TrimSpace(judgement.Verdict + " " + judgement.Finding)
			if got != want || (knows && !strings.Contains(judgement.Reason, name)) {
				t.Errorf("%s: it finds %q, want %q: %s", name, got, want, judgement.Reason)
			}
		}
	}
}

// Whatever state the poison is in, the judge has a judgement and words for it when the budget is over,
// and passes only one that is accounted for.
func TestEveryPlaceHasAJudgementAtTheEnd(t *testing.T) {
	for where := waiting; where <= gone; where++ {
		for _, answer := range []traffic.Answer{{}, ack, nack, reject, traffic.AutoAck, traffic.Disconnected} {
			e := evidenceOfAPass()
			e.setPoison(where, answer)
			if where == delayed {
				e.survey.Delays = []hosting.Delay{{Queue: "later"}}
			}
			e.isOver = true
			judgement, knows := e.judge()
			isAccountedFor := where == parked || where == exhausted || where == terminated
			if !knows || (judgement.Verdict == runs.Passed) != isAccountedFor || e.progress() == "" {
				t.Errorf("in place %d after %q, it finds %+v", where, answer.Verb, judgement)
			}
		}
	}
}
