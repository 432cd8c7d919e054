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

// carries reports whether a body has the whole of a payload: as it is, within a wrapper, in base64, or as JSON that
// was read and written again, perhaps with further fields. An app's copy of a message does. A note about it does not.
func carries(body, payload []byte) bool { return carriesWithin(body, payload, deepestWrapping) }

func carriesWithin(body, payload []byte, wrappings int) bool {
	trimmed := bytes.TrimSpace(payload)
	switch {
	case bytes.Equal(bytes.TrimSpace(body), trimmed):
		return true
	case len(trimmed) < shortestEmbedded:
	case bytes.Contains(body, trimmed), bytes.Contains(body, base64.StdEncoding.AppendEncode(nil, payload)):
		return true
	}
	if wrappings == 0 || !json.Valid(body) {
		return false
	}
	wanted := readJSON(payload)
	return readJSON(body).has(func(part jsonValue) bool {
		var text string
		if bytes.HasPrefix(part.scalar, []byte(`"`)) && json.Unmarshal(part.scalar, &text) == nil {
			return len(trimmed) > 0 && carriesWithin([]byte(text), payload, wrappings-1)
		}
		return wanted.scalar == nil && wanted.hasScalar() && part.covers(wanted)
	})
}

// jsonValue is an object, an array or a scalar. Text that is no JSON gives the zero value.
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

func (v jsonValue) hasScalar() bool {
	return v.has(func(part jsonValue) bool { return part.scalar != nil })
}

// covers reports whether the value is the other one, but for further fields in its objects.
func (v jsonValue) covers(other jsonValue) bool {
	for name, wanted := range other.fields {
		if field, exists := v.fields[name]; !exists || !field.covers(wanted) {
			return false
		}
	}
	return bytes.Equal(v.scalar, other.scalar) && slices.EqualFunc(v.items, other.items, jsonValue.covers)
}
