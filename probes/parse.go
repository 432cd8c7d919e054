package probes

import (
	"cmp"
	"strconv"
	"strings"

	"ackscope/probes/internal/document"
	"ackscope/probes/internal/expect"
	"ackscope/probes/internal/spelling"
	"ackscope/runs"
)

const (
	maxSteps   = 1000
	maxPresets = 1000
	maxRepeat  = 10_000
)

// key is one that a table may have, and how its value is read.
type key struct {
	name string
	read func(*document.Value) error
}

// readTable lets no key pass unread.
func readTable(table *document.Value, kind string, keys ...key) error {
	if table.Kind != document.Table {
		return table.Errorf("%s must be a table of keys and values", spelling.Quote(table.Key))
	}
	names := make([]string, len(keys))
	for i, k := range keys {
		names[i] = k.name
	}
	for _, entry := range table.Items {
		i := spelling.Index(names, entry.Key)
		if i < 0 {
			return unknownKey(entry, kind, names)
		}
		if err := keys[i].read(entry); err != nil {
			return err
		}
	}
	return nil
}

var topKeys = []string{"title", "link", "setup"}

// unknownKey knows the keys that are right but in the wrong place.
func unknownKey(entry *document.Value, kind string, valid []string) error {
	switch {
	case spelling.Index(topKeys, entry.Key) >= 0:
		return entry.Errorf("%s belongs at the top of the file, above the first [table]", entry.Key)
	case spelling.Index(knobNames(definitions), entry.Key) >= 0:
		return entry.Errorf("%s is a knob, and no %s; put it under [knobs]", entry.Key, kind)
	}
	if knob := knobCalled(entry.Key); knob != "" {
		return entry.Errorf("unknown %s %s; here that is %s, under [knobs]", kind, spelling.Quote(entry.Key), knob)
	}
	_, err := spelling.Find(kind, entry.Key, valid)
	return entry.Blame(err)
}

// scalar makes a reader for a key whose value is parsed as a knob's would be.
func scalar(parse func(text string) (string, error)) func(*document.Value) error {
	return func(v *document.Value) error {
		if v.Kind != document.Scalar {
			return v.Errorf("%s must be one value, not a list or a table", v.Key)
		}
		if _, err := parse(v.Text); err != nil {
			return v.Errorf("%s is %s, but must be %w", v.Key, spelling.Quote(v.Text), err)
		}
		return nil
	}
}

func textInto(into *string) func(*document.Value) error {
	return scalar(func(text string) (string, error) {
		*into = text
		return text, nil
	})
}

// eachTable makes a reader for an array of tables.
func eachTable(most int, read func(*document.Value) error) func(*document.Value) error {
	return func(array *document.Value) error {
		switch {
		case array.Kind != document.Array:
			return array.Errorf("write each as [[%s]], with two pairs of brackets", strings.ToLower(array.Key))
		case len(array.Items) > most:
			return array.Items[most].Errorf("a scenario may have at most %d of [[%s]]", most, strings.ToLower(array.Key))
		}
		for _, table := range array.Items {
			if err := read(table); err != nil {
				return err
			}
		}
		return nil
	}
}

// parse fills in a scenario from its file. Its errors match brokers.ErrInvalid.
func (s *Scenario) parse(data []byte) (err error) {
	var root *document.Value
	if s.Text, err = document.Decode(data); err == nil {
		root, err = document.Parse(s.Text)
	}
	if err != nil {
		return s.located(err)
	}
	s.knobs = layer{}
	err = readTable(root, "key",
		key{"title", textInto(&s.Title)}, key{"link", textInto(&s.Link)}, key{"setup", textInto(&s.Setup)},
		key{"knobs", func(v *document.Value) error { return readTable(v, "knob", s.knobs.keys()...) }},
		key{"expect", s.readExpectations}, key{"setups", s.readSetups},
		key{"step", eachTable(maxSteps, s.readStep)}, key{"preset", eachTable(maxPresets, s.readPreset)},
	)
	if err != nil {
		return s.located(err)
	}
	if setup := root.Get("setup"); setup != nil {
		s.setupLine = setup.Line
	}
	if s.steps, err = completeSteps(s.steps); err != nil {
		return s.located(err)
	}
	if counted, open := countPublished(s.steps); open == nil {
		s.knobs[KnobMessages] = cmp.Or(s.knobs[KnobMessages], setting{value: runs.KnobValue(strconv.Itoa(counted))})
	}
	return nil
}

// keys read knobs into the layer. Their values are checked once the setups are known.
func (l layer) keys() []key {
	keys := make([]key, len(definitions))
	for i, d := range definitions {
		keys[i] = key{d.name, func(v *document.Value) error {
			values := []*document.Value{v}
			if v.Kind == document.Array && d.name == knobBackoff {
				values = v.Items
			}
			texts := make([]string, len(values))
			for i, value := range values {
				if err := textInto(&texts[i])(value); err != nil {
					return err
				}
			}
			l[d.name] = setting{runs.KnobValue(strings.Join(texts, ",")), v.Line}
			return nil
		}}
	}
	return keys
}

func (s *Scenario) readExpectations(table *document.Value) (err error) {
	if table.Kind != document.Table {
		return table.Errorf("write it as [expect], with one pair of brackets, and a line below it for each expectation")
	}
	s.expectations, err = expect.Parse(table)
	return err
}

func (s *Scenario) readSetups(tables *document.Value) error {
	if tables.Kind != document.Table {
		return tables.Errorf(`write a setup's own knobs under [setups.NAME], and the setup to run on as setup = "NAME"`)
	}
	for _, v := range tables.Items {
		t := setupTable{setup: v.Key, line: v.Line, knobs: layer{}}
		if err := readTable(v, "knob", append(t.knobs.keys(), key{"unsupported", textInto(&t.unsupported)})...); err != nil {
			return err
		}
		if why := v.Get("unsupported"); why != nil && spelling.Index([]string{"", "true", "false"}, why.Text) >= 0 {
			return why.Errorf(`unsupported takes the reason, as in unsupported = "it stores nothing"`)
		}
		s.tables = append(s.tables, t)
	}
	return nil
}

func (s *Scenario) readPreset(table *document.Value) error {
	p := preset{setup: s.Setup, line: table.Line, repeat: 1, knobs: layer{}}
	err := readTable(table, "preset key",
		key{"setup", textInto(&p.setup)},
		key{"repeat", scalar(func(text string) (string, error) { return number(&p.repeat, text, 1, maxRepeat) })},
		key{"knobs", func(v *document.Value) error { return readTable(v, "knob", p.knobs.keys()...) }},
	)
	s.presets = append(s.presets, p)
	return err
}
