package runs

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
)

var (
	errNotARunFile = errors.New("not an ackscope run file")
	errCutShort    = errors.New("the file is cut short; copy it again from where it was saved")
)

// decoder reads a run file event by event, so that neither the file nor its events need fit in memory unpacked.
type decoder struct {
	json        *json.Decoder
	keepsEvents bool

	// fields has all fields but the events, as a JSON object that lacks its closing brace.
	fields []byte
	events packer
	size   sizeCheck
	// badEvent is the first fault of an event. It is told only once the format is known to be one that this release
	// reads, since a newer one may give any field a new shape.
	badEvent error
}

// decode reads a run file, or the partial file of a run that was killed. The events are packed, or else left out.
func decode(r io.Reader, keepsEvents bool) (Run, error) {
	in := bufio.NewReader(r)
	if start, _ := in.Peek(len(partialMagic)); bytes.Equal(start, partialMagic) {
		run, err := decodePartial(in)
		if !keepsEvents {
			run = run.With(EventList{})
		}
		return run, err
	}
	d := decoder{json: json.NewDecoder(in), keepsEvents: keepsEvents, fields: []byte("{")}
	if err := d.readObject(); err != nil {
		return Run{}, d.explain(err)
	}
	object := append(bytes.TrimSuffix(d.fields, []byte(",")), '}')
	if err := checkFormat(object); err != nil {
		return Run{}, err
	}
	var run Run
	if err := cmp.Or(json.Unmarshal(object, &run), d.badEvent); err != nil {
		return Run{}, fmt.Errorf("%w: %w", errNotARunFile, err)
	}
	if run.ID == "" || run.Ended == "" {
		return Run{}, errNotARunFile
	}
	if run.Result.Fates == nil {
		return Run{}, errors.New("damaged: it has no result; copy it again from where it was saved")
	}
	return run.With(d.events.list), d.size.err
}

func (d *decoder) readObject() error {
	if opening, err := d.json.Token(); opening != json.Delim('{') {
		return cmp.Or(err, errNotARunFile)
	}
	for d.json.More() {
		if err := d.readField(); err != nil {
			return err
		}
	}
	if _, err := d.json.Token(); err != nil { // the closing brace
		return err
	}
	if _, err := d.json.Token(); err != io.EOF { //nolint:errorlint // The end of the input is never wrapped.
		return cmp.Or(err, errors.New("there is more after the run; give each run a file of its own"))
	}
	return nil
}

func (d *decoder) readField() error {
	token, err := d.json.Token()
	if err != nil {
		return err
	}
	name, _ := token.(string)
	if strings.EqualFold(name, "events") {
		return d.readEvents()
	}
	var value json.RawMessage
	if err := d.json.Decode(&value); err != nil {
		return err
	}
	quoted, err := json.Marshal(name)
	d.fields = append(d.fields, quoted...)
	d.fields = append(d.fields, ':')
	d.fields = append(d.fields, value...)
	d.fields = append(d.fields, ',')
	return err
}

func (d *decoder) readEvents() error {
	opening, err := d.json.Token()
	if err != nil || opening == nil {
		return err
	}
	if opening != json.Delim('[') {
		d.badEvent = errors.New("its events are no list")
		return d.skipRestOf(opening)
	}
	var e Event // one variable for all, since what is decoded goes to the heap
	for d.json.More() {
		e = Event{}
		err := d.json.Decode(&e)
		if _, isOfType := errors.AsType[*json.UnmarshalTypeError](err); isOfType {
			d.badEvent = cmp.Or(d.badEvent, err)
		} else if err != nil {
			return err
		}
		d.size.add(e)
		if d.keepsEvents {
			d.events.add(e)
		}
	}
	_, err = d.json.Token() // the closing bracket
	return err
}

// skipRestOf reads to the end of the value that has begun with a token.
func (d *decoder) skipRestOf(token json.Token) (err error) {
	for depth := 0; err == nil; token, err = d.json.Token() {
		switch token {
		case json.Delim('{'), json.Delim('['):
			depth++
		case json.Delim('}'), json.Delim(']'):
			depth--
		}
		if depth == 0 {
			break
		}
	}
	return err
}

// explain words an error of the JSON itself.
func (d *decoder) explain(err error) error {
	switch {
	case errors.As(err, new(gzipError)):
		return err
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return errCutShort
	case errors.As(err, new(*json.SyntaxError)):
		return fmt.Errorf("not valid JSON from byte %d on: %w", d.json.InputOffset(), err)
	}
	return err
}

// checkFormat checks that an object is in a format that this release reads. It looks at the version
// alone, and must come before any other decoding.
func checkFormat(object []byte) error {
	var version struct {
		Format int `json:"format"`
	}
	if err := json.Unmarshal(object, &version); err != nil || version.Format < 1 {
		return errNotARunFile
	}
	if version.Format > format {
		return fmt.Errorf("written in format %d, and this ackscope reads up to %d; upgrade ackscope",
			version.Format, format)
	}
	return nil
}

// sizeCheck keeps a damaged file from asking a tally for more memory than any real run needs.
type sizeCheck struct {
	readers int
	err     error // the first fault
}

func (c *sizeCheck) add(e Event) {
	if e.Kind == KindReader {
		c.readers++
	}
	switch {
	case c.err != nil:
	case c.readers > MaxConsumers:
		c.err = fmt.Errorf("damaged: it has more than %d readers", MaxConsumers)
	case e.Plan != nil && !isWithinLimits(*e.Plan):
		c.err = fmt.Errorf("damaged: it plans %d messages in %d partitions", e.Plan.Messages, e.Plan.Partitions)
	}
}

// isWithinLimits reports whether a plan has a size that ackscope would start.
func isWithinLimits(plan Plan) bool {
	messagesFit := plan.Messages >= 0 && plan.Messages <= MaxMessages
	partitionsFit := plan.Partitions >= 0 && plan.Partitions <= MaxPartitions
	return messagesFit && partitionsFit
}
