package tui

import (
	tea "charm.land/bubbletea/v2"

	"ackscope/tui/internal/draw"
)

const (
	pickerTab = "experiments"
	matrixTab = "matrix"
	runsTab   = "runs"
	learnTab  = "learn"
	chooseTab = "choose"
)

// allTabs are the screens that are not about one run.
var allTabs = []struct {
	key, name, purpose string
	request            tea.Msg
}{
	{"esc", pickerTab, "pick an experiment and a setup", openPicker{}},
	{"m", matrixTab, "run a group of experiments on every setup, as one grid", openMatrix{}},
	{"r", runsTab, "list the saved and the recorded runs", listRuns{}},
	{"t", learnTab, "take the lessons", openCourse{}},
	{"c", chooseTab, "find the setup that fits a need", openChooser{}},
}

// tabKeys are for the help page, since the top row shows them.
var tabKeys = func() (hints []keyHint) {
	for _, tab := range allTabs {
		hints = append(hints, keyHint{key: tab.key, long: tab.purpose})
	}
	return hints
}()

// tabFor returns the request for a key's tab, or nil.
func tabFor(key string) tea.Msg {
	for _, tab := range allTabs {
		if tab.key == key {
			return tab.request
		}
	}
	return nil
}

func tabs(active string, width int) draw.Line {
	var names []draw.Line
	for _, tab := range allTabs {
		if tab.name == active {
			names = append(names, draw.Accent.Badge(tab.name))
		} else {
			names = append(names, draw.Join(draw.Accent.Bold(" "+tab.key), draw.Dim.Text(" "+tab.name+" ")))
		}
	}
	right := draw.Join(draw.Separate(draw.Space(1), names...), draw.Space(1))
	name := draw.Accent.Bold(" ackscope")
	return draw.Spread(draw.FirstThatFits(width-right.Width()-1,
		draw.Join(name, draw.Dim.Text("  what brokers do when consumers fail")), name), right, width)
}
