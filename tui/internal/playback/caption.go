package playback

import (
	"fmt"

	"ackscope/runs"
	"ackscope/runs/report"
)

// Caption describes one event in words.
type Caption struct {
	Track   int         // the track that the event belongs to
	Who     string      // a consumer's name, "broker" or "run"
	What    string      // what happened; empty if the event has no caption
	Message runs.OptInt // the message that the event is about, if any
	Failure bool        // the event is a failure
}

// Caption describes the latest applied event that has a caption. It is the zero value if there is none.
func (p *Player) Caption() Caption {
	for position := p.position; position > 0; position-- {
		if caption := p.captionAt(position); caption.What != "" {
			return caption
		}
	}
	return Caption{}
}

// captionAt describes the last event that is applied at a position.
func (p *Player) captionAt(position int) Caption {
	last := p.timeline[position-1]
	event := p.event(last)
	caption := Caption{Track: int(last.track), Message: event.Message, Failure: isFailure(event)}
	switch event.Kind {
	case runs.KindGauge, runs.KindBatch, runs.KindStep, runs.KindSeen, runs.KindPrefetch:
		return Caption{} // bookkeeping, which is not worth a step
	case runs.KindEnd:
		caption.Who = "run"
		caption.What = report.Ending(event.Ended, p.Tally(caption.Track).Plan.Observed)
	case runs.KindPublish:
		// Consecutive publishes make one step, so only the last of them has a caption.
		next := p.tracks[last.track].events.At(int(last.index) + 1)
		if next.Kind == runs.KindPublish {
			return Caption{}
		}
		caption.Who = "broker"
		caption.What = fmt.Sprintf("has taken the messages up to #%d", event.Message.N)
	default:
		caption.Who, caption.What = report.Describe(event)
	}
	return caption
}
