// Package probes holds the experiments, as scenario files, and the one engine that plays them.
package probes

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pelletier/go-toml/v2"

	"ackscope/runs"
)

// The number in front of a file's name is its place in the list.
//
//go:embed catalog/*.toml
var catalogFiles embed.FS

// Scenario is an experiment: its knobs, and the steps that the engine takes.
type Scenario struct {
	Name string
	// Title is the question that the experiment answers.
	Title string

	knobs   runs.Knobs
	setups  map[string]runs.Knobs
	steps   []step
	presets []preset
}

// preset is a row of the suite.
type preset struct {
	setup  string
	repeat int
	knobs  runs.Knobs
}

// action is what a step does.
type action string

const (
	doStart   action = "start"   // attach consumers, and wait until they hold their assignments
	doPublish action = "publish" // publish, and then let the handlers run
	doSettle  action = "settle"  // wait until every message has a fate
	doRewind  action = "rewind"  // read again: first as it is, then from the start
)

type step struct {
	Do action `toml:"do"`
}

var defaultSteps = []step{{doStart}, {doPublish}, {doSettle}}

// tomlValue takes a knob as it is written, whether as a string, a number or a boolean.
type tomlValue struct{ text runs.KnobValue }

func (v *tomlValue) UnmarshalText(text []byte) error {
	v.text = runs.KnobValue(text)
	return nil
}

// Catalog returns the built-in experiments.
func Catalog() []Scenario { return slices.Clone(catalog()) }

var catalog = sync.OnceValue(func() []Scenario {
	scenarios, err := readCatalog(catalogFiles)
	if err != nil {
		panic(err) // the files are compiled in, and a test reads them all
	}
	return scenarios
})

func readCatalog(files fs.FS) ([]Scenario, error) {
	paths, err := fs.Glob(files, "catalog/*.toml")
	if err != nil {
		return nil, err
	}
	scenarios := make([]Scenario, len(paths))
	for i, file := range paths {
		data, err := fs.ReadFile(files, file)
		if err != nil {
			return nil, err
		}
		_, name, _ := strings.Cut(strings.TrimSuffix(path.Base(file), ".toml"), "-")
		if scenarios[i], err = parseScenario(name, data); err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return scenarios, nil
}

func parseScenario(name string, data []byte) (Scenario, error) {
	var file struct {
		Title   string                          `toml:"title"`
		Knobs   map[string]tomlValue            `toml:"knobs"`
		Setups  map[string]map[string]tomlValue `toml:"setups"`
		Steps   []step                          `toml:"step"`
		Presets []struct {
			Setup  string               `toml:"setup"`
			Repeat int                  `toml:"repeat"`
			Knobs  map[string]tomlValue `toml:"knobs"`
		} `toml:"preset"`
	}
	if err := toml.NewDecoder(bytes.NewReader(data)).DisallowUnknownFields().Decode(&file); err != nil {
		return Scenario{}, err
	}
	s := Scenario{Name: name, Title: file.Title, steps: file.Steps, setups: map[string]runs.Knobs{}}
	if len(s.steps) == 0 {
		s.steps = defaultSteps
	}
	var err error
	if s.knobs, err = knobTable(file.Knobs); err != nil {
		return Scenario{}, err
	}
	for setup, table := range file.Setups {
		if s.setups[setup], err = knobTable(table); err != nil {
			return Scenario{}, err
		}
	}
	for _, row := range file.Presets {
		knobs, err := knobTable(row.Knobs)
		if err != nil {
			return Scenario{}, err
		}
		s.presets = append(s.presets, preset{row.Setup, max(row.Repeat, 1), knobs})
	}
	return s, checkSteps(s.steps)
}

func knobTable(table map[string]tomlValue) (runs.Knobs, error) {
	values := runs.Knobs{}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(knobNames(definitions), name) {
			return nil, unknown("knob", name, knobNames(definitions))
		}
		values[name] = table[name].text
	}
	return values, nil
}

func checkSteps(steps []step) error {
	var done []action
	for _, s := range steps {
		switch s.Do {
		case doStart, doPublish:
			if slices.Contains(done, s.Do) {
				return fmt.Errorf("a scenario has one %q step", s.Do)
			}
		case doSettle, doRewind:
			if !slices.Contains(done, doStart) || !slices.Contains(done, doPublish) {
				return fmt.Errorf("%q needs a start step and a publish step before it", s.Do)
			}
		default:
			return unknown("step", string(s.Do), []string{string(doStart), string(doPublish), string(doSettle), string(doRewind)})
		}
		done = append(done, s.Do)
	}
	if !slices.Contains(done, doSettle) {
		return errors.New("a scenario needs a settle step, or it ends before anything is handled")
	}
	return nil
}
