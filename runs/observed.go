package runs

import "slices"

// The kinds of run.
const (
	Experiment = "experiment"
	Tap        = "tap"
	Watch      = "watch"
	Check      = "check"
)

const (
	// GaugeMessages counts the distinct messages of a tap or a watch, those with no detail included.
	GaugeMessages = "messages seen"
	// TotalsFailed names a totals event whose verb is a failure.
	TotalsFailed = "failed"

	keptWarnings = 100
)

// The warnings that change what a result may say.
const (
	WarningLoop      = "loop"      // a message has come more often than its rules tolerate
	WarningUnread    = "unread"    // a watch cannot read the broker
	WarningUndecoded = "undecoded" // a tap passes a connection on without understanding it
)

// Warning is a suspicion, or something that the user should know before they rely on a result.
type Warning struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Withdrawn is true if it had ceased to hold by the end.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// Judgement is what a check makes of a consumer.
type Judgement struct {
	Verdict string `json:"verdict"`
	Reason  string `json:"reason"`
}

// The verdicts of a check.
const (
	Passed       = "pass"
	Failed       = "fail"
	Inconclusive = "inconclusive"
)

// see adds the next message of a run that has no known total.
func (t *Tally) see(e Event) {
	if t.Plan.Open && e.Message.Is(t.Plan.Messages) && t.Plan.Messages < MaxMessages {
		t.Plan.Messages++
		t.store(e)
		t.ownPlacement(e.Message.N).ID = e.Name
	}
}

func (t *Tally) warn(e Event) {
	t.Warnings = slices.Clone(t.Warnings)
	i := slices.IndexFunc(t.Warnings, func(w Warning) bool { return w.Name == e.Name })
	switch {
	case i >= 0 && e.Text == "":
		t.Warnings[i].Withdrawn = true
	case i >= 0:
		t.Warnings[i] = Warning{Name: e.Name, Text: e.Text}
	case e.Text != "" && len(t.Warnings) < keptWarnings:
		t.Warnings = append(t.Warnings, Warning{Name: e.Name, Text: e.Text})
	}
}

// InForce lists the warnings that have not been withdrawn.
func InForce(warnings []Warning) []Warning {
	return slices.DeleteFunc(slices.Clone(warnings), func(w Warning) bool { return w.Withdrawn })
}

// addObserved puts into a result what is only known of someone else's consumers.
func (t *Tally) addObserved(result *Result, pass *Pass) {
	result.Check, result.Terms, result.IdleMillis = t.Judgement, t.Terms, 0
	for _, c := range t.Consumers {
		for _, answer := range c.Answers {
			put(&result.Answers, answer.Verb, result.Answers[answer.Verb]+answer.Count)
		}
	}
	if !t.Plan.Open {
		return
	}
	// Only a sample of the messages has numbers, so their order says nothing.
	result.Order, result.InOrder, result.Unhandled = []int{}, true, nil
	result.Handled, result.Handles = result.Handled+pass.counted, result.Handles+pass.counted
	if pass.counted > 0 {
		result.Fates[Handled] += pass.counted
	}
	detailed := t.Plan.Messages + pass.counted
	if unseen := result.Gauges[GaugeMessages] - detailed; unseen > 0 {
		result.Fates[Unknown] += unseen
	}
	result.Failing = t.mostTroubled(pass)
	result.Sight = t.sightOf(*result)
}

// mostTroubled takes the place of an experiment's failing message.
func (t *Tally) mostTroubled(pass *Pass) *Failing {
	r := itemAt(pass.Readers, 0)
	if r == nil || len(r.Troubled) == 0 {
		return nil
	}
	message := slices.MaxFunc(r.Troubled, func(a, b int) int { return r.Progress(a).Attempts - r.Progress(b).Attempts })
	return &Failing{
		Message: message, ID: t.Placement(message).ID, Attempts: r.Progress(message).Attempts,
		Fate: t.Fate(r, message), Evidence: t.Evidence(r, message), Counters: r.Counters(message),
	}
}
