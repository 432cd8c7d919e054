package picker

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"ackscope/brokers"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
	"ackscope/tui/internal/screen"
)

const (
	// The table of setups wants setupsWidth. The list of experiments gets the rest, within these limits.
	setupsWidth         = 58
	minExperimentsWidth = 22
	maxExperimentsWidth = 29

	// The columns of the table of setups. The last one, for the broker, has the rest of the width.
	nameColumnWidth   = 23
	keepsColumnWidth  = 6
	tracksColumnWidth = 8
)

// View implements screen.Screen.
func (p *Picker) View(size draw.Size) draw.Block {
	switch {
	case p.atHome:
		return p.homeView(size)
	case p.focus == experimentList:
		return p.questionsView(size)
	}
	return p.listsView(size)
}

// questionsView has only the experiments, each as its question, and under them what the selected one will run on.
func (p *Picker) questionsView(size draw.Size) draw.Block {
	const usualExplanationRows = 5 // so that the list seldom changes its height with the selection
	runsOn := draw.Join(
		draw.Dim.Text(" It runs on "),
		draw.Plain.Text(p.setup().Name),
		draw.Dot,
		brokerLabel(p.setup(), p.location(), size.Width),
	)
	explanation := draw.Stack(p.cutQuestion(size), p.explanation(size.Width), draw.Block{runsOn.Cut(size.Width)})
	tabBar := draw.Block{screen.TabBar(screen.PickerTab, size.Width)}
	size.Height -= len(tabBar) + max(len(explanation), usualExplanationRows)
	return draw.Stack(tabBar, p.experimentBox(size), explanation)
}

// cutQuestion draws the selected question whole if the list has had to cut it, and otherwise nothing.
func (p *Picker) cutQuestion(size draw.Size) draw.Block {
	title := p.experiment().Title
	if draw.ListItem(title, true, true).Width() <= size.Inner().Width {
		return nil
	}
	return draw.Paragraph(draw.Plain.WrapBold, title, size.Width)
}

// listsView has the experiments and the setups side by side at the top, the explanation of the selection
// below them, and the knobs in what is left.
func (p *Picker) listsView(size draw.Size) draw.Block {
	knobs := p.knobs()
	knobRows := countKnobRows(knobs)
	listHeight := p.listHeight(size.Height, knobRows)
	experimentsWidth := min(max(size.Width-setupsWidth, minExperimentsWidth), maxExperimentsWidth)
	lists := draw.Beside(
		p.experimentBox(draw.Size{Width: experimentsWidth, Height: listHeight}),
		p.setupBox(draw.Size{Width: size.Width - experimentsWidth, Height: listHeight}),
	)
	top := draw.Stack(draw.Block{screen.TabBar(screen.PickerTab, size.Width)}, lists, p.explanation(size.Width))

	knobsHeight := min(size.Height-len(top), knobRows+draw.BoxRows)
	return draw.Stack(top, p.knobBox(knobs, draw.Size{Width: size.Width, Height: knobsHeight}))
}

// listHeight returns the height of the boxes of experiments and setups.
func (p *Picker) listHeight(screenHeight, knobRows int) int {
	const (
		otherRows        = 7  // the tab bar, a usual explanation, and the border of the knobs
		rowsWhileOnKnobs = 16 // what the lists leave to the rest while the knobs have the focus
	)
	forAllSetups := len(p.env.Setups) + 1 + draw.BoxRows // with a row for the headings
	spare := screenHeight - knobRows - otherRows
	height := min(max(spare, forAllSetups), screenHeight*3/5)
	if p.focus == knobList {
		height = min(height, max(screenHeight-rowsWhileOnKnobs, screenHeight/3))
	}
	return height
}

