package runs

import (
	"cmp"
	"maps"
	"slices"
)

// Clone returns a copy of the tally. Events that are applied to either one do not affect the other.
//
// To stay cheap, it shares what it safely can. An append-only list is shared and clipped, so that the
// clone's first append copies it. What it has for each message is paged.
func (t *Tally) Clone() *Tally {
	clone := *t
	clone.placements = t.placements.clone()
	clone.Batches = slices.Clip(t.Batches)
	clone.poison = slices.Clip(t.poison)
	clone.Refused = slices.Clip(t.Refused)
	clone.Notices = slices.Clone(t.Notices)
	clone.Alerts = slices.Clone(t.Alerts)
	clone.removalEvidence = maps.Clone(t.removalEvidence)
	clone.lastPublished = maps.Clone(t.lastPublished)

	// Readers point to their consumers, so the cloned readers must point to the cloned consumers.
	cloneOf := map[*Consumer]*Consumer{}
	clone.Consumers = cloneEach(t.Consumers, func(consumer *Consumer) *Consumer {
		cloneOf[consumer] = consumer.clone()
		return cloneOf[consumer]
	})
	clone.passes = cloneEach(t.passes, func(pass *Pass) *Pass { return pass.clone(cloneOf) })
	return &clone
}

func (c *Consumer) clone() *Consumer {
	clone := *c
	clone.Paused = slices.Clip(c.Paused)
	clone.Answers = slices.Clone(c.Answers)
	clone.Lines = slices.Clone(c.Lines)
	clone.running = slices.Clone(c.running)
	return &clone
}

// clone copies the pass and its readers. cloneOf maps each consumer to its copy.
func (p *Pass) clone(cloneOf map[*Consumer]*Consumer) *Pass {
	clone := *p
	clone.Readers = cloneEach(p.Readers, func(reader *Reader) *Reader { return reader.clone(cloneOf) })
	clone.Keys = cloneEach(p.Keys, func(key KeyResult) KeyResult {
		key.Consumers = slices.Clip(key.Consumers)
		return key
	})
	clone.Gauges = slices.Clone(p.Gauges)
	clone.Handovers = slices.Clip(p.Handovers)
	clone.order = slices.Clip(p.order)
	clone.handlesByConsumer = maps.Clone(p.handlesByConsumer)
	clone.keyIndex = maps.Clone(p.keyIndex)
	return &clone
}

// clone copies the reader. cloneOf maps each of its members to its copy. Those of a finished pass are not in it,
// and can be shared, since they never change.
func (r *Reader) clone(cloneOf map[*Consumer]*Consumer) *Reader {
	clone := *r
	clone.members = cloneEach(r.members, func(member *Consumer) *Consumer { return cmp.Or(cloneOf[member], member) })
	clone.Troubled = slices.Clip(r.Troubled)
	clone.order = slices.Clip(r.order)
	clone.progress = r.progress.clone()
	clone.Positions = maps.Clone(r.Positions)
	clone.Table = maps.Clone(r.Table)
	clone.lastHandled = maps.Clone(r.lastHandled)
	clone.setAside = maps.Clone(r.setAside)
	clone.abandoned = maps.Clone(r.abandoned)
	clone.verdictEvidence = maps.Clone(r.verdictEvidence)
	clone.attemptTimes = maps.Clone(r.attemptTimes)
	clone.owedAgain = maps.Clone(r.owedAgain)
	clone.replayed = maps.Clone(r.replayed)
	clone.attemptsAtRewind = maps.Clone(r.attemptsAtRewind)
	clone.counters = maps.Clone(r.counters)
	return &clone
}

// cloneEach returns a new slice with a clone of each item. A nil slice stays nil.
func cloneEach[T any](items []T, clone func(T) T) []T {
	clones := slices.Clone(items)
	for i, item := range items {
		clones[i] = clone(item)
	}
	return clones
}
