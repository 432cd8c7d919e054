package draw

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
)

// standIns pairs each glyph with the ASCII that takes its cell. The marks of the message map stay distinct.
var standIns = strings.NewReplacer(strings.Fields(`
	╭ .  ╮ .  ╰ '  ╯ '  ─ -  │ |  ┏ #  ┓ #  ┗ #  ┛ #  ━ =  ┃ #
	▁ .  ▂ .  ▃ :  ▄ :  ▅ =  ▆ =  ▇ #  ▏ _
	← <  → >  ↑ ^  ↓ v  ▸ >  ‹ <  › >  … ~  ≠ !
	✓ +  · .  – -  ‼ !  ○ o  ● *  ↺ r  ◔ t  ⊗ T  ▼ A  ⊘ E  † D  ∘ m  × x  » S  ✗ X  ■ B  ↻ @
`)...)

// toASCII keeps the width. What has no stand-in, as in a user's text, becomes question marks.
func toASCII(text string) string {
	var plain strings.Builder
	for text = standIns.Replace(text); text != ""; {
		cluster, width := ansi.FirstGraphemeCluster(text, ansi.GraphemeWidth)
		if text = text[len(cluster):]; len(cluster) > 1 || cluster[0] >= utf8.RuneSelf {
			cluster = strings.Repeat("?", width)
		}
		plain.WriteString(cluster)
	}
	return plain.String()
}
