package decoder

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
)

const (
	// maxLineSize is far above what a server allows for the line of an operation.
	maxLineSize = 1 << 20
	// maxPayloadSize is the most that a server can be set to allow.
	maxPayloadSize = 64 << 20
	// keptHeaderSize is enough for the status in the first line of the headers.
	keptHeaderSize = 16
	lineEnd        = "\r\n"
)

// operation is one line of the protocol, with the payload that may follow it. Its slices are reused for the next.
type operation struct {
	name   string   // in upper case
	fields [][]byte // the words after it, less any sizes
	header []byte   // the start of the headers
	body   []byte   // the start of the rest
}

// parser finds the operations in one direction of a connection, however its bytes are split.
// A payload may hold anything, so it is measured by the size that its line gives. After an error all bytes pass.
type parser struct {
	// bodySize is asked, once it has the line, how much of an operation's body to keep.
	bodySize func(*operation) int
	onWhole  func(*operation)
	// rewriteInfo gets each INFO line, and returns the one to pass on. It is nil for the client's direction.
	rewriteInfo func(line []byte) []byte
	onError     func(error)

	failed  bool
	partial []byte // the start of a line
	line    []byte // that of the current operation, which its fields point into
	current operation
	// These count down the bytes of the current payload. left includes the end of its line, and is 0 outside one.
	headerLeft, bodyToKeep, left int
}

// feed takes the next bytes, and returns those to pass on. Those are the same, unless an INFO line is among them.
func (p *parser) feed(data []byte) []byte {
	var out []byte
	passFrom := 0 // what lies before this in data is in out, or is held back
	for at := 0; at < len(data) && !p.failed; {
		if p.left > 0 {
			at += p.readPayload(data[at:])
			continue
		}
		start := at
		isHeld := p.rewriteInfo != nil && isInfo(p.partial, data[at:])
		used, isWhole := p.readLine(data[at:])
		at += used
		if !isHeld {
			continue
		}
		out = append(out, data[passFrom:start]...)
		passFrom = at
		if p.failed {
			out = append(out, p.line...)
		} else if isWhole {
			out = append(out, p.rewriteInfo(p.line)...)
		}
	}
	if passFrom == 0 {
		return data
	}
	return append(out, data[passFrom:]...)
}

// isInfo reports whether a line is an INFO, which is the only operation of a server that begins with an I.
func isInfo(partial, more []byte) bool {
	if len(partial) > 0 {
		return partial[0] == 'I'
	}
	return more[0] == 'I'
}

// readLine collects a line, and handles it once it is whole.
func (p *parser) readLine(data []byte) (used int, isWhole bool) {
	used = bytes.IndexByte(data, '\n') + 1
	if used == 0 {
		p.partial = append(p.partial, data...)
		if len(p.partial) > maxLineSize {
			p.line = p.partial
			p.fail(errors.New("a line does not end"))
		}
		return len(data), false
	}
	p.line = append(p.line[:0], p.partial...)
	p.line = append(p.line, data[:used]...)
	clear(p.partial) // it may have been part of a login
	p.partial = p.partial[:0]
	if err := p.begin(); err != nil {
		p.fail(err)
	}
	return used, true
}

func (p *parser) fail(why error) {
	p.failed = true
	p.onError(why)
}

// begin reads the line of an operation.
func (p *parser) begin() error {
	op := &p.current
	*op = operation{fields: op.fields[:0], header: op.header[:0], body: op.body[:0]}
	for field := range bytes.FieldsSeq(p.line) {
		if op.name != "" {
			op.fields = append(op.fields, field)
		} else if op.name = nameOf(field); op.name == "" {
			return errors.New("it does not speak plain NATS, but perhaps TLS or WebSocket")
		}
	}
	switch op.name {
	case "PUB", "MSG":
		return p.beginPayload(false)
	case "HPUB", "HMSG":
		return p.beginPayload(true)
	case "CONNECT":
		clear(p.line)
	default:
		p.onWhole(op)
	}
	return nil
}

var operationNames = []string{
	"MSG", "PUB", "HMSG", "HPUB", "PING", "PONG", "SUB", "UNSUB", "INFO", "CONNECT", "+OK", "-ERR",
}

// nameOf returns "" for a word that is no operation.
func nameOf(word []byte) string {
	for _, name := range operationNames {
		if len(word) == len(name) && bytes.EqualFold(word, []byte(name)) {
			return name
		}
	}
	return ""
}

// beginPayload takes the sizes from the end of the line: that of the headers, if there are any, and then the total.
func (p *parser) beginPayload(hasHeaders bool) error {
	total := p.takeSize()
	p.headerLeft = 0
	if hasHeaders {
		p.headerLeft = p.takeSize()
	}
	if len(p.current.fields) == 0 || p.headerLeft < 0 || total < p.headerLeft {
		return fmt.Errorf("a %s has no subject, or no size", p.current.name)
	}
	p.bodyToKeep = min(total-p.headerLeft, p.bodySize(&p.current))
	p.left = total + len(lineEnd)
	return nil
}

// takeSize removes the last field, and returns it as a number. That is -1 if it is no size.
func (p *parser) takeSize() int {
	last := len(p.current.fields) - 1
	if last < 0 {
		return -1
	}
	size, err := strconv.Atoi(string(p.current.fields[last]))
	p.current.fields = p.current.fields[:last]
	if err != nil || size > maxPayloadSize {
		return -1
	}
	return size
}

func (p *parser) readPayload(data []byte) (used int) {
	used = min(p.left, len(data))
	p.left -= used
	op := &p.current

	header := data[:min(p.headerLeft, used)]
	p.headerLeft -= len(header)
	op.header = append(op.header, header[:min(len(header), keptHeaderSize-len(op.header))]...)

	body := data[len(header):used]
	body = body[:min(len(body), p.bodyToKeep)]
	p.bodyToKeep -= len(body)
	op.body = append(op.body, body...)

	if p.left == 0 {
		p.onWhole(op)
	}
	return used
}
