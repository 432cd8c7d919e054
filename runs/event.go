package runs

import "time"

// Kind says what an event is about, and so which of its fields are set.
type Kind string

// The kinds of event. docs/run-file.md lists the fields of each.
const (
	KindPlan        Kind = "plan"        // what the run sets out to do; a later one adds to it
	KindPoison      Kind = "poison"      // a message is set to fail, besides the first, which the plan names
	KindStep        Kind = "step"        // what the engine is busy with
	KindBegin       Kind = "begin"       // consumers are in place, and the run's time budget starts
	KindPass        Kind = "pass"        // the same messages are asked for again
	KindReader      Kind = "reader"      // a reader exists, under these rules
	KindJoin        Kind = "join"        // a consumer attached to a reader
	KindAssign      Kind = "assign"      // the partitions that a consumer holds from here on
	KindLeave       Kind = "leave"       // a consumer detached
	KindPublish     Kind = "publish"     // the broker confirmed a message
	KindBatch       Kind = "batch"       // messages that the broker stores as one unit
	KindRemoved     Kind = "removed"     // retention or compaction took a message from storage
	KindDeliver     Kind = "deliver"     // a handler was called
	KindAck         Kind = "ack"         // the handler succeeded and the consumer said so
	KindFail        Kind = "fail"        // the handler failed and the consumer said so
	KindRepeat      Kind = "repeat"      // stands for Count pairs of a deliver and a fail event
	KindUnconfirmed Kind = "unconfirmed" // the broker did not accept an ack
	KindPause       Kind = "pause"       // a consumer paused a partition, and raised an alert
	KindResume      Kind = "resume"      // a consumer resumed its partitions
	KindFix         Kind = "fix"         // the handler is repaired, and stops failing
	KindPosition    Kind = "position"    // a reader's offset in a partition
	KindGauge       Kind = "gauge"       // a figure read from the broker
	KindNotice      Kind = "notice"      // something that the broker said or did
	KindPolicy      Kind = "policy"      // the broker's policy for the queue, with its definition as Headers
	KindVerdict     Kind = "verdict"     // the broker is done with an unhandled message; no Fate withdraws that
	KindAudit       Kind = "audit"       // what the broker still has for a reader, with its count as Value
	KindRefused     Kind = "refused"     // the broker would not rewind a reader or, with Name "reader", make one
	KindSeen        Kind = "seen"        // one of the user's own messages gets a number; Name is its id
	KindTotals      Kind = "totals"      // Count answers to messages that have no number
	KindStatus      Kind = "status"      // what is known of a consumer whose deliveries cannot be seen
	KindTerms       Kind = "terms"       // a watched queue's type, limit and dead-letter target, in words
	KindWarning     Kind = "warning"     // a warning is raised or, with no text, withdrawn
	KindGap         Kind = "gap"         // a watch could not read the broker for the last Count milliseconds
	KindBlind       Kind = "blind"       // why a watch cannot tell whether all is well; no text means that it can
	KindSight       Kind = "sight"       // what a watch has looked at, in words
	KindJudgement   Kind = "judgement"   // a check's verdict on a consumer
	KindPrefetch    Kind = "prefetch"    // the messages that a consumer has fetched, and not yet given to its handler
	KindCommand     Kind = "command"     // a stepped run takes a step: Name is its action, and Text its line
	KindDeclined    Kind = "declined"    // a stepped run could not take a step: Name is its action, and Text says why
	KindKnob        Kind = "knob"        // the knob Name has the value Text from here on
	KindRewound     Kind = "rewound"     // a reader of a stepped run is back at the start, within the same pass
	KindEnd         Kind = "end"         // the run is over
)

// The names of the passes that follow a run's first one.
const (
	PassAgain   = "again"   // the same reader returns, with nothing reset
	PassRewound = "rewound" // the reader was sent back to the start
)

// EndedByMaxAttempts is the Name of the end event of a run that the knob max-attempts ended.
const EndedByMaxAttempts = "max-attempts"

// RefusedReader is the Name of a refused event that is about a new reader, and not about a rewind.
const RefusedReader = "reader"

