package runs

import "slices"

// applyPlan takes the first plan of a run as it is. A run that is steered live records a
// further plan before each step that needs more than the earlier ones announced.
func (t *Tally) applyPlan(plan *Plan) {
	if plan == nil {
		return
	}
	if t.Plan == (Plan{}) {
		t.Plan = *plan
		return
	}
	t.growPlan(*plan)
}

// growPlan adds to the plan and takes nothing away, so that every earlier event keeps its meaning.
func (t *Tally) growPlan(next Plan) {
	startsTables := next.Tables && !t.Plan.Tables

	t.Plan.Messages = max(t.Plan.Messages, next.Messages)
	t.Plan.Keys = max(t.Plan.Keys, next.Keys)
	if !t.Plan.FailOn.Set {
		t.Plan.FailOn = next.FailOn
	}
	t.Plan.Rewinds = t.Plan.Rewinds || next.Rewinds
	t.Plan.Prunes = t.Plan.Prunes || next.Prunes
	t.Plan.Tables = t.Plan.Tables || next.Tables
	if t.Plan.Storage == "" { // a check learns it from the app
		t.Plan.Storage = next.Storage
		t.Plan.Requeues = next.Requeues
	}

	for _, pass := range t.passes {
		for _, reader := range pass.Readers {
			reader.plan = t.Plan
		}
	}
	if startsTables {
		t.buildTables()
	}
}

// buildTables works out the tables that the tally would have had, if the plan had asked for them from the start.
func (t *Tally) buildTables() {
	for i := range t.Plan.Messages {
		placement := t.placements.at(i)
		if placement.Stored {
			put(&t.lastPublished, placement.Key, t.Plan.FirstMessage+i)
		}
	}
	for _, pass := range t.passes {
		for _, reader := range pass.Readers {
			reader.Table = map[string]int{}
			for _, message := range reader.order {
				reader.setRow(message, t.Placement(message))
			}
		}
	}
}

// applyPoison notes a further message that is set to fail. They come in ascending order, after the plan's own.
func (t *Tally) applyPoison(e Event) {
	if !e.Message.Set || !t.Plan.FailOn.Set {
		return
	}
	last := t.Plan.FailOn.N
	if len(t.poison) > 0 {
		last = t.poison[len(t.poison)-1]
	}
	if e.Message.N > last {
		t.poison = append(t.poison, e.Message.N)
	}
}

// isPoison reports whether a message is set to fail.
func (t *Tally) isPoison(message int) bool {
	_, isFurther := slices.BinarySearch(t.poison, message)
	return isFurther || t.Plan.FailOn.Is(message)
}
