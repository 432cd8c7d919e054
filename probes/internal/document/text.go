package document

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode turns a file's bytes into text, by its byte-order mark if it has one. No-break
// spaces and full-width letters, as pasted from a web page, become plain ones. Its errors are Mistakes.
func Decode(data []byte) (string, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(encoding.Nop.NewDecoder()), data)
	if err != nil {
		return "", Mistake{1, err}
	}
	text, number := lineEnds.Replace(norm.NFKC.String(string(data))), 0
	for line := range strings.Lines(text) {
		if number++; !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return "", Mistake{number, errors.New("this is not UTF-8 text, nor UTF-16 with a byte-order mark; save the file as UTF-8")}
		}
	}
	return text, nil
}

var boolean = regexp.MustCompile(`(?im)(=[ \t]*)(true|false)([ \t]*(?:[,}#]|$))`)

// lowerBooleans lets True and FALSE through, which TOML itself does not.
func lowerBooleans(text string) string { return boolean.ReplaceAllStringFunc(text, strings.ToLower) }

// slips are the usual reasons for a line not being TOML, the most certain first.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile(`[“”‘’„]`), `use straight quotes, as in "reject"`},
	{regexp.MustCompile(`[\x{200b}-\x{200f}\x{feff}]`), "the line has an invisible character; type it again"},
	{regexp.MustCompile("^\\s*```"), "remove the Markdown fence from around the file"},
	{regexp.MustCompile(`^\s*(//|;)`), "a comment starts with #"},
	{regexp.MustCompile(`^\s*[\w.-]+\s*:`), "write a setting as name = value"},
	{regexp.MustCompile(`^\s*[\w.-]+\s*[<>!]`), `write a comparison in quotes, as in attempts = "<= 6"`},
	{regexp.MustCompile(`=\s*\d+(,\d+)+\s*(#|$)`), "write a number without commas"},
	{regexp.MustCompile(`=\s*0\d+\s*(#|$)`), "write a number without leading zeros"},
	{regexp.MustCompile(`=\s*(#|$)`), "the value is missing"},
	{regexp.MustCompile(`=\s*[^\s"'\[{]`), `words, times and comparisons go in quotes, as in "reject", "50ms" and "<= 6"`},
}

func advice(line string) string {
	for _, slip := range slips {
		if slip.pattern.MatchString(line) {
			return "; " + slip.advice
		}
	}
	return ""
}
