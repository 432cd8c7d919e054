package runs

const (
	firstSpacing    = 20_000 // events between two checkpoints
	mostCheckpoints = 16
)

// Player is a tally that can be moved to any place in a source, backwards too.
// It keeps a few checkpoints on its way, so that a seek folds only a short stretch.
type Player struct {
	source      Source
	tally       *Tally
	spacing     int
	checkpoints []*Tally // the i-th has applied i times spacing events
}

// NewPlayer returns a player at the start. The source may still be growing.
func NewPlayer(source Source) *Player {
	return &Player{source: source, tally: new(Tally), spacing: firstSpacing, checkpoints: []*Tally{{}}}
}

// Source is what the player plays.
func (p *Player) Source() Source { return p.source }

// Tally is the state at the player's place. It is good until the next Seek, and must not be changed.
func (p *Player) Tally() *Tally { return p.tally }

// Seek moves to just after the first n events, or as near to that as there are.
func (p *Player) Seek(n int) {
	events := p.source.Since(0)
	n = max(min(n, len(events)), 0)
	if nearest := p.checkpoints[min(n/p.spacing, len(p.checkpoints)-1)]; n < p.tally.applied || nearest.applied > p.tally.applied {
		p.tally = nearest.Clone()
	}
	for _, e := range events[p.tally.applied:n] {
		if p.tally.Apply(e); p.tally.applied == len(p.checkpoints)*p.spacing {
			p.keepCheckpoint()
		}
	}
}

// keepCheckpoint bounds the memory by forgetting every other one.
func (p *Player) keepCheckpoint() {
	p.checkpoints = append(p.checkpoints, p.tally.Clone())
	if len(p.checkpoints) <= mostCheckpoints {
		return
	}
	var kept []*Tally
	for i := 0; i < len(p.checkpoints); i += 2 {
		kept = append(kept, p.checkpoints[i])
	}
	p.checkpoints, p.spacing = kept, 2*p.spacing
}
