package tui

import (
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/probes/lessons"
	"ackscope/runs"
)

// patience only keeps a broken screen from hanging the tests.
const patience = time.Minute

var namedKeys = map[string]tea.KeyPressMsg{
	"enter": {Code: tea.KeyEnter}, "esc": {Code: tea.KeyEscape}, "tab": {Code: tea.KeyTab}, "space": {Code: tea.KeySpace},
	"up": {Code: tea.KeyUp}, "down": {Code: tea.KeyDown}, "left": {Code: tea.KeyLeft}, "right": {Code: tea.KeyRight},
	"home": {Code: tea.KeyHome}, "end": {Code: tea.KeyEnd}, "backspace": {Code: tea.KeyBackspace}, "ctrl+c": {Code: 'c', Mod: tea.ModCtrl},
}

// user works the real program: presses a key, waits for a state, reads the screen.
type user struct {
	*testing.T
	model    *model
	program  *tea.Program
	store    runs.Store
	finished chan struct{}
}

// glance asks the program for its screen, in turn with the keys that came before.
type glance chan string

func newUser(t *testing.T, choices connect.Choices) *user {
	t.Helper()
	return newUserOf(t, connect.New(choices, lab.Lab{StateDir: t.TempDir()}))
}

func newUserOf(t *testing.T, connector brokers.Connector) *user {
	t.Helper()
	return newUserWith(t, App{Runner: probes.Runner{Connector: connector}, Diary: lessons.Diary{Path: filepath.Join(t.TempDir(), "progress.json")}})
}

func newUserWith(t *testing.T, app App) *user {
	t.Helper()
	u := &user{T: t, store: runs.Store{Dir: t.TempDir()}, finished: make(chan struct{})}
	app.Runner.Store = u.store
	u.model = newModel(t.Context(), app)
	u.program = tea.NewProgram(u.model, tea.WithInput(nil), tea.WithOutput(io.Discard), tea.WithoutSignalHandler(), tea.WithWindowSize(80, 24),
		tea.WithFilter(func(m tea.Model, msg tea.Msg) tea.Msg {
			if reply, ok := msg.(glance); ok {
				reply <- ansi.Strip(m.View().Content)
				return nil
			}
			return msg
		}))
	go func() {
		defer close(u.finished)
		if _, err := u.program.Run(); err != nil {
			t.Error(err)
		}
	}()
	t.Cleanup(func() {
		u.program.Quit()
		<-u.finished
		u.model.session.close()
	})
	u.sees(`\(embedded\)`)
	return u
}

// presses takes the names of keys. Any other word is typed letter by letter.
func (u *user) presses(keys ...string) {
	for _, name := range keys {
		if key, named := namedKeys[name]; named {
			u.program.Send(key)
			continue
		}
		for _, letter := range name {
			u.program.Send(tea.KeyPressMsg{Code: letter, Text: string(letter)})
		}
	}
}

func (u *user) screen() string {
	u.Helper()
	reply := make(glance, 1)
	u.program.Send(reply)
	select {
	case screen := <-reply:
		return screen
	case <-u.finished:
		u.Fatal("the program has quit")
		return ""
	}
}

// sees waits until the screen matches every pattern at once, and returns it.
func (u *user) sees(patterns ...string) string {
	u.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(10 * time.Millisecond) {
		screen, missing := u.screen(), ""
		for _, pattern := range patterns {
			if !regexp.MustCompile(pattern).MatchString(screen) {
				missing = pattern
			}
		}
		if missing == "" {
			return screen
		}
		if time.Now().After(deadline) {
			u.Fatalf("the screen never showed %q:\n%s", missing, screen)
		}
	}
}

// pointsAt moves down the focused list of the picker to the row with that name, and then goes on with more keys.
func (u *user) pointsAt(name string, then ...string) {
	u.Helper()
	const longestList = 40
	u.presses("home")
	for range longestList {
		if strings.Contains(u.screen(), "▸ "+name+" ") {
			u.presses(then...)
			return
		}
		u.presses("down")
	}
	u.Fatalf("the list has no %s:\n%s", name, u.screen())
}

// picks leaves the focus on the knobs. Each setting is KNOB=VALUE.
func (u *user) picks(experiment, setup string, settings ...string) {
	u.Helper()
	u.pointsAt(experiment, "tab")
	u.pointsAt(setup, "tab")
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		u.pointsAt(name, "e", value, "enter")
	}
}

func (u *user) savedRuns() []runs.Entry {
	u.Helper()
	entries, err := u.store.List()
	if err != nil {
		u.Fatal(err)
	}
	return entries
}
