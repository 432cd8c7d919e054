package runs

import "slices"

// keptWarnings bounds the number of warnings with different names.
const keptWarnings = 100

// The names of the warnings that change what a result may say.
const (
	WarningLoop      = "loop"      // a message has come more often than its rules tolerate
	WarningUnread    = "unread"    // a watch cannot read the broker
	WarningUndecoded = "undecoded" // a tap passes a connection on without understanding it
	WarningBypass    = "bypass"    // a client reads from the broker without going through the tap
)

// The names of the warnings by which a tap reports loss, or the risk of it, and repeats.
const (
	WarningAutoAck     = "auto-ack"     // a consumer sends no acks
	WarningDiscard     = "discard"      // a consumer refused a message, and nothing is known to keep it
	WarningCommitPast  = "commit past"  // a group committed past a record that it may have failed on
	WarningCrashLoop   = "crash loop"   // consumers keep going away with one message unanswered
	WarningRetryCycle  = "retry cycle"  // a message keeps being dead-lettered back to its queue
	WarningRetriedSeek = "retried seek" // a group keeps seeking back to one record
)

// Warning is a suspicion, or something that the user should know before they rely on a result.
type Warning struct {
	// Name identifies the warning. A later one with the same name replaces it.
	Name string `json:"name"`
	Text string `json:"text"`
	// Withdrawn is true if it had ceased to hold by the end.
	Withdrawn bool `json:"withdrawn,omitempty"`
}

// InForce lists the warnings that have not been withdrawn.
func InForce(warnings []Warning) []Warning {
	return slices.DeleteFunc(slices.Clone(warnings), func(w Warning) bool { return w.Withdrawn })
}

// applyWarning adds or replaces a warning or, if the event has no text, marks it as withdrawn.
func (t *Tally) applyWarning(e Event) {
	t.Warnings = slices.Clone(t.Warnings) // clones of the tally and earlier results share the list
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
