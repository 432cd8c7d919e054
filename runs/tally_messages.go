package runs

// Placement is where the broker stored a message. It is the same for every reader.
type Placement struct {
	Stored    bool // whether the broker ever confirmed it
	Tombstone bool // whether it deletes its key
	Key       string
	ID        string // the message's own id, or a hash of it, if the run did not publish it
	Partition int
	Offset    OptInt // unset if the broker gives none
	Removed   Fate   // why it is no longer stored, such as Expired; empty while it is
}

// Batch is a sequence of messages that the broker stores as one unit: a Kafka producer batch.
type Batch struct {
	Partition, Count int
}

// Placement says where a message is stored. It is the zero value for one that has not been published.
func (t *Tally) Placement(message int) Placement {
	return t.placements.at(message - t.Plan.FirstMessage)
}

// writablePlacement returns a message's placement for changing.
func (t *Tally) writablePlacement(message int) *Placement {
	return t.placements.writable(message - t.Plan.FirstMessage)
}

// applyPublish notes where the broker stored a message.
func (t *Tally) applyPublish(e Event) {
	if !e.Message.Set {
		return
	}
	for _, reader := range t.Pass().Readers {
		reader.countIdleTime(e.At(), t.Published)
	}
	placement := t.writablePlacement(e.Message.N)
	if !placement.Stored {
		t.Published++
	}
	placement.Stored = true
	placement.Tombstone = e.Tombstone
	placement.Key = e.Key
	placement.Partition = e.Partition
	placement.Offset = e.Offset
	if t.Plan.Tables {
		put(&t.lastPublished, e.Key, e.Message.N)
	}
}

// applySeen adds a message to a run whose total is not known, as if it had been published. It ignores
// an event that does not bring the next number.
func (t *Tally) applySeen(e Event) {
	next := t.Plan.FirstMessage + t.Plan.Messages
	if !t.Plan.Open || !e.Message.Is(next) || t.Plan.Messages >= MaxMessages {
		return
	}
	t.Plan.Messages++
	t.applyPublish(e)
	t.writablePlacement(e.Message.N).ID = e.Name
}

// applyRemoval notes that retention or compaction has taken a message from storage, for every reader.
func (t *Tally) applyRemoval(e Event) {
	if !e.Message.Set || e.Fate == "" {
		return
	}
	t.writablePlacement(e.Message.N).Removed = e.Fate
	put(&t.removalEvidence, e.Message.N, e.Text)
	for _, reader := range t.Pass().Readers {
		reader.markRemoved(e.Message.N)
	}
}
