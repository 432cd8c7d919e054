package clientfile

import (
	"regexp"
	"slices"
	"strings"
)

const jaasKey = "sasl.jaas.config"

var (
	// jaasOption matches NAME=VALUE, where the value is in double quotes, in single quotes, or bare.
	jaasOption = regexp.MustCompile(`([\w.]+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s;"']+)`)
	// jaasEscape matches a backslash and the character that it escapes.
	jaasEscape = regexp.MustCompile(`\\(.)`)
)

// jaasOptions gives the options of the login module in a value of sasl.jaas.config.
func jaasOptions(config string) (options []*setting) {
	for _, option := range jaasOption.FindAllStringSubmatch(config, -1) {
		name, value := option[1], option[2]
		if strings.HasPrefix(value, `"`) || strings.HasPrefix(value, "'") {
			unquoted := value[1 : len(value)-1]
			value = jaasEscape.ReplaceAllString(unquoted, "$1")
		}
		// Of two with one name the last counts, as in Java.
		options = slices.Insert(options, 0, &setting{key: name, written: name, value: value})
	}
	return options
}

// jaas gives those options as a file of their own.
func (f *file) jaas() *file { return &file{settings: jaasOptions(f.get(jaasKey))} }
