package runs

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

var errForeign = errors.New("not an ackscope run file")

// encode writes a run with one line per field and per event, so that the file
// reads well in a pager and answers to grep.
func encode(w io.Writer, run Run) error {
	events := run.Events
	run.Events = nil
	head, err := json.Marshal(run)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(w)
	fields := json.NewDecoder(bytes.NewReader(head))
	if _, err := fields.Token(); err != nil {
		return err
	}
	fmt.Fprintln(out, "{")
	for fields.More() {
		var value json.RawMessage
		name, err := fields.Token()
		if err := errors.Join(err, fields.Decode(&value)); err != nil {
			return err
		}
		fmt.Fprintf(out, "  %q: %s,\n", name, value)
	}
	fmt.Fprint(out, `  "events": [`)
	separator := ""
	for _, e := range events {
		line, err := json.Marshal(e)
		if err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n    %s", separator, line)
		separator = ","
	}
	fmt.Fprint(out, "\n  ]\n}\n")
	return out.Flush()
}

// checkFormat comes first: a newer file may give any other field a new shape.
func checkFormat(data []byte) error {
	var version struct {
		Format int `json:"format"`
	}
	err := json.Unmarshal(data, &version)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		if syntax.Offset >= int64(len(data)) {
			return errors.New("the file is cut short; copy it again from where it was saved")
		}
		return fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, err)
	}
	if err != nil || version.Format < 1 {
		return errForeign
	}
	if version.Format > format {
		return fmt.Errorf("written in format %d, and this ackscope reads up to %d; upgrade ackscope", version.Format, format)
	}
	return nil
}

func decode(data []byte) (Run, error) {
	if bytes.HasPrefix(data, partialMagic) {
		return decodePartial(data)
	}
	if err := checkFormat(data); err != nil {
		return Run{}, err
	}
	var run Run
	if err := json.Unmarshal(data, &run); err != nil {
		return Run{}, fmt.Errorf("%w: %w", errForeign, err)
	}
	if run.ID == "" || run.Ended == "" {
		return Run{}, errForeign
	}
	if run.Result.Fates == nil {
		return Run{}, errors.New("damaged: it has no result; copy it again from where it was saved")
	}
	return run, checkSize(run.Events)
}

// checkSize keeps a damaged file from asking a tally for more memory than any real run needs.
func checkSize(events []Event) error {
	readers := 0
	for _, e := range events {
		if e.Kind == KindReader {
			readers++
		}
		if readers > MaxConsumers {
			return fmt.Errorf("damaged: it has more than %d readers", MaxConsumers)
		}
		if p := e.Plan; p != nil && (p.Messages < 0 || p.Messages > MaxMessages || p.Partitions < 0 || p.Partitions > MaxPartitions) {
			return fmt.Errorf("damaged: it plans %d messages in %d partitions", p.Messages, p.Partitions)
		}
	}
	return nil
}
