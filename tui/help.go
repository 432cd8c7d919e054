package tui

import "ackscope/tui/internal/draw"

// helpPages are the keys and the marks of the map, on one page if both fit.
func helpPages(hints []keyHint, size draw.Size) []draw.Block {
	const keyWidth, stateWidth = 8, 17
	var keys, states draw.Block
	for _, hint := range hints {
		if hint.long != "" {
			keys = append(keys, draw.Plain.Wrap(hint.long, size.Inner().Width-keyWidth).Labelled(draw.Accent.Bold(hint.key).Fit(keyWidth))...)
		}
	}
	for _, m := range marks {
		if m.meaning != "" {
			states = append(states, draw.Join(m.label().Fit(stateWidth), draw.Dim.Text(m.meaning)))
		}
	}
	boxed := func(title string, body draw.Block) draw.Block {
		return draw.Box{Title: title, Body: body}.Draw(draw.Size{Width: size.Width, Height: len(body) + draw.BoxRows})
	}
	pages := []draw.Block{boxed("keys", keys), boxed("what the message map shows", states)}
	if whole := draw.Stack(pages...); len(whole) <= size.Height {
		return []draw.Block{whole}
	}
	return pages
}
