package appcheck

import (
	"encoding/base64"
	"encoding/json"
	"testing"
)

func TestACopyHasTheWholePayloadAndANoteHasNot(t *testing.T) {
	const poison = `{"queue": "orders", "retries": 0, "args": [{"id": 1, "amount": "a lot"}, {}]}` + "\n"
	const good = `{"queue": "orders", "retries": 0, "args": [{"id": 2, "amount": 25}, {}]}`
	quoted, _ := json.Marshal(poison)
	p := newPayload([]byte(poison), []byte(good))
	for body, want := range map[string]bool{
		poison:                                true,
		"ValueError in " + poison:             true,
		`{"original":` + string(quoted) + `}`: true,
		`{"data": "` + base64.StdEncoding.EncodeToString([]byte(poison)) + `"}`:                          true,
		`{"args":[{"amount":"a\u0020lot","id":1.0},{"eta":5}],"queue":"orders.DQ","retries":3,"x":null}`: true,
		`{"failed": {"queue": "orders", "retries": 0, "args": [{"id": 1, "amount": "a lot"}, {}]}}`:      true,

		good: false,
		"":   false,
		`{"id": 1, "amount": "a lot", "error": "no number"}`:                            false,
		`{"args": [{"id": 1, "amount": "a lot"}, {}]}`:                                  false,
		`{"queue": "orders", "retries": 0, "args": [{"id": 1, "amount": "other"}, {}]}`: false,
	} {
		if got := p.isIn([]byte(body)); got != want {
			t.Errorf("in %s: %v, want %v", body, got, want)
		}
	}
}

func TestAPayloadThatSaysLittleIsRecognisedOnlyByItself(t *testing.T) {
	const good = `{"id": 1, "amount": 25}`
	for _, poison := range []string{"", "{}", "[]", "null", "1", "x", `{"id": 1}`} {
		p := newPayload([]byte(poison), []byte(good))
		if !p.isIn([]byte(poison)) {
			t.Errorf("%q is not in itself", poison)
		}
		if note := `{"id": 1, "count": 1, "error": "x failed", "details": {}, "more": [], "user": null, "text": ""}`; p.isIn(
			[]byte(note),
		) {
			t.Errorf("%q is in %s", poison, note)
		}
	}
}

func FuzzAPayloadIsInItselfAndInAWrapper(f *testing.F) {
	f.Add([]byte(`[[{"id": 1e400}], {}, "\ud800"]`), []byte(`[[{"id": 2}]]`), []byte(`{"a": "[1]"}`))
	f.Fuzz(func(t *testing.T, body, contrast, other []byte) {
		p := newPayload(body, contrast)
		p.isIn(other)
		inBase64, _ := json.Marshal(map[string][]byte{"original": body})
		if !p.isIn(body) || (len(p.text) >= shortestEmbedded && !p.isIn(inBase64)) {
			t.Errorf("%q is not recognised", body)
		}
	})
}
