package draw

import (
	"strings"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"
)

// palette gives each tone on a light and on a dark background. Good leans to blue,
// and Warn and Bad differ in lightness, so that all three stay apart for colour-blind viewers too.
var palette = [toneCount]struct{ light, dark string }{
	Dim:    {"#6c6c6c", "#949494"},
	Frame:  {"#b2b2b2", "#585858"},
	Accent: {"#0550ae", "#79b8ff"},
	Good:   {"#00755e", "#3dd6b0"},
	Warn:   {"#946b00", "#f0c24b"},
	Bad:    {"#a01020", "#ff7a59"},
}

// Theme turns blocks into terminal output.
type Theme struct {
	openings [toneCount][weightCount]string // the escape sequence of each style, or none
	ascii    bool
}

// NewTheme returns the theme for a dark or a light background.
func NewTheme(dark, ascii bool) *Theme {
	theme, pick := &Theme{ascii: ascii}, lipgloss.LightDark(dark)
	for tone, colours := range palette {
		style := lipgloss.NewStyle()
		if Tone(tone) != Plain {
			style = style.Foreground(pick(lipgloss.Color(colours.light), lipgloss.Color(colours.dark)))
		}
		// Rendering each span through its style would take most of a frame's time.
		for w, styled := range [weightCount]lipgloss.Style{regular: style, bold: style.Bold(true), inverse: style.Bold(true).Reverse(true)} {
			theme.openings[tone][w], _, _ = strings.Cut(styled.Render("|"), "|")
		}
	}
	return theme
}

// Render returns the block with its styles as escape sequences.
func (t *Theme) Render(block Block) string {
	var out strings.Builder
	for row, line := range block {
		if row > 0 {
			out.WriteByte('\n')
		}
		open := ""
		change := func(to string) {
			if to != open && open != "" {
				out.WriteString(ansi.ResetStyle)
			}
			if to != open {
				out.WriteString(to)
			}
			open = to
		}
		for _, s := range line {
			if change(t.openings[s.tone][s.weight]); t.ascii {
				s.text = toASCII(s.text)
			}
			out.WriteString(s.text)
		}
		change("")
	}
	return out.String()
}
