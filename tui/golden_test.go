package tui

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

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

func idleModel(t testing.TB) *model {
	return newModel(t.Context(), App{Runner: probes.Runner{Connector: connect.New(connect.Choices{}, lab.Lab{}), Store: runs.Store{Dir: "runs"}}})
}

func liveViewOf(m *model, run runs.Run) *liveView {
	return newLiveView(newPanes(run.Header, &run, m.picker.setups), nil)
}

// screensOf returns a run's live view, nine tenths through its events, and its result.
func screensOf(m *model, run runs.Run) (*liveView, *resultView) {
	partial := run
	partial.Events = run.Events[:len(run.Events)*9/10]
	return liveViewOf(m, partial), m.newResult(probes.Outcome{Run: run, Path: "runs/a-run.json"}, nil)
}

// everyScreen gives each screen that can show a run, in each of its states.
func everyScreen(m *model, run runs.Run) []screen {
	live, result := screensOf(m, run)
	zoomed, _ := screensOf(m, run)
	zoomed.zoomed, zoomed.scroll, zoomed.prompt = true, 1000, &prompt{draft: run.Experiment}
	m.saved.show(runsListed{own: append(m.saved.entries, runs.Entry{Path: run.Experiment, Run: run})})
	screens := []screen{live, zoomed, result, m.saved, newInspector(&live.panes, live)}
	for _, keys := range [][]string{{"home", "left", "left", "left", "left", "left", "left", "left", "left"}, {"5"}, {"end"}} {
		play := newPlayView(newPanes(run.Header, &run, m.picker.setups), nil)
		both := &comparison{sides: [2]side{{outcome: result.outcome}, {outcome: result.outcome}}}
		both.begin()
		for _, key := range keys {
			play.press(key)
			both.press(key)
		}
		screens = append(screens, play, both, newInspector(&play.panes, play))
	}
	m.update(m.readLessons())
	return append(screens, newVerdict(m.course.ask(0, 0).spot, 0, result.outcome))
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
	m.serve(openChooser{})
	screens := []screen{m.picker, m.matrix, m.chooser, new(course), m.course, new(comparison)}
	for _, run := range sampleRuns(t) {
		screens = append(screens, everyScreen(m, run)...)
	}
	screens = append(screens, m.course.ask(0, 1))
	for _, size := range [][2]int{{0, 0}, {1, 1}, {0, 24}, {80, 0}, {5, 3}, {9, 40}, {80, 2}, {27, 9}, {60, 15}, {80, 24}, {201, 61}} {
		for i, s := range slices.Concat(screens, screens[:6]) {
			m.help, m.theme = i/len(screens)*i, draw.NewTheme(true, size[0]%2 == 1)
			rows := strings.Split(render(m, s, size[0], size[1]), "\n")
			if len(rows) != max(size[1], 1) || size[1] > 0 && slices.ContainsFunc(rows, func(row string) bool { return ansi.StringWidth(row) != size[0] }) {
				t.Errorf("%T does not fill %v:\n%s", s, size, strings.Join(rows, "\n"))
			}
		}
	}
}

func TestASCIIHasAStandInForEveryGlyph(t *testing.T) {
	m := idleModel(t)
	m.serve(openChooser{})
	screens := []screen{m.picker, m.matrix, m.chooser, m.course}
	for _, run := range sampleRuns(t) {
		screens = append(screens, everyScreen(m, run)...)
	}
	for i, s := range slices.Concat(screens, screens[:1]) {
		m.help, m.theme = i/len(screens), draw.NewTheme(true, false)
		usual := render(m, s, 120, 50)
		m.theme = draw.NewTheme(true, true)
		plain := render(m, s, 120, 50)
		if strings.ContainsFunc(plain, func(r rune) bool { return r > unicode.MaxASCII }) || strings.Count(plain, "?") != strings.Count(usual, "?") {
			t.Errorf("%T in ASCII:\n%s", s, plain)
		}
	}
}

func TestMarksDifferWithoutColour(t *testing.T) {
	for _, ascii := range []bool{false, true} {
		words := map[string]string{}
		for _, m := range marks {
			glyph := draw.NewTheme(true, ascii).Render(draw.Block{draw.Plain.Text(m.glyph)})
			if other, taken := words[glyph]; taken && m.glyph != marks[markFor(waiting)].glyph {
				t.Errorf("%s and %s are both %q", other, m.word, glyph)
			}
			words[glyph] = m.word
		}
	}
}

func TestTextFromAFileStaysText(t *testing.T) {
	const attack = "\x1b]0;owned\a\x1b[2J"
	m, run := idleModel(t), sampleRuns(t)[0]
	run.Experiment, run.Broker.Version, run.Error, run.Result.Evidence = attack, attack, attack, attack
	for i := range run.Events {
		e := &run.Events[i]
		e.Verb, e.Text, e.Key, e.Headers, e.Counters = attack, attack, attack, runs.Headers{attack: attack}, runs.Counters{attack: 1}
	}
	run.Knobs["work"] = attack
	for _, s := range everyScreen(m, run) {
		if screen := render(m, s, 160, 40); strings.Contains(screen, "\x1b]") || strings.Contains(screen, "\x1b[2J") || !strings.Contains(screen, "owned") {
			t.Errorf("%T shows %q", s, screen)
		}
	}
}
