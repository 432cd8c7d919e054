package tui

import (
	"fmt"
	"time"

	"ackscope/runs"
	"ackscope/tui/internal/deck"
	"ackscope/tui/internal/draw"
)

// transport is a deck's keys and its timeline.
type transport struct {
	deck   *deck.Deck
	remark string // why the last key did nothing
}

func newTransport(sources ...runs.Source) transport { return transport{deck: deck.New(sources...)} }

func (t *transport) moving() bool { return t.deck.Playing || t.deck.Growing() }

// follow brings a track's panes to where the deck is.
func (t *transport) follow(p *panes, track int) {
	p.tally, p.now = t.deck.Tally(track), t.deck.Now(track)
}

// inspector starts at the message that a step or a jump has just shown.
func (t *transport) inspector(p *panes, track int, back screen) *inspector {
	in := newInspector(p, back)
	if last := t.deck.Caption(); last.Message.Set && last.Track == track && p.filter.messages == nil {
		in.choose(last.Message.N)
	}
	return in
}

func (t *transport) mainKeys() []keyHint {
	toggle := keyHint{"space", "play", "play or pause"}
	if t.deck.Playing {
		toggle.brief = "pause"
	}
	return []keyHint{
		toggle,
		{"←→", "step", "step back or forward by one event (also h, l)"},
		{"f", "failure", "jump to the next failure; F, to the one before"},
	}
}

var seekKeys = []keyHint{
	{"+-", "speed", "play faster or slower"},
	{"[ ]", "scrub", "move along the timeline; 0 to 9 go to a tenth of it, Home and End to its ends"},
}

// press reports whether the key was for the deck.
func (t *transport) press(key string) bool {
	const scrubs, tenths = 40, 10
	d := t.deck
	switch t.remark = ""; key {
	case "space":
		d.Toggle()
	case "right", "l":
		d.Step(+1)
	case "left", "h":
		d.Step(-1)
	case "+", "=":
		d.ChangeSpeed(+1)
	case "-", "_":
		d.ChangeSpeed(-1)
	case "]", "shift+right", "L":
		d.SeekTime(d.Clock() + d.Length()/scrubs + 1)
	case "[", "shift+left", "H":
		d.SeekTime(d.Clock() - d.Length()/scrubs - 1)
	case "home", "g":
		d.SeekTime(0)
	case "end", "G":
		d.SeekTime(d.Length())
	case "0", "1", "2", "3", "4", "5", "6", "7", "8", "9":
		d.SeekTime(d.Length() / tenths * time.Duration(key[0]-'0'))
	case "f":
		if !d.JumpToFailure(+1) {
			t.remark = "Nothing fails after this."
		}
	case "F":
		if !d.JumpToFailure(-1) {
			t.remark = "Nothing fails before this."
		}
	default:
		return false
	}
	d.Playing = d.Playing && !d.AtEnd()
	return true
}

func (t *transport) status() draw.Line {
	switch {
	case t.deck.AtEnd():
		return draw.Plain.Bold("the end")
	case !t.deck.Playing:
		return draw.Warn.Bold("paused")
	case t.deck.Growing():
		return draw.Good.Bold("running")
	}
	return draw.Good.Bold("playing")
}

// timeline has the speed, a bar with the failures and the present, and the clock.
func (t *transport) timeline(width int) draw.Line {
	d, decimals := t.deck, 2
	if d.Length() < time.Second {
		decimals = 4
	}
	length := fmt.Sprintf("%.*fs", decimals, d.Length().Seconds())
	speed := draw.Join(draw.Accent.Bold(" +-"), draw.Plain.Textf(" %gx ", d.Speed()))
	clock := draw.Join(draw.Plain.Textf(" %*.*f", len(length)-1, decimals, d.Clock().Seconds()), draw.Dim.Text(" / "+length+" "))
	cells := max(width-speed.Width()-clock.Width(), 1)
	perCell := d.Length()/time.Duration(cells) + 1
	var bar draw.Line
	for i := range time.Duration(cells) {
		from := i * perCell
		switch {
		case i == d.Clock()/perCell:
			bar = append(bar, draw.Accent.Bold("●")...)
		case d.FailsBetween(from, from+perCell):
			bar = append(bar, draw.Bad.Text("✗")...)
		case from < d.Clock():
			bar = append(bar, draw.Accent.Text("━")...)
		default:
			bar = append(bar, draw.Frame.Text("─")...)
		}
	}
	return draw.Join(speed, bar, clock)
}

// caption tells the latest event. Names are those of the tracks, where there are two.
func (t *transport) caption(names []string) draw.Line {
	if t.remark != "" {
		return draw.Warn.Text(" " + t.remark)
	}
	last, tone := t.deck.Caption(), draw.Plain
	if last.What == "" {
		return nil
	}
	if last.Failure {
		tone = draw.Bad
	}
	if names != nil {
		last.Who = names[last.Track] + ": " + last.Who
	}
	return draw.Join(draw.Dim.Text(" last event  "), draw.Plain.Bold(last.Who+"  "), tone.Text(last.What))
}
