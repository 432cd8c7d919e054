package appcheck

import (
	"context"
	"slices"
	"sync"
	"time"

	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

const (
	tick = 50 * time.Millisecond
	// settleTime is how long an app must add no subscription, to count as ready. It is sideSettleTime
	// while the only candidate may be a side or a control queue.
	settleTime     = 1500 * time.Millisecond
	sideSettleTime = 8 * time.Second
	// shortestStart is the least time that an app gets to start, however small the budget.
	shortestStart = time.Minute
	// mostFalseStarts is how often the app may end before it is ready.
	mostFalseStarts = 3
	// firstAckWait is how long the poison waits for the ack of the first good message. A timed commit takes 5 s.
	firstAckWait = 12 * time.Second
	// The broker is surveyed once nothing has happened for surveyDelay, and again at each surveyInterval.
	surveyDelay    = 300 * time.Millisecond
	surveyInterval = time.Second
	// progressDelay is the least time between two texts about what the check waits for.
	progressDelay = time.Second
)

// Check is one check under way.
type Check struct {
	config  Config
	host    hosting.Host
	journal *runs.Journal
	trail   *trail

	stopProxy func()

	terms       hosting.Terms
	began       time.Duration
	exitsBefore int
	outputs     []string

	survey         hosting.Survey
	copies         []storedCopy // those in the survey
	surveyedAt     time.Duration
	surveyActivity int // the trail's count when the survey began

	progress string
	// progressHeldAt is when that was last true.
	progressHeldAt time.Duration
}

// New starts the host's proxy. Close must follow.
func New(ctx context.Context, config Config, host hosting.Host, app App, journal *runs.Journal) *Check {
	c := &Check{config: config, host: host, journal: journal}
	c.trail = &trail{
		journal:     journal,
		app:         app,
		poison:      config.poison(),
		isAlone:     host.Broker().Source != runs.Remote,
		isSideQueue: host.IsSideQueue,
		awaitsKill:  config.KillAfter > 0,
		warnings:    map[string]string{},
		peers:       map[string]bool{},
	}
	serving, stop := context.WithCancel(context.WithoutCancel(ctx))
	var proxy sync.WaitGroup
	proxy.Go(func() { host.Serve(serving, c.trail) })
	c.stopProxy = func() {
		stop()
		proxy.Wait()
	}
	return c
}

// Close stops the proxy. The app should have ended by then, or it is cut off.
func (c *Check) Close() { c.stopProxy() }

// Notice journals something that the app did. Any goroutine may call it.
func (c *Check) Notice(text string) { c.trail.Notice(text) }

// Play follows an app that has just been started, until the judge knows or ctx ends.
func (c *Check) Play(ctx context.Context) (runs.Ending, error) {
	defer c.closeTrail()
	c.recordPlan(0)
	c.showProgress("Waiting for the app to start, and to consume from its queue.")

	work, err := c.awaitQueue(ctx)
	if work == nil {
		return c.endingOf(ctx), err
	}
	if err := c.begin(ctx, *work); err != nil {
		return "", err
	}
	return c.follow(ctx)
}

// recordPlan journals the plan, which grows as the check goes on.
func (c *Check) recordPlan(messages int) {
	plan := runs.Plan{Messages: messages, Partitions: 1, Observed: true}
	if messages > 0 {
		plan.FailOn = c.config.poison()
		plan.Storage = c.terms.Storage
		plan.Requeues = c.terms.Requeues
	}
	c.journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &plan})
}

func (c *Check) endingOf(ctx context.Context) runs.Ending {
	if ctx.Err() != nil {
		return runs.Cancelled
	}
	return runs.Budget
}

func (c *Check) closeTrail() {
	c.trail.mu.Lock()
	defer c.trail.mu.Unlock()
	c.trail.isClosed = true
	if c.trail.witness != nil {
		c.trail.witness.Close()
	}
}

// pause reports false if ctx has ended.
func pause(ctx context.Context) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(tick):
		return true
	}
}

// awaitQueue returns the subscription that the app takes its work from. If there is none, it journals the
// judgement and returns nil.
func (c *Check) awaitQueue(ctx context.Context) (*traffic.Subscription, error) {
	for pause(ctx) {
		ever, attached, lastSubscribed := c.trail.subscribed()
		exits := c.trail.app.Exits()
		found := candidates(attached, c.config.Queue, c.host.IsSideQueue)
		foundEver := candidates(ever, c.config.Queue, c.host.IsSideQueue)
		if len(exits) > 0 && len(found) == 0 {
			found = foundEver // some apps end whenever their queue is empty
		}
		settledFor := c.journal.Elapsed() - lastSubscribed
		hasWork := len(candidates(attached, "", c.host.IsSideQueue)) > 0
		worksElsewhere := len(found) == 0 && hasWork && settledFor >= sideSettleTime
		keepsEnding := len(exits) >= mostFalseStarts && len(foundEver) == 0
		switch {
		case len(found) == 1 && settledFor >= settleTime && (c.config.Queue != "" || !mayPrecedeWork(found[0])),
			len(found) == 1 && settledFor >= sideSettleTime:
			return &found[0], nil
		case len(found) > 1 && settledFor >= sideSettleTime:
			return nil, errDoubt(found)
		case worksElsewhere, keepsEnding, c.journal.Elapsed() > max(c.config.Budget, shortestStart):
			c.journalJudgement(*unknown(whyNoQueue(ever, c.config.Queue, exits, c.trail.hasConnected.Load())))
			return nil, nil
		}
	}
	return nil, nil
}

