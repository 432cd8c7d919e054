package appcheck

import (
	"context"
	"fmt"
	"time"

	"ackscope/runs"
	"ackscope/runs/witness"
)

// This file puts the evidence before the judge, and journals the judgement.

func (c *Check) surveyIfDue(ctx context.Context) (err error) {
	activity, lastActive := c.trail.lastActivity()
	now := c.journal.Elapsed()
	isCurrent := c.surveyActivity == activity && now-c.surveyedAt < surveyInterval
	if isCurrent || now-lastActive < surveyDelay {
		return nil
	}
	c.survey, err = callHost(ctx, "reading the broker", c.host.Survey)
	c.copies = c.trail.copiesIn(c.survey)
	c.surveyActivity = activity
	c.surveyedAt = now
	return err
}

// judgeAndConclude holds the trail's lock, so that the journal ends with just what the judgement rests on.
func (c *Check) judgeAndConclude() (_ evidence, knows bool) {
	t := c.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	e := c.gather()
	judgement, knows := e.judge()
	if !knows {
		return e, false
	}
	// The words must count a last try from a side queue, which nothing will follow now.
	for _, m := range t.messages {
		t.countLastSideTry(m, false)
	}
	final := c.gather()
	final.now, final.isOver = e.now, e.isOver
	if again, stillKnows := final.judge(); stillKnows {
		e, judgement = final, again
	}
	t.isClosed = true
	c.journalFates(e, judgement.Finding)
	c.journalJudgement(judgement)
	return e, true
}

// gather needs the trail's lock.
func (c *Check) gather() evidence {
	e := evidence{Config: c.config, terms: c.terms, exitsBefore: c.exitsBefore}
	var copies []storedCopy
	if c.surveyActivity == c.trail.activity {
		copies = c.copies
		e.survey = c.survey
		e.isSurveyed = true
	}
	e = c.trail.gather(e, copies, c.outputs)

	var grace time.Duration
	switch {
	case e.mayComeToRest(): // an app that has finished within the budget is not held to it while the check lingers
		grace = linger + surveyInterval
	case !e.isSurveyed:
		grace = surveyInterval
	}
	e.isOver = e.now > c.began+c.config.Budget+grace
	return e
}

// journalFates gives each message that was not handled its fate, and closes the journal's account.
func (c *Check) journalFates(e evidence, finding string) {
	w := c.trail.witness
	for _, course := range e.courses {
		key := witnessKey(course.number)
		isGoodAndDone := course.isHandled() && !e.poison().Is(course.number) && finding != runs.FindingLost
		var openFate runs.Fate
		if course.isOpen() {
			openFate = e.openFate(course, finding)
		}
		switch fate := e.fate(course); {
		case isGoodAndDone:
		case course.number == e.poison().N && !course.isOpen() && finding == runs.FindingUnknown:
			w.Judge(key, runs.Unknown, "it "+e.describeEnd(course))
		case fate != "":
			w.RetractAck(key)
			w.Judge(key, fate, "it "+e.describeEnd(course))
		case openFate == runs.Blocked:
			w.Judge(key, runs.Blocked, fmt.Sprintf("it waits behind #%d", e.poison().N))
		case openFate != "":
			w.Judge(key, openFate, "it "+e.describeNow(course))
		}
	}
	w.Close()
	c.journal.Record(runs.Event{Kind: runs.KindAudit, Reader: witness.Reader, Text: e.closingState()})
}

func (c *Check) journalJudgement(judgement runs.Judgement) { c.journal.Record(judgement.Event()) }
