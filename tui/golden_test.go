package tui

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"github.com/charmbracelet/x/exp/golden"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui/internal/draw"
)

// sampleRuns loads runs that the program saved.
func sampleRuns(t *testing.T) []runs.Run {
	t.Helper()
	paths, _ := filepath.Glob("testdata/*.json")
	if len(paths) == 0 {
		t.Fatal("testdata holds no runs")
	}
	loaded := make([]runs.Run, len(paths))
	for i, path := range paths {
		var err error
		if loaded[i], err = runs.Load(path); err != nil {
			t.Fatal(err)
		}
	}
	return loaded
}

func idleModel(t *testing.T) *model {
	return newModel(newSession(t.Context(), probes.Runner{Connector: connect.New(connect.Choices{}, lab.Lab{}), Store: runs.Store{Dir: "runs"}}))
}

// screensOf returns a run's live view, nine tenths through its events, and its result.
func screensOf(m *model, run runs.Run) (*liveView, *resultView) {
	partial := run
	partial.Events = run.Events[:len(run.Events)*9/10]
	return m.newLiveView(run.Header, &partial), newResult(probes.Outcome{Run: run, Path: "runs/a-run.json"}, m.newLiveView(run.Header, &run), nil)
}

func render(m *model, s screen, width, height int) string {
	m.current = s
	m.Update(tea.WindowSizeMsg{Width: width, Height: height})
	return m.View().Content
}

// After a deliberate change, `go test ./tui -update` rewrites the pictures.
func TestScreensLookAsTheyShould(t *testing.T) {
	m := idleModel(t)
	for _, run := range sampleRuns(t) {
		live, result := screensOf(m, run)
		t.Run(run.Experiment+"-"+run.Setup, func(t *testing.T) {
			golden.RequireEqual(t, ansi.Strip(render(m, live, 80, 24)+"\n\n"+render(m, result, 80, 24)+"\n"))
		})
	}
}

func TestEveryScreenFillsEverySize(t *testing.T) {
	m := idleModel(t)
	screens := []screen{m.picker, m.picker, m.saved, m.matrix}
	for _, run := range sampleRuns(t) {
		live, result := screensOf(m, run)
		zoomed, _ := screensOf(m, run)
		zoomed.zoomed, zoomed.scroll = true, 1000
		screens = append(screens, live, zoomed, result)
		m.saved.show(runsListed{own: append(m.saved.entries, runs.Entry{Run: run})})
	}
	for _, size := range [][2]int{{0, 0}, {1, 1}, {5, 3}, {9, 40}, {80, 2}, {27, 9}, {60, 15}, {80, 24}, {201, 61}} {
		for i, s := range screens {
			if m.help = 0; i == 1 {
				m.help = 2
			}
			rows := strings.Split(render(m, s, size[0], size[1]), "\n")
			if len(rows) != max(size[1], 1) || slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) != size[0] }) {
				t.Errorf("%T does not fill %v:\n%s", s, size, strings.Join(rows, "\n"))
			}
		}
	}
}

func TestTextFromAFileStaysText(t *testing.T) {
	const attack = "\x1b]0;owned\a\x1b[2J"
	m, run := idleModel(t), sampleRuns(t)[0]
	run.Experiment, run.Broker.Version, run.Error, run.Result.Evidence = attack, attack, attack, attack
	for i := range run.Events {
		run.Events[i].Verb, run.Events[i].Text = attack, attack
	}
	live, result := screensOf(m, run)
	m.saved.show(runsListed{own: []runs.Entry{{Path: attack, Run: run}}})
	for _, dark := range []bool{true, false} {
		m.theme = draw.NewTheme(dark)
		for _, s := range []screen{live, result, m.saved} {
			if screen := render(m, s, 120, 40); strings.Contains(screen, "\x1b]") || strings.Contains(screen, "\x1b[2J") || !strings.Contains(screen, "owned") {
				t.Errorf("%T shows %q", s, screen)
			}
		}
	}
}
