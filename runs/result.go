package runs

// Result is what a run found. But for Causes, it follows from the events alone; see Tally.Result. All but the
// last four fields describe the first pass.
type Result struct {
	// Handled counts the distinct messages that any reader handled.
	Handled int `json:"handled"`
	// Handles counts all successful handlings, duplicates included.
	Handles int `json:"handles"`
	// PerConsumer splits Handles by consumer, in the order in which they first joined.
	PerConsumer []int `json:"per_consumer"`
	// Order lists the messages as they were handled.
	Order []int `json:"order"`
	// InOrder is true if each reader handled the messages of each key in their published order.
	InOrder bool `json:"in_order"`
	// SpanMillis runs from the first successful handling to the last.
	SpanMillis int64 `json:"span_ms"`
	// Fates counts the messages by the worst fate that each has with any reader.
	Fates map[Fate]int `json:"fates"`
	// Readers is their number, if there are several. Handles, order and attempts then span them all.
	Readers int `json:"readers,omitempty"`
	// Failing is nil unless a message was set to fail or, in a tap or a watch, was seen to.
	Failing *Failing `json:"failing,omitempty"`
	// Failures describes each message that was set to fail, if there are several. Failing is then the first.
	Failures []Failing `json:"failures,omitempty"`
	// Duplicates counts the handlings of a message that its reader had already handled.
	Duplicates int `json:"duplicates,omitempty"`
	// IdleMillis adds up the time that consumers sat idle beside a busy one while messages waited.
	IdleMillis int64 `json:"idle_ms,omitempty"`
	// Unhandled lists the messages of each fate that is final, other than Handled.
	Unhandled map[Fate][]int `json:"unhandled,omitempty"`
	// Handovers are the first 200 redeliveries of a message that had not been answered.
	Handovers []Handover `json:"handovers,omitempty"`
	// Alerts are what consumers said when they paused a partition.
	Alerts []string `json:"alerts,omitempty"`
	// Refused lists the readers that the broker would not create.
	Refused []Refusal `json:"refused,omitempty"`
	// ByReader is set if there are several readers, or tables.
	ByReader []ReaderResult `json:"by_reader,omitempty"`
	// ByKey is set if there are several keys.
	ByKey []KeyResult `json:"by_key,omitempty"`
	// StaleKeys are not at their latest state in some reader's table. It is nil if there are no tables.
	StaleKeys []string `json:"stale_keys,omitzero"`
	// Gauges are the broker's figures at the end of the first pass.
	Gauges Counters `json:"gauges,omitempty"`
	// Answers counts each verb, if the consumers are the user's own.
	Answers Counters `json:"answers,omitempty"`
	// ByQueue splits those of a tap by what its consumers read.
	ByQueue []QueueResult `json:"by_queue,omitempty"`
	// Warnings may come with any kind of run.
	Warnings []Warning `json:"warnings,omitempty"`
	// Check is the verdict of a check.
	Check *Judgement `json:"check,omitempty"`
	// Sight says what a watch could see.
	Sight *Sight `json:"sight,omitempty"`
	// Terms gives a watched queue's type, limit and dead-letter target.
	Terms string `json:"terms,omitempty"`
	// Policy is set if the broker was asked for it.
	Policy *Policy `json:"policy,omitempty"`
	// Evidence says what the broker had left for the first reader at the end of the first pass.
	Evidence string `json:"evidence,omitempty"`
	// Discrepancy is set if the broker's closing count differs from the number of open messages.
	Discrepancy string `json:"discrepancy,omitempty"`
	// EndedBy is EndedByMaxAttempts if that knob, and not the time, ended the run as Budget.
	EndedBy string `json:"ended_by,omitempty"`
	// Causes explain the run's symptoms, the most harmful first. They need the run's knobs too, so Tally.Result
	// leaves them nil, as do the files of older releases. cause.Fill adds them.
	Causes []Cause `json:"causes,omitzero"`

	// RereadBeforeReset counts the distinct messages that came again when the same reader returned with
	// nothing reset. It is set only once that pass has finished.
	RereadBeforeReset OptInt `json:"reread_before_reset,omitzero"`
	// ResetRefused is the broker's answer, if it refused a rewind while consumers were attached.
	ResetRefused string `json:"reset_refused,omitempty"`
	// Replayed counts the distinct messages that came again after the rewind. It is set only once that
	// pass has finished.
	Replayed OptInt `json:"replayed,omitzero"`
	// RewindMissed is true if the run ended before it had finished the rewind that it planned.
	RewindMissed bool `json:"rewind_missed,omitempty"`
}

// Failing says what happened to the message that was set to fail. In a tap or a watch, it is about the
// failed message with the most attempts.
type Failing struct {
	Message int `json:"message"`
	// ID is the message's own id, if the run did not publish it.
	ID string `json:"id,omitempty"`
	// Attempts counts the handler calls of all readers, a final success included.
	Attempts int `json:"attempts"`
	// Fate is its worst fate with any reader, and Evidence says what that rests on.
	Fate     Fate   `json:"fate"`
	Evidence string `json:"evidence"`
	// SpanMillis runs from its first attempt to its last.
	SpanMillis int64 `json:"span_ms,omitempty"`
	// Counters are what the broker sent with its last redelivery.
	Counters Counters `json:"counters,omitempty"`
}

// Policy is a RabbitMQ policy: settings that the broker applies to a queue on top of the queue's own
// arguments. It has no name if none applies.
type Policy struct {
	Name       string  `json:"name"`
	Definition Headers `json:"definition,omitempty"`
}

// Refusal is a reader that the broker would not create.
type Refusal struct {
	Reader string `json:"reader"`
	Reason string `json:"reason"`
}

// ReaderResult is what one of several readers got. Its fields are those of Result, for that reader alone.
type ReaderResult struct {
	Reader  string       `json:"reader"`
	Handled int          `json:"handled"`
	Order   []int        `json:"order"`
	Fates   map[Fate]int `json:"fates"`
	// Table gives, for each key, the message that last set its row.
	Table map[string]int `json:"table,omitzero"`
}

// QueueResult counts the answers to the messages of one queue, or of one topic or stream and its group.
type QueueResult struct {
	Queue   string   `json:"queue"`
	Answers Counters `json:"answers"`
}

// KeyResult says who handled the messages of one key, and whether they kept their order.
type KeyResult struct {
	Key       string   `json:"key"`
	Consumers []string `json:"consumers"`
	InOrder   bool     `json:"in_order"`
}
