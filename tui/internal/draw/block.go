package draw

import (
	"math"
	"slices"
	"strings"
)

// What a box takes for its border and padding.
const (
	BoxColumns = 4
	BoxRows    = 2
)

// Block is lines, top to bottom.
type Block []Line

// Size is a width and a height, in cells.
type Size struct{ Width, Height int }

// Inner is the room inside a box of this size.
func (s Size) Inner() Size { return Size{max(s.Width-BoxColumns, 0), max(s.Height-BoxRows, 0)} }

// Stack puts blocks one below the other.
func Stack(blocks ...Block) Block { return slices.Concat(blocks...) }

// Beside puts blocks next to each other. Each must have lines of one width.
func Beside(blocks ...Block) (joined Block) {
	for _, block := range blocks {
		for row, line := range block {
			if row == len(joined) {
				joined = append(joined, nil)
			}
			joined[row] = append(joined[row], line...)
		}
	}
	return joined
}

// Fit cuts or pads the block to exactly size.
func (b Block) Fit(size Size) Block {
	fitted := make(Block, max(size.Height, 0))
	copy(fitted, b)
	for row := range fitted {
		fitted[row] = fitted[row].Fit(size.Width)
	}
	return fitted
}

// Cut keeps the rows that fit, and marks the cut.
func (b Block) Cut(size Size) Block {
	if len(b) <= size.Height || size.Height < 1 {
		return b.From(0, size.Height)
	}
	last := size.Height - 1
	return Stack(b[:last], Block{Join(b[last], Dim.Text(" …")).Cut(size.Width)})
}

// Indent moves the block n cells to the right.
func (b Block) Indent(n int) Block {
	indented := make(Block, len(b))
	for row, line := range b {
		indented[row] = Join(Space(n), line)
	}
	return indented
}

// Labelled hangs a block to the right of a label.
func (b Block) Labelled(label Line) Block {
	hung := b.Indent(label.Width())
	if len(b) > 0 {
		hung[0] = Join(label, b[0])
	}
	return hung
}

// From returns the height rows that start at top, or as near to it as fills them.
func (b Block) From(top, height int) Block {
	height = max(height, 0)
	top = max(min(top, len(b)-height), 0)
	return b[top:min(top+height, len(b))]
}

// Around returns height rows that include the given one.
func (b Block) Around(row, height int) Block { return b.From(row-height/2, height) }

// Flow sets items side by side, and starts a new line when width is used up.
func Flow(width, gap int, items ...Line) (block Block) {
	for _, item := range items {
		if last := len(block) - 1; last >= 0 && block[last].Width()+gap+item.Width() <= width {
			block[last] = Join(block[last], Space(gap), item)
		} else {
			block = append(block, item)
		}
	}
	return block
}

// Box is a framed block.
type Box struct {
	Title   string
	Note    Line // in the top border, after the title
	Footer  Line // in the bottom border
	Focused bool
	Body    Block
}

// Draw returns the box at exactly size. A focused one has a heavy border, so it shows without colour.
func (b Box) Draw(size Size) Block {
	if size.Width <= BoxColumns || size.Height < BoxRows {
		return Block{}.Fit(size)
	}
	tone, title, strokes := Frame, Plain.Bold(b.Title), strings.Split("╭╮╰╯─│", "")
	if b.Focused {
		tone, title, strokes = Accent, Accent.Bold(b.Title), strings.Split("┏┓┗┛━┃", "")
	}
	border := func(left, right string, label Line) Line {
		if label.Width() > 0 {
			label = Join(Space(1), label.Cut(size.Width-BoxColumns-1), Space(1))
		}
		rest := strings.Repeat(strokes[4], max(size.Width-label.Width()-3, 0))
		return Join(tone.Text(left+strokes[4]), label, tone.Text(rest+right)).Fit(size.Width)
	}
	if b.Note.Width() > 0 {
		title = Join(title, Space(2), b.Note)
	}
	box := Block{border(strokes[0], strokes[1], title)}
	for _, line := range b.Body.Fit(size.Inner()) {
		box = append(box, Join(tone.Text(strokes[5]+" "), line, tone.Text(" "+strokes[5])))
	}
	return append(box, border(strokes[2], strokes[3], b.Footer))
}

// Sparkline draws counts as bars, scaled to the largest.
func Sparkline(counts []int) string {
	bars := []rune(" ▁▂▃▄▅▆▇")
	highest := float64(max(slices.Max(counts), 1))
	line := make([]rune, len(counts))
	for i, count := range counts {
		line[i] = bars[int(math.Ceil(float64(max(count, 0))/highest*float64(len(bars)-1)))]
	}
	return string(line)
}
