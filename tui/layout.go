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
func (v *liveView) layout(room draw.Size) draw.Block {
	consumers := v.brokerPane()
	side := min(max(brokerWidth, room.Width/4), room.Width/2)
	tallest := room.Height * 9 / 20

	if gridColumns(consumers)*(leastPaneWidth+6) <= room.Width-side {
		top := v.mapHeight(draw.Size{Width: room.Width, Height: tallest})
		return draw.Stack(
			v.pane(v.mapPane(), draw.Size{Width: room.Width, Height: top}),
			draw.Beside(
				v.grid(draw.Size{Width: room.Width - side, Height: room.Height - top}),
				v.pane(v.brokerPane(), draw.Size{Width: side, Height: room.Height - top}),
			),
		)
	}
	brokerRows := len(brokerSide(&v.tally, side-draw.BoxColumns)) + draw.BoxRows
	top := max(v.mapHeight(draw.Size{Width: room.Width - side, Height: tallest}), min(brokerRows, tallest))
	return draw.Stack(
		draw.Beside(
			v.pane(v.mapPane(), draw.Size{Width: room.Width - side, Height: top}),
			v.pane(v.brokerPane(), draw.Size{Width: side, Height: top}),
		),
		v.grid(draw.Size{Width: room.Width, Height: room.Height - top}),
	)
}

func (v *liveView) mapHeight(most draw.Size) int {
	return min(len(messageMap(&v.tally, most.Inner()).Body)+draw.BoxRows, most.Height)
}

func gridColumns(panes int) int {
	if panes <= 3 {
		return panes
	}
	return int(math.Ceil(math.Sqrt(float64(panes))))
}

// grid shows the consumers' panes, or, if they do not all fit, the page of them that has the focus.
func (v *liveView) grid(room draw.Size) (block draw.Block) {
	panes := v.brokerPane()
	columns := max(min(gridColumns(panes), room.Width/leastPaneWidth), 1)
	rows := max(min((panes+columns-1)/columns, room.Height/leastPaneHeight), 1)
	first, perPage := 0, rows*columns
	if v.focus < panes {
		first = v.focus / perPage * perPage
	}
	if perPage < panes {
		room.Height--
	}
	for row := range rows {
		var cells []draw.Block
		for column := range columns {
			size := draw.Size{Width: share(room.Width, columns, column), Height: share(room.Height, rows, row)}
			cell := draw.Block{}.Fit(size)
			if i := first + row*columns + column; i < panes {
				cell = v.pane(i, size)
			}
			cells = append(cells, cell)
		}
		block = append(block, draw.Beside(cells...)...)
	}
	if perPage < panes {
		block = append(block, draw.Dim.Textf(" consumers %d to %d of %d; tab goes on to the rest", first+1, min(first+perPage, panes), panes).Fit(room.Width))
	}
	return block
}

// share is the index-th of parts nearly equal parts of total.
func share(total, parts, index int) int { return total*(index+1)/parts - total*index/parts }

// pane draws one pane. Only here is it known how far the focused one can scroll.
func (v *liveView) pane(index int, size draw.Size) draw.Block {
	inner, focused := size.Inner(), index == v.focus
	scroll := func(rows int) int {
		if !focused {
			return 0
		}
		v.scroll = within(v.scroll, rows-inner.Height+1)
		return v.scroll
	}
	var box draw.Box
	switch {
	case index < len(v.tally.Consumers):
		consumer := v.tally.Consumers[index]
		box = consumerPane(&v.tally, consumer, v.now, inner, scroll(len(consumer.Lines)))
	case index < v.brokerPane():
		box = draw.Box{Title: "consumers", Body: draw.Block{draw.Dim.Text("none attached")}}
	default:
		if box = (draw.Box{Title: "broker", Body: brokerSide(&v.tally, inner.Width)}); index == v.mapPane() {
			box = messageMap(&v.tally, inner)
		}
		whole := len(box.Body)
		if box.Body = box.Body.From(scroll(whole), inner.Height); len(box.Body) < whole {
			box.Footer = draw.Dim.Textf("%d more", whole-len(box.Body))
		}
	}
	box.Focused = focused
	return box.Draw(size)
}
