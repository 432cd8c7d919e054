package appcheck

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
)

const (
	// shortestEmbedded is the length from which a payload is too long to lie within another message by chance.
	shortestEmbedded = 8
	// deepestWrapping bounds how often a string within a body is read as JSON in its turn.
	deepestWrapping = 3
)

// payload is what the check has published as one message, in the forms by which a copy of it is recognised.
type payload struct {
	text, encoded []byte // without the space around it, and in base64
	// pattern is what a copy must have if it is JSON that was read and written again. It is zero if that shows nothing.
	pattern jsonValue
	// isExact allows a copy no further fields. It is set if the payload has no value that the other kind lacks.
	isExact bool
}

// newPayload takes a payload, and one of the other kind: a good one for the poison, or the reverse. That may be nil.
// What the two have in common is envelope, such as a count of retries, which a copy may have with other values.
func newPayload(body, contrast []byte) payload {
	p := payload{text: bytes.TrimSpace(body), encoded: base64.StdEncoding.AppendEncode(nil, body)}
	whole := readJSON(body)
	if whole.scalar != nil {
		return p
	}
	isScalar := func(part jsonValue) bool { return part.scalar != nil }
	if own := whole.without(readJSON(contrast)); own.has(isScalar) {
		p.pattern = own
	} else if whole.has(isScalar) {
		p.pattern = whole
		p.isExact = true
	}
	return p
}

// isIn reports whether a body has the whole payload: as it is, within a wrapper, in base64, or as JSON with
// further fields. An app's copy of a message does. A note about it does not.
func (p payload) isIn(body []byte) bool { return p.isWithin(body, deepestWrapping) }

func (p payload) isWithin(body []byte, wrappings int) bool {
	switch {
	case bytes.Equal(bytes.TrimSpace(body), p.text):
		return true
	case len(p.text) >= shortestEmbedded && (bytes.Contains(body, p.text) || bytes.Contains(body, p.encoded)):
		return true
	case wrappings == 0 || len(p.text) == 0:
		return false
	}
	hasPattern := p.pattern.fields != nil || p.pattern.items != nil
	return readJSON(body).has(func(part jsonValue) bool {
		var text string
		if bytes.HasPrefix(part.scalar, []byte(`"`)) && json.Unmarshal(part.scalar, &text) == nil {
			return text == string(p.encoded) || p.isWithin([]byte(text), wrappings-1)
		}
		return hasPattern && part.matches(p.pattern) && (!p.isExact || p.pattern.matches(part))
	})
}

// jsonValue is an object, an array or a scalar. Text that is no JSON gives the zero value, which in a pattern
// stands for any value.
type jsonValue struct {
	fields map[string]jsonValue
	items  []jsonValue
	scalar []byte
}

func readJSON(text []byte) (value jsonValue) {
	if json.Unmarshal(text, &value) != nil {
		return jsonValue{}
	}
	return value
}

// UnmarshalJSON spells each string and number in one way, so that equal scalars have equal bytes.
func (v *jsonValue) UnmarshalJSON(text []byte) (err error) {
	var asText string
	var asNumber float64
	switch {
	case text[0] == '{':
		return json.Unmarshal(text, &v.fields)
	case text[0] == '[':
		return json.Unmarshal(text, &v.items)
	case text[0] == '"' && json.Unmarshal(text, &asText) == nil:
		v.scalar, err = json.Marshal(asText)
	case text[0] != 'n' && json.Unmarshal(text, &asNumber) == nil:
		v.scalar, err = json.Marshal(asNumber)
	default:
		v.scalar = bytes.Clone(text)
	}
	return err
}

// has reports whether the value, or any value within it, meets a condition.
func (v jsonValue) has(condition func(jsonValue) bool) bool {
	for _, field := range v.fields {
		if field.has(condition) {
			return true
		}
	}
	return condition(v) || slices.ContainsFunc(v.items, func(item jsonValue) bool { return item.has(condition) })
}

// without returns the value as a pattern, less the scalars that the other has in the same place.
func (v jsonValue) without(other jsonValue) (pattern jsonValue) {
	if !bytes.Equal(v.scalar, other.scalar) {
		pattern.scalar = v.scalar
	}
	if v.fields != nil {
		pattern.fields = map[string]jsonValue{}
	}
	for name, field := range v.fields {
		pattern.fields[name] = field.without(other.fields[name])
	}
	for i, item := range v.items {
		var counterpart jsonValue
		if i < len(other.items) {
			counterpart = other.items[i]
		}
		pattern.items = append(pattern.items, item.without(counterpart))
	}
	return pattern
}

// matches reports whether the value has every field and item of a pattern, and every scalar that is left in it.
func (v jsonValue) matches(pattern jsonValue) bool {
	for name, wanted := range pattern.fields {
		if field, exists := v.fields[name]; !exists || !field.matches(wanted) {
			return false
		}
	}
	if pattern.items != nil && !slices.EqualFunc(v.items, pattern.items, jsonValue.matches) {
		return false
	}
	return pattern.scalar == nil || bytes.Equal(v.scalar, pattern.scalar)
}
