package document

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
)

func TestQuotedTextIsKeptAsWritten(t *testing.T) {
	for line, want := range map[string]string{
		`key = "1.0"`:                         "1.0",
		`key = 1.0`:                           "1",
		`key = "10⁶ ﬁles"`:                    "10⁶ ﬁles",
		`key = 'a = TRUE, b'`:                 "a = TRUE, b",
		`key = "\" = True # ²"`:               `" = True # ²`,
		"key = \"\"\"\na = True\n\"²\"\"\"\"": "a = True\n\"²\"",
		"# it's a comment\nkey = TRUE":        "true",
		"key\u00a0＝\u00a0５":                   "5",
	} {
		root, err := Parse(line)
		if err != nil {
			t.Errorf("%s: %v", line, err)
		} else if got := root.Items[0].Written; got != want {
			t.Errorf("%s: got %q, want %q", line, got, want)
		}
	}
}

// Whatever string the TOML library writes, Parse gives back.
func FuzzStringsSurvive(f *testing.F) {
	for _, seed := range []string{"1.0", "10⁶", `a = TRUE # "b"`, "it's\n'''\"\"\"", `\`} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, text string, multiline bool) {
		file, err := toml.Marshal(struct{ First, Second string }{text, text})
		if multiline {
			file, err = toml.Marshal(struct {
				First, Second string `toml:",multiline"`
			}{text, text})
		}
		var read struct{ First, Second string }
		if err != nil || toml.Unmarshal(file, &read) != nil {
			t.Skip("the library cannot carry this text")
		}
		root, err := Parse(string(file))
		if err != nil {
			t.Fatalf("%s: %v", file, err)
		}
		for _, value := range root.Items {
			if value.Written != strings.TrimSpace(read.First) {
				t.Errorf("%s gives %q", file, value.Written)
			}
		}
	})
}
