package runs

const (
	// initialSpacing is the number of events between two checkpoints, until there are too many of them.
	initialSpacing = 20_000
	// maxCheckpoints bounds a player's memory.
	maxCheckpoints = 16
)

// Player is a tally that can be moved to any place in a source, backwards too. An event cannot be
// undone, so the player keeps a few checkpoints, and a seek applies events from the nearest one on.
type Player struct {
	source      Source
	tally       *Tally
	spacing     int      // events between two checkpoints
	checkpoints []*Tally // checkpoints[i] has applied i*spacing events
}

// NewPlayer returns a player at the start. The source may still be growing.
func NewPlayer(source Source) *Player {
	return &Player{source: source, tally: new(Tally), spacing: initialSpacing, checkpoints: []*Tally{new(Tally)}}
}

// Source returns what the player plays.
func (p *Player) Source() Source { return p.source }

// Tally returns the state at the player's place. It is valid until the next Seek, and must not be changed.
func (p *Player) Tally() *Tally { return p.tally }

// Seek moves to just after the first n events. An n that is out of range moves to the start or the end.
func (p *Player) Seek(n int) {
	events := EventsOf(p.source)
	n = max(min(n, events.Len()), 0)

	checkpoint := p.checkpoints[min(n/p.spacing, len(p.checkpoints)-1)]
	goesBack := n < p.tally.applied
	checkpointIsNearer := checkpoint.applied > p.tally.applied
	if goesBack || checkpointIsNearer {
		p.tally = checkpoint.Clone()
	}
	for _, e := range events.Part(p.tally.applied, n).All() {
		p.tally.Apply(e)
		if p.tally.applied == len(p.checkpoints)*p.spacing {
			p.addCheckpoint()
		}
	}
}

// addCheckpoint keeps a clone of the present tally. If that makes too many, it drops every other
// checkpoint and doubles the spacing.
func (p *Player) addCheckpoint() {
	p.checkpoints = append(p.checkpoints, p.tally.Clone())
	if len(p.checkpoints) <= maxCheckpoints {
		return
	}
	var kept []*Tally
	for i := 0; i < len(p.checkpoints); i += 2 {
		kept = append(kept, p.checkpoints[i])
	}
	p.checkpoints = kept
	p.spacing *= 2
}
