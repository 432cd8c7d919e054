package tui

import (
	"math"

	"ackscope/tui/internal/draw"
)

const (
	brokerWidth = 31
	// The smallest consumer's pane that still says something.
	leastPaneWidth  = 26
	leastPaneHeight = 4
)

// layout arranges the panes. The broker's stands beside the consumers if they
// can spare the width, and otherwise beside the map.
func (p *panes) layout(lanes []lane, room draw.Size) draw.Block {
	consumers := p.brokerPane()
	side := min(max(brokerWidth, room.Width/4), room.Width/2)
	tallest := room.Height * 9 / 20

	if gridColumns(consumers)*(leastPaneWidth+6) <= room.Width-side || !hasMap(p.tally) {
		top := p.mapHeight(lanes, draw.Size{Width: room.Width, Height: tallest})
		return draw.Stack(
			p.pane(p.mapPane(), lanes, draw.Size{Width: room.Width, Height: top}),
			draw.Beside(
				p.grid(draw.Size{Width: room.Width - side, Height: room.Height - top}),
				p.pane(p.brokerPane(), nil, draw.Size{Width: side, Height: room.Height - top}),
			),
		)
	}
	brokerRows := len(brokerSide(p.tally, side-draw.BoxColumns)) + draw.BoxRows
	top := max(p.mapHeight(lanes, draw.Size{Width: room.Width - side, Height: tallest}), min(brokerRows, tallest))
	return draw.Stack(
		draw.Beside(
			p.pane(p.mapPane(), lanes, draw.Size{Width: room.Width - side, Height: top}),
			p.pane(p.brokerPane(), nil, draw.Size{Width: side, Height: top}),
		),
		p.grid(draw.Size{Width: room.Width, Height: room.Height - top}),
	)
}

func (p *panes) mapHeight(lanes []lane, most draw.Size) int {
	if !hasMap(p.tally) {
		return 0
	}
	return min(len(messageMap(p.tally, lanes, most.Inner()).Body)+draw.BoxRows, most.Height)
}

func gridColumns(count int) int {
	if count <= 3 {
		return count
	}
	return int(math.Ceil(math.Sqrt(float64(count))))
}

// grid shows the consumers' panes, or, if they do not all fit, the page of them that has the focus.
func (p *panes) grid(room draw.Size) (block draw.Block) {
	count := p.brokerPane()
	columns := max(min(gridColumns(count), room.Width/leastPaneWidth), 1)
	rows := max(min((count+columns-1)/columns, room.Height/leastPaneHeight), 1)
	first, perPage := 0, rows*columns
	if p.focus < count {
		first = p.focus / perPage * perPage
	}
	if perPage < count {
		room.Height--
	}
	for row := range rows {
		var cells []draw.Block
		for column := range columns {
			size := draw.Size{Width: share(room.Width, columns, column), Height: share(room.Height, rows, row)}
			cell := draw.Block{}.Fit(size)
			if i := first + row*columns + column; i < count {
				cell = p.pane(i, nil, size)
			}
			cells = append(cells, cell)
		}
		block = append(block, draw.Beside(cells...)...)
	}
	if perPage < count {
		block = append(block, draw.Dim.Textf(" consumers %d to %d of %d; tab goes on to the rest", first+1, min(first+perPage, count), count).Fit(room.Width))
	}
	return block
}

// share is the index-th of parts nearly equal parts of total.
func share(total, parts, index int) int { return total*(index+1)/parts - total*index/parts }

// pane draws one pane. Only here is it known how far the focused one can scroll.
func (p *panes) pane(index int, lanes []lane, size draw.Size) draw.Block {
	inner, focused := size.Inner(), index == p.focus
	scroll := func(rows int) int {
		if !focused {
			return 0
		}
		p.scroll = within(p.scroll, rows-inner.Height+1)
		return p.scroll
	}
	var box draw.Box
	switch consumers := p.consumers(); {
	case index < len(consumers):
		lines := p.filter.lines(consumers[index])
		box = consumerPane(p.tally, consumers[index], lines, p.now, inner, scroll(len(lines)))
	case index < p.brokerPane():
		box = draw.Box{Title: "consumers", Body: draw.Block{draw.Dim.Text("none attached")}}
	default:
		if box = (draw.Box{Title: "broker", Body: brokerSide(p.tally, inner.Width)}); index == p.mapPane() {
			box = messageMap(p.tally, lanes, inner)
		} else if p.slowed {
			box.Note = draw.Dim.Text("as last asked")
		}
		whole := len(box.Body)
		if box.Body = box.Body.From(scroll(whole), inner.Height); len(box.Body) < whole {
			box.Footer = draw.Dim.Textf("%d more", whole-len(box.Body))
		}
	}
	box.Focused = focused
	return box.Draw(size)
}
