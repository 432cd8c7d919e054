package tui

import (
	"slices"

	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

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
		if m.meaning != "" && m.word != string(runs.Pending) && m.word != string(runs.Unknown) {
			states = append(states, draw.Join(m.label().Fit(stateWidth), draw.Dim.Text(m.meaning)))
		}
	}
	pages := slices.Concat(paged("keys", keys, size), paged("what the message map shows", states, size))
	if whole := draw.Stack(pages...); len(whole) <= size.Height {
		return []draw.Block{whole}
	}
	return pages
}

func paged(title string, body draw.Block, size draw.Size) (pages []draw.Block) {
	for part := range slices.Chunk(body, max(size.Inner().Height, 1)) {
		pages = append(pages, draw.Box{Title: title, Body: part}.Draw(draw.Size{Width: size.Width, Height: len(part) + draw.BoxRows}))
	}
	return pages
}
