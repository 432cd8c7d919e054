package decoder

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/runs"
)

// commit is a group's new offset on one partition.
type commit struct {
	groupPartition
	offset int64
}

// commitOffsets follows the commits that the broker has accepted.
func (c *Cluster) commitOffsets(request *kmsg.OffsetCommitRequest, response *kmsg.OffsetCommitResponse) {
	accepted := map[Partition]bool{}
	for _, topic := range response.Topics {
		for _, result := range topic.Partitions {
			accepted[c.partition(topic.Topic, topic.TopicID, result.Partition)] = result.ErrorCode == 0
		}
	}
	for _, topic := range request.Topics {
		for _, wanted := range topic.Partitions {
			if partition := c.partition(topic.Topic, topic.TopicID, wanted.Partition); accepted[partition] {
				c.cursorOf(request.Group, partition).commit(wanted.Offset)
			}
		}
	}
}

func (c *Cluster) addToTransaction(request *kmsg.TxnOffsetCommitRequest) {
	for _, topic := range request.Topics {
		for _, wanted := range topic.Partitions {
			at := groupPartition{group: request.Group, Partition: c.partition(topic.Topic, topic.TopicID, wanted.Partition)}
			pending := c.transactions[request.TransactionalID]
			c.transactions[request.TransactionalID] = append(pending, commit{groupPartition: at, offset: wanted.Offset})
		}
	}
}

func (c *Cluster) endTransaction(request *kmsg.EndTxnRequest, response *kmsg.EndTxnResponse) {
	if response.ErrorCode != 0 {
		return
	}
	if request.Commit {
		for _, pending := range c.transactions[request.TransactionalID] {
			c.cursorOf(pending.group, pending.Partition).commit(pending.offset)
		}
	}
	delete(c.transactions, request.TransactionalID)
}

// NoteStoredOffset takes a group's offset as it was read from the broker, to find out whether a client has got
// past the proxy.
func (c *Cluster) NoteStoredOffset(group string, partition Partition, offset int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	at := c.cursorOf(group, partition)
	at.warnOfBypass(offset)
	if at.committed < 0 {
		at.committed = offset
	}
}

// commit acknowledges the records before an offset.
func (c *cursor) commit(offset int64) {
	c.warnOfBypass(offset)
	if offset > c.committed {
		c.warnOfSkip(offset)
		c.hasCommitted = true
	}
	c.answerBefore(offset, committed)
	c.committed = offset
}

// warnOfBypass is given an offset of the group's. One that has moved past all that was served shows a reader elsewhere.
func (c *cursor) warnOfBypass(offset int64) {
	known := max(c.committed, c.served)
	if known < 0 || offset <= known {
		return
	}
	const text = "A client has got past the proxy: the group %s has moved to offset %d of %s, and those records " +
		"did not come through it. Give every client of the group the proxy's address alone."
	c.observer.Warn(runs.WarningBypass, fmt.Sprintf(text, c.group, offset, c.Partition))
}

// warnOfSkip is called before a commit, to warn of a record that may be committed although its handler failed.
func (c *cursor) warnOfSkip(offset int64) {
	for _, open := range c.open {
		if open.offset >= offset {
			break
		}
		if open.seeks >= seeksOfARetry {
			const text = "The group %s tried the record with %s %d times, and then committed past it. " +
				"If the last try failed too, and the app kept no copy, it is lost."
			c.observer.Risk(runs.WarningRetriedSeek, "")
			c.observer.Risk(runs.WarningCommitPast, fmt.Sprintf(text, c.group, KeyOf(c.Partition, open.offset), open.tries))
		}
	}
	// The next member gets on from the last one's commit, so what ended that one was no record after it.
	if c.leftAfterCommit && c.interruption.Outcome == 0 {
		const text = "A member of %s committed the record with %s, and went away with more in hand. " +
			"If it went because that record failed, the record is lost: the next member began after it."
		c.observer.Risk(runs.WarningCommitPast, fmt.Sprintf(text, c.group, KeyOf(c.Partition, c.committed-1)))
		c.leftAfterCommit = false
	}
}
