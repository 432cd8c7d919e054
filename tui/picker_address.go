package tui

import (
	"strings"
	"unicode/utf8"

	tea "charm.land/bubbletea/v2"

	"ackscope/tui/internal/draw"
)

const longestAddress = 1000

func (p *picker) typeAddress(key string) tea.Msg {
	switch draft := p.address.draft; {
	case key == "esc" || key == "enter" && draft == "":
		p.address = nil
	case key == "enter":
		return nameBroker{draft}
	default:
		p.address = &prompt{draft: typed(draft, key, longestAddress)}
	}
	return nil
}

// named closes the prompt, unless the address was refused.
func (p *picker) named(err error) {
	if p.address == nil {
		return
	}
	if p.address.err = err; err == nil {
		p.address = nil
	}
}

func (p *picker) addressPrompt(width int) draw.Block {
	setup := p.setup()
	label, shown := draw.Dim.Textf(" your %s  ", setup.Product), []rune(masked(p.address.draft))
	shown = shown[max(len(shown)-max(width-label.Width()-2, 1), 0):]
	entry := draw.Block{draw.Join(label, draw.Accent.Bold(string(shown)+"▏"))}
	if p.address.err != nil {
		return draw.Stack(entry, problem(p.address.err.Error(), width))
	}
	return draw.Stack(entry, prose(draw.Dim.Wrap, setup.AddressForm+". What may be a password is hidden.", width))
}

// masked hides a login. Until its @ has come, a password cannot be told from a port, so all after a colon is hidden.
func masked(address string) string {
	start := 0
	if scheme, _, found := strings.Cut(address, "://"); found && !strings.ContainsAny(scheme, ":@") {
		start = len(scheme) + len("://")
	}
	end := strings.LastIndex(address, "@")
	if end < start {
		colon := strings.Index(address[start:], ":")
		if colon < 0 || start == 0 && strings.Trim(address[colon:], ":/") == "" {
			return address
		}
		start, end = start+colon+1, len(address)
	}
	return address[:start] + strings.Repeat("*", utf8.RuneCountInString(address[start:end])) + address[end:]
}
