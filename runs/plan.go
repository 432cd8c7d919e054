package runs

// Plan is what a run sets out to do. It is recorded as an event, so that a result can be computed
// from the events alone, without the scenario.
type Plan struct {
	// Messages is the number of messages. They are numbered upwards from FirstMessage.
	Messages     int `json:"messages"`
	FirstMessage int `json:"first_message"`
	Partitions   int `json:"partitions"`
	// FailOn is the message that the handler is set to fail, if any. Each further one has a poison event.
	FailOn OptInt `json:"fail_on,omitzero"`
	// Rewinds is true if the run will send its readers back to the start.
	Rewinds bool `json:"rewinds,omitempty"`
	// Keys is the number of keys, if there are several.
	Keys int `json:"keys,omitempty"`
	// Prunes is true if retention, a trim or compaction may remove messages.
	Prunes bool `json:"prunes,omitempty"`
	// Observed is true if the consumers are the user's own, and may hold many messages at once.
	Observed bool `json:"observed,omitempty"`
	// Open is true if the messages are the user's own too, so that their total is not known. Some get a
	// number when they are seen, which raises Messages, and the rest are only counted.
	Open bool `json:"open,omitempty"`
	// Tables is true if each reader builds a table, as from a changelog: a message sets its key's row,
	// and a tombstone deletes it.
	Tables bool `json:"tables,omitempty"`
	// Storage is set if the journal says where each message is, down to what the consumers have prefetched.
	Storage Storage `json:"storage,omitempty"`
	// Requeues is true if the broker takes back at once what a consumer holds when it goes. It is set with Storage.
	Requeues bool `json:"requeues,omitempty"`
	// KeepsHandled is true of a Queue that stores a message after its ack too. It is set with Storage.
	KeepsHandled bool `json:"keeps_handled,omitempty"`
	// Stepped is true if each handler waits for a step before it answers, as in a sandbox.
	// How long the handlers take then says nothing about the broker.
	Stepped bool `json:"stepped,omitempty"`
}

// Storage says what a broker does with a message.
type Storage string

// The kinds of storage.
const (
	Queue  Storage = "queue"   // it keeps a message until that is acknowledged
	Log    Storage = "log"     // it keeps a message, whoever has read it
	PubSub Storage = "pub/sub" // it keeps nothing
)

// has reports whether a message number is one of the plan's.
func (p Plan) has(message int) bool {
	index := message - p.FirstMessage
	return index >= 0 && index < p.Messages
}

// Rules are the settings under which a broker serves a reader.
type Rules struct {
	// Offsets is true if progress is one offset per partition, as in a Kafka consumer group, and false
	// if each message is acknowledged on its own.
	Offsets bool `json:"offsets,omitempty"`
	// Limit is the delivery limit as it is configured on the broker. It is unset if there is none.
	Limit OptInt `json:"limit,omitzero"`
	// Deliveries is how many deliveries Limit allows: RabbitMQ allows one more than it says.
	Deliveries int `json:"deliveries,omitempty"`
	// TimeoutMillis is how long a consumer may take to answer, if the run sets that.
	TimeoutMillis int64 `json:"timeout_ms,omitempty"`
	// Prefetch is how many unanswered messages make the broker send a consumer no more. It is 0 if none do.
	Prefetch int `json:"prefetch,omitempty"`
	// MaxUnanswered is the same for all the reader's consumers together.
	MaxUnanswered int `json:"max_unanswered,omitempty"`
	// Concurrency is how many handlers a consumer runs at once, if that is more than one.
	Concurrency int `json:"concurrency,omitempty"`
	// Stalls is how many more deliveries a message may get, beyond Deliveries, for the locks that it loses.
	Stalls int `json:"stalls,omitempty"`
	// InOrderByKey is true of a queue that gives out nothing from behind an unfinished message with the same key.
	InOrderByKey bool `json:"in_order_by_key,omitempty"`
	// Renews is true if a consumer's client renews the timeout by itself, for as long as a handler runs.
	Renews bool `json:"renews,omitempty"`
}

// Tolerated returns the number of attempts past which a message counts as looping: what the limit
// allows, or DetailedAttempts if there is no limit.
func (r Rules) Tolerated() int {
	if r.Limit.Set {
		return r.Deliveries + r.Stalls
	}
	return DetailedAttempts
}