// begin reads the queue's terms, starts the budget and publishes the first message.
func (c *Check) begin(ctx context.Context, work traffic.Subscription) (err error) {
	choose := func(ctx context.Context) (hosting.Terms, error) { return c.host.Choose(ctx, work) }
	c.terms, err = callHost(ctx, "reading the settings of "+work.Label(), choose)
	if err != nil {
		return err
	}
	messages := c.config.messages()
	c.recordPlan(min(len(messages), lastGood))
	c.journal.Record(runs.Event{Kind: runs.KindTerms, Text: work.Label() + " is " + c.terms.Text})
	c.journal.Record(runs.Event{Kind: runs.KindBegin})
	c.began = c.journal.Elapsed()
	c.showProgress("Publishing to " + work.Queue + ".")

	c.trail.mu.Lock()
	c.trail.begin(work, c.terms, len(messages))
	others := slices.DeleteFunc(slices.Clone(c.trail.others), func(s traffic.Subscription) bool { return s.Private })
	if len(others) > 0 {
		c.trail.notice("the app also consumes " + labelsOf(others) + ", where the check publishes nothing")
	}
	c.trail.mu.Unlock()
	return c.publish(ctx, messages[:1])
}

// publish holds the trail's lock, and with it the proxy, so that no message is delivered before its key is known.
func (c *Check) publish(ctx context.Context, messages []hosting.Message) error {
	t := c.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.messages) <= c.config.poison().N {
		c.exitsBefore = len(t.app.Exits())
	}
	for _, next := range messages {
		publish := func(ctx context.Context) (string, error) { return c.host.Publish(ctx, next) }
		key, err := callHost(ctx, "publishing", publish)
		if err != nil {
			return err
		}
		t.noteActivity()
		published := &message{number: next.Number, key: key, payload: c.config.payloadOf(next), publishedAt: t.lastActive}
		t.messages = append(t.messages, published)
		c.journal.Record(runs.Event{Kind: runs.KindPublish, Message: runs.Int(next.Number)})
	}
	return nil
}

// follow takes the check's further steps, until the judge knows.
func (c *Check) follow(ctx context.Context) (runs.Ending, error) {
	for pause(ctx) {
		c.trail.witness.Flush()
		if err := c.surveyIfDue(ctx); err != nil {
			return "", err
		}
		e, knows := c.judgeAndConclude()
		var err error
		switch {
		case knows && e.isAtRest():
			return runs.Settled, nil
		case knows:
			return runs.Budget, nil
		case c.isTimeForPoison(e):
			c.outputs = c.trail.outputs(e.survey)
			err = c.publish(ctx, c.config.messages()[poisonNumber:lastGood])
		case e.isTimeForLastGood():
			c.recordPlan(lastGood + 1)
			err = c.publish(ctx, c.config.messages()[lastGood:])
		case c.isTimeToKill(e):
			c.kill()
		}
		if err != nil {
			return "", err
		}
		c.considerProgress(e.progress())
	}
	return runs.Cancelled, nil
}

// isTimeForPoison waits for the first good message, so that a failure after it is the poison's. On a log that also
// puts the group's offset just before the poison.
func (c *Check) isTimeForPoison(e evidence) bool {
	if c.config.KillAfter > 0 || c.config.Good == nil || len(e.courses) > 1 {
		return false
	}
	first := e.courses[firstGood]
	isDone := first.isHandled() && e.isSurveyed && len(e.survey.Delays) == 0
	hasWaited := first.place != waiting && e.now-first.last.at > min(firstAckWait, c.config.Budget/2)
	return isDone || (hasWaited && first.lastAnswer().Outcome <= traffic.AutoAcked)
}

func (c *Check) isTimeToKill(e evidence) bool {
	attempts := e.courses[firstGood].attempts
	return c.config.KillAfter > 0 && e.killedAt == 0 && len(attempts) > 0 && e.now >= attempts[0].at+c.config.KillAfter
}

func (c *Check) kill() {
	t := c.trail
	t.mu.Lock()
	defer t.mu.Unlock()
	t.noteActivity()
	t.killedAt = t.lastActive
	t.awaitsKill = false
	c.journal.Record(runs.Event{Kind: runs.KindStep, Name: runs.StepKill, Text: "The app is killed."})
	t.app.Kill()
}
