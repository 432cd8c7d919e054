package main

import (
	"bytes"
	"fmt"
	"html"
	"image/color"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/vt"
)

const (
	cellWidth, cellHeight, baseline, margin = 9, 18, 14, 14
	background, foreground                  = "#16181d", "#e4e4e4"
)

func emulate(screen string) *vt.Emulator {
	terminal := vt.NewEmulator(columns, rows)
	_, _ = terminal.WriteString(strings.ReplaceAll(strings.TrimSuffix(screen, "\n"), "\n", "\r\n"))
	return terminal
}

// svg places every character itself, so that the columns line up in any font.
func svg(terminal *vt.Emulator) []byte {
	var out bytes.Buffer
	fmt.Fprintf(&out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="DejaVu Sans Mono,Menlo,Consolas,monospace" font-size="15">`+"\n",
		columns*cellWidth+2*margin, rows*cellHeight+2*margin)
	fmt.Fprintf(&out, `<rect width="100%%" height="100%%" rx="8" fill="%s"/>`+"\n", background)
	for row := range rows {
		for column := range columns {
			drawCell(&out, terminal.CellAt(column, row), margin+column*cellWidth, margin+row*cellHeight)
		}
		out.WriteByte('\n')
	}
	out.WriteString("</svg>\n")
	return out.Bytes()
}

func drawCell(out *bytes.Buffer, cell *uv.Cell, x, y int) {
	if cell == nil {
		return
	}
	ink, weight := hex(cell.Style.Fg), ""
	if cell.Style.Attrs&uv.AttrBold != 0 {
		weight = ` font-weight="bold"`
	}
	if cell.Style.Attrs&uv.AttrReverse != 0 {
		fmt.Fprintf(out, `<rect x="%d" y="%d" width="%d" height="%d" fill="%s" shape-rendering="crispEdges"/>`, x, y, cellWidth, cellHeight, ink)
		ink = background
	}
	if strings.TrimSpace(cell.Content) != "" {
		fmt.Fprintf(out, `<text x="%d" y="%d" fill="%s"%s>%s</text>`, x, y+baseline, ink, weight, html.EscapeString(cell.Content))
	}
}

func hex(c color.Color) string {
	if c == nil {
		return foreground
	}
	r, g, b, _ := c.RGBA()
	return fmt.Sprintf("#%02x%02x%02x", r>>8, g>>8, b>>8)
}
