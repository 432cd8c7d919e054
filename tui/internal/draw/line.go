// Package draw lays out styled text. Styles stay data until the last moment, so
// text can be measured and cut freely, and none of it can carry an escape sequence.
package draw

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"ackscope/runs/report"
)

// Tone is what a colour means.
type Tone uint8

// The tones.
const (
	Plain Tone = iota
	Dim
	Frame
	Accent
	Good
	Warn
	Bad
	toneCount
)

type weight uint8

const (
	regular weight = iota
	bold
	inverse
	weightCount
)

type span struct {
	text   string
	width  int // measured once, since a frame asks for it many times
	tone   Tone
	weight weight
}

// Line is one row of styled text.
type Line []span

func (t Tone) line(text string, w weight) Line {
	text = report.Printable(text)
	return Line{{text, ansi.StringWidth(text), t, w}}
}

// Text returns a line in this tone.
func (t Tone) Text(text string) Line { return t.line(text, regular) }

// Textf returns a formatted line in this tone.
func (t Tone) Textf(format string, args ...any) Line { return t.Text(fmt.Sprintf(format, args...)) }

// Bold returns a bold line in this tone.
func (t Tone) Bold(text string) Line { return t.line(text, bold) }

// Inverse returns text on a field of this tone.
func (t Tone) Inverse(text string) Line { return t.line(text, inverse) }

// Badge is Inverse with a margin.
func (t Tone) Badge(text string) Line { return t.Inverse(" " + text + " ") }

// Wrap returns text broken into lines of at most width.
func (t Tone) Wrap(text string, width int) Block { return wrap(text, width, t.Text) }

// WrapBold is Wrap in bold.
func (t Tone) WrapBold(text string, width int) Block { return wrap(text, width, t.Bold) }

func wrap(text string, width int, style func(string) Line) (block Block) {
	for row := range strings.SplitSeq(ansi.Wrap(report.Printable(text), max(width, 1), ""), "\n") {
		block = append(block, style(row))
	}
	return block
}

// Space returns n blanks.
func Space(n int) Line { return Line{{text: strings.Repeat(" ", max(n, 0)), width: max(n, 0)}} }

// Join puts lines end to end.
func Join(parts ...Line) Line { return slices.Concat(parts...) }

// Separate puts lines end to end, with a separator between each two.
func Separate(separator Line, parts ...Line) (line Line) {
	for i, part := range parts {
		if i > 0 {
			line = append(line, separator...)
		}
		line = append(line, part...)
	}
	return line
}

// Spread puts one line at the left and one at the right of width. The left one gives way.
func Spread(left, right Line, width int) Line {
	if right.Width() == 0 {
		return left.Fit(width)
	}
	return Join(left.Fit(width-right.Width()-1), Space(1), right).Fit(width)
}

// FirstThatFits returns the first line no wider than width, or else the last.
func FirstThatFits(width int, lines ...Line) Line {
	if i := slices.IndexFunc(lines, func(l Line) bool { return l.Width() <= width }); i >= 0 {
		return lines[i]
	}
	return lines[len(lines)-1]
}

// Width is the number of cells that the line takes.
func (l Line) Width() (width int) {
	for _, s := range l {
		width += s.width
	}
	return width
}

// Cut shortens the line to at most width, and marks the cut.
func (l Line) Cut(width int) Line {
	if l.Width() <= width {
		return l
	}
	var cut Line
	for _, s := range l {
		if width <= 0 {
			break
		}
		if s.width < width {
			cut, width = append(cut, s), width-s.width
			continue
		}
		return append(cut, s.tone.line(ansi.Truncate(s.text, width-1, "")+"…", s.weight)...)
	}
	return cut
}

// Fit cuts or pads the line to exactly width.
func (l Line) Fit(width int) Line {
	if l.Width() == width {
		return slices.Clip(l)
	}
	cut := l.Cut(width)
	return Join(cut, Space(width-cut.Width()))
}