// The Text of the step events that mean something to those who read a journal.
const (
	StepTrimming = "trimming the log"     // its start is about to be moved on purpose
	StepAuditing = "reading the evidence" // the handlers are done, and the broker is asked what it has left
)

// StepKill is the Name of the step in which a check kills the app.
const StepKill = "kill"

// TotalsFailed is the Name of a totals event that counts failures, and not successes.
const TotalsFailed = "failed"

// Why a consumer left, in the Name of its leave event. One that leaves between passes gives no reason.
const (
	LeftAway    = "away"    // the scenario stopped it
	LeftStopped = "stopped" // it halted at a failure
	LeftCrashed = "crashed" // the scenario crashed it
	LeftGone    = "gone"    // it is one of the user's own, and left for a reason of its own
	LeftEvicted = "evicted" // the broker ended its subscription
)

// The verbs whose meaning is the same on every broker. Other verbs, such as "nack", are a broker's own.
const (
	VerbHang     = "hang"      // the consumer never answers
	VerbIgnore   = "ignore"    // the consumer goes on to the next record, and commits nothing for this one
	VerbSetAside = "set-aside" // the consumer copies the message elsewhere for a later retry, and moves on
)

// Event is one thing that happened. Its Kind decides which other fields are set. It never changes
// once it is in the journal.
type Event struct {
	// Micros is the time since the start of the run. The journal sets it.
	Micros int64 `json:"t_us"`
	Kind   Kind  `json:"kind"`
	// Reader, Consumer and Message say what the event is about.
	Reader   string `json:"reader,omitempty"`
	Consumer string `json:"consumer,omitempty"`
	Message  OptInt `json:"message,omitzero"`
	// Held lists the messages that a consumer had not answered when it crashed, or those of a prefetch event.
	Held []int `json:"held,omitempty"`
	// Attempt numbers the deliveries of one message to one reader, from 1.
	Attempt int `json:"attempt,omitempty"`
	// Verb is the consumer's answer in the broker's own word, such as "ack" or "reject".
	Verb string `json:"verb,omitempty"`
	// Name depends on the kind: the name of a gauge, a pass or a warning, why a consumer left, and so on.
	Name string `json:"name,omitempty"`
	// Key, Tombstone, Partition and Offset describe a stored message. The last two also give a position.
	Key       string `json:"key,omitempty"`
	Tombstone bool   `json:"tombstone,omitempty"`
	Partition int    `json:"partition,omitempty"`
	Offset    OptInt `json:"offset,omitzero"`
	// Count depends on the kind. In a deliver event it is the size of the fetch that the message opens.
	Count int `json:"count,omitempty"`
	// Value is a gauge's reading, or the broker's count in an audit.
	Value OptInt `json:"value,omitzero"`
	// Partitions is a consumer's assignment.
	Partitions []int `json:"partitions,omitempty"`
	// Counters and Headers are what the broker sent with a message.
	Counters Counters `json:"counters,omitempty"`
	Headers  Headers  `json:"headers,omitempty"`
	// Fate is set in a verdict and in a removal.
	Fate Fate `json:"fate,omitempty"`
	// Finding is set in a judgement.
	Finding string `json:"finding,omitempty"`
	// Drained is true in an audit that found nothing left for the reader.
	Drained bool `json:"drained,omitempty"`
	// Ended is set in the end event.
	Ended Ending `json:"ended,omitempty"`
	// Text is for people to read. In a verdict, a removal and an audit it is the evidence.
	Text string `json:"text,omitempty"`
	// Plan is set in a plan event, and Rules in a reader event.
	Plan  *Plan  `json:"plan,omitempty"`
	Rules *Rules `json:"rules,omitempty"`
}

// At returns the event's time since the start of the run.
func (e Event) At() time.Duration { return time.Duration(e.Micros) * time.Microsecond }

// Counters are figures that a broker keeps, such as x-delivery-count, under the broker's own names.
type Counters map[string]int

// Headers are what else a broker says of a redelivery or a dead letter, under its own names.
type Headers map[string]string
