package runs

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
)

// encode writes a run as JSON with one line per field and per event, so that the file
// reads well in a pager and can be searched with grep.
func encode(w io.Writer, run Run) error {
	out := bufio.NewWriter(w)
	fmt.Fprintln(out, "{")
	if err := encodeFields(out, run); err != nil {
		return err
	}
	fmt.Fprint(out, `  "events": [`)
	if err := encodeEvents(out, run.EventList(), "\n    "); err != nil {
		return err
	}
	fmt.Fprintln(out, "\n  ]\n}")
	return out.Flush()
}

// encodeFields writes every field but the events, each on a line of its own. The json package has no
// such layout, so this marshals the run and then takes the object apart again, field by field.
func encodeFields(out *bufio.Writer, run Run) error {
	run.Events = nil
	object, err := json.Marshal(run)
	if err != nil {
		return err
	}
	fields := json.NewDecoder(bytes.NewReader(object))
	if _, err := fields.Token(); err != nil { // the opening brace
		return err
	}
	for fields.More() {
		name, err := fields.Token()
		if err != nil {
			return err
		}
		var value json.RawMessage
		if err := fields.Decode(&value); err != nil {
			return err
		}
		fmt.Fprintf(out, "  %q: %s,\n", name, value)
	}
	return nil
}

// WriteLine writes the run as json.Encoder would, on one line. Its events may be packed.
func (r Run) WriteLine(w io.Writer) error {
	events := r.EventList()
	r.Events = nil
	fields, err := json.Marshal(r)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fmt.Fprintf(out, "%s", bytes.TrimSuffix(fields, []byte("}")))
	if events.Len() > 0 {
		fmt.Fprint(out, `,"events":[`)
		if err := encodeEvents(out, events, ""); err != nil {
			return err
		}
		fmt.Fprint(out, "]")
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

// encodeEvents writes the items of a JSON list, with the indent before each.
func encodeEvents(out *bufio.Writer, events EventList, indent string) error {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	separator, later := indent, ","+indent
	var e Event // one variable for all, since what is encoded goes to the heap
	for _, e = range events.All() {
		line.Reset()
		line.WriteString(separator)
		if err := encoder.Encode(&e); err != nil {
			return err
		}
		if _, err := out.Write(bytes.TrimSuffix(line.Bytes(), []byte("\n"))); err != nil {
			return err
		}
		separator = later
	}
	return nil
}
