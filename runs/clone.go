package runs

import (
	"maps"
	"slices"
)

// Clone returns a tally that goes on independently. Lists that only ever grow are
// shared up to their present length, and so are the placements until one changes.
func (t *Tally) Clone() *Tally {
	t.sharesPlacements = true
	c := *t
	c.Batches, c.Refused = slices.Clip(t.Batches), slices.Clip(t.Refused)
	c.Notices, c.Alerts = slices.Clone(t.Notices), slices.Clone(t.Alerts)
	c.removals, c.latest = maps.Clone(t.removals), maps.Clone(t.latest)

	twins := map[*Consumer]*Consumer{}
	c.Consumers = cloneEach(t.Consumers, func(consumer *Consumer) *Consumer {
		twin := *consumer
		twin.Paused, twin.Answers, twin.Lines = slices.Clip(twin.Paused), slices.Clone(twin.Answers), slices.Clone(twin.Lines)
		twins[consumer] = &twin
		return &twin
	})
	c.passes = cloneEach(t.passes, func(pass *Pass) *Pass { return pass.clone(twins) })
	return &c
}

func (p Pass) clone(twins map[*Consumer]*Consumer) *Pass {
	p.Readers = cloneEach(p.Readers, func(r *Reader) *Reader { return r.clone(twins) })
	p.Keys = cloneEach(p.Keys, func(key KeyResult) KeyResult {
		key.Consumers = slices.Clip(key.Consumers)
		return key
	})
	p.Gauges, p.Handovers, p.order = slices.Clone(p.Gauges), slices.Clip(p.Handovers), slices.Clip(p.order)
	p.handles, p.keyPlaces = maps.Clone(p.handles), maps.Clone(p.keyPlaces)
	return &p
}

func (r *Reader) clone(twins map[*Consumer]*Consumer) *Reader {
	c := *r
	c.members = cloneEach(r.members, func(member *Consumer) *Consumer { return twins[member] })
	c.Troubled, c.order, c.progress = slices.Clip(r.Troubled), slices.Clip(r.order), slices.Clone(r.progress)
	c.Positions, c.Table = maps.Clone(r.Positions), maps.Clone(r.Table)
	c.latestByKey, c.setAside, c.orphans = maps.Clone(r.latestByKey), maps.Clone(r.setAside), maps.Clone(r.orphans)
	c.evidence, c.counters = maps.Clone(r.evidence), maps.Clone(r.counters)
	return &c
}

func cloneEach[T any](items []T, clone func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = clone(item)
	}
	return items
}
