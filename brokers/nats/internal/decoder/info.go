package decoder

import (
	"bytes"
	"encoding/json"
	"slices"
)

// hiddenFields are those of an INFO that would lead a client past the proxy, or make it speak TLS to it.
var hiddenFields = []string{"connect_urls", "ws_connect_urls", "tls_required", "tls_available", "tls_verify"}

// rewriteInfo takes the hidden fields out of an INFO line. A server may send one at any time.
func rewriteInfo(line []byte) []byte {
	const name = "INFO "
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(bytes.TrimPrefix(line, []byte(name)), &fields); err != nil {
		return line
	}
	before := len(fields)
	for _, hidden := range hiddenFields {
		delete(fields, hidden)
	}
	rewritten, err := json.Marshal(fields)
	if err != nil || len(fields) == before {
		return line
	}
	return slices.Concat([]byte(name), rewritten, []byte(lineEnd))
}