// experimentBox draws the list of experiments, with a heading before each group but the first.
func (p *Picker) experimentBox(size draw.Size) draw.Block {
	experiments := p.env.Experiments
	focused := p.focus == experimentList
	var rows draw.Block
	selectedRow := 0
	for i, experiment := range experiments {
		if i > 0 && experiment.Group != experiments[i-1].Group {
			rows = append(rows, draw.Dim.Text(screen.GroupTitle(experiment.Group)))
		}
		selected := i == p.selected.experiment
		if selected {
			selectedRow = len(rows)
		}
		row := draw.ListItem(experiment.Name, selected, focused)
		if focused && experiment.Title != "" {
			row = draw.ListItem(experiment.Title, selected, focused).Cut(size.Inner().Width)
		}
		if experiment.Err != nil {
			row = draw.Spread(row, draw.Bad.Bold("✗"), size.Inner().Width)
		}
		rows = append(rows, row)
	}

	box := draw.Box{Title: "experiment", Focused: focused, Body: rows.Around(selectedRow, size.Inner().Height)}
	if len(box.Body) < len(rows) {
		box.Footer = draw.Dim.Textf("%d of %d", p.selected.experiment+1, len(experiments))
	}
	return box.Draw(size)
}

// setupBox draws the table of setups.
func (p *Picker) setupBox(size draw.Size) draw.Block {
	room := size.Inner()
	rows := make(draw.Block, len(p.env.Setups))
	for i, setup := range p.env.Setups {
		rows[i] = p.setupRow(setup, i == p.selected.setup, room.Width)
	}
	visible := rows.Around(p.selected.setup, room.Height-1)
	headings := setupColumns(nil, draw.Dim.Text("keeps"), draw.Dim.Text("tracks"), draw.Dim.Text("broker"))

	box := draw.Box{Title: "setup", Focused: p.focus == setupList, Body: draw.Stack(draw.Block{headings}, visible)}
	if len(visible) < len(rows) {
		box.Footer = draw.Dim.Textf("%d of %d", p.selected.setup+1, len(rows))
	}
	return box.Draw(size)
}

// setupRow draws one setup. It is dimmed if the selected experiment has no meaning on it.
func (p *Picker) setupRow(setup brokers.Setup, selected bool, width int) draw.Line {
	name := draw.ListItem(setup.Name, selected, p.focus == setupList)
	brokerWidth := width - nameColumnWidth - keepsColumnWidth - tracksColumnWidth
	broker := brokerLabel(setup, p.env.Location(setup.Name), brokerWidth)
	if p.experiment().Unsupported(setup) != "" {
		broker = draw.Dim.Text("does not apply")
		if !selected {
			name = draw.Dim.Text("  " + setup.Name)
		}
	}
	keeps := "no"
	if setup.Keeps {
		keeps = "yes"
	}
	return setupColumns(name, draw.Plain.Text(keeps), draw.Plain.Text(setup.Tracks()), broker)
}

func setupColumns(name, keeps, tracks, broker draw.Line) draw.Line {
	return draw.Join(name.Fit(nameColumnWidth), keeps.Fit(keepsColumnWidth), tracks.Fit(tracksColumnWidth), broker)
}

// brokerLabel names the broker that a setup would use. In a narrow column it leaves out the product,
// which is also in the setup's name.
func brokerLabel(setup brokers.Setup, location brokers.Location, width int) draw.Line {
	const fullLabelWidth = len("stand-in for RabbitMQ 4.3")
	broker := location.Broker
	switch {
	case errors.Is(location.Err, brokers.ErrUnsupported):
		return draw.Dim.Text("needs a real one")
	case location.Err != nil:
		return draw.Dim.Text("no broker")
	case broker.Source == "": // the brokers have not been located yet
		return nil
	}

	tone := draw.Good
	short := strings.TrimSpace(fmt.Sprintf("%s (%s)", broker.Version, broker.Source))
	switch {
	case broker.Source == runs.StandIn:
		tone = draw.Warn
		short = "stand-in for " + cmp.Or(broker.Version, broker.Product)
	case broker.Product != setup.Product: // an imitation
		tone = draw.Warn
		short = fmt.Sprintf("%s (%s)", broker.Product, broker.Source)
	}
	if width < fullLabelWidth {
		return tone.Text(short)
	}
	return tone.Text(broker.String())
}
