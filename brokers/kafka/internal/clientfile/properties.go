package clientfile

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ackscope/brokers"
	"ackscope/internal/debuglog"
)

// file is a parsed properties file. It remembers which settings have been asked for,
// so that the user can be told about the others.
type file struct {
	text string
	// settings are in the file's order. Of several with one key, the one that counts comes first.
	settings []*setting
	// badValue is the fault of the first setting that was asked for and has one.
	badValue error
}

// setting is one entry of a file.
type setting struct {
	// key is Kafka's own name for it, and written is the file's. They differ under Spring's prefix.
	key, written string
	value        string
	// fault says why the value cannot be used. That matters only if it is asked for.
	fault  error
	isUsed bool
}

var (
	// kcatKey matches a line with a key that only librdkafka, and so kcat, has.
	kcatKey = regexp.MustCompile(`(?m)^\s*(sasl\.(username|password|mechanisms|oauthbearer\.(method|client\.secret))|` +
		`ssl\.(ca|certificate|key)\.location)\s*=`)
	// javaKey matches a line with a key that librdkafka lacks.
	javaKey = regexp.MustCompile(`(?m)^\s*(sasl\.jaas\.|ssl\.truststore\.|ssl\.keystore\.(key|cert|type)|spring\.)`)
	// settingName matches what looks like the name of a client's setting.
	settingName = regexp.MustCompile(`^(acks|debug|retries|[a-z]+(\.[a-z0-9]+){1,6}|` +
		`(spring|security|sasl|ssl)(\.[a-z][a-z0-9-]*([A-Z][a-z]+)*)+(\[[a-z0-9.]+\])?)$`)
	// secretKey matches the keys whose values are passwords, client secrets or private keys.
	secretKey = regexp.MustCompile(`password|secret|jaas\.config$|\.key(\.pem)?$`)

	// errNotProperties takes the place of the parser's own error, which can repeat a password.
	errNotProperties = brokers.Invalid(
		`it is no properties file: each line must be KEY=VALUE, and in Java's form a \ is written \\`)
)

// parse reads any of the forms, and hides the file's secrets from the debug log.
func parse(data []byte, path string) (*file, error) {
	// Windows editors add a byte order mark, and PowerShell writes UTF-16.
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, errNotProperties
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if kcatKey.MatchString(text) {
		text = escapeKcatLines(text)
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(text))
	if err != nil {
		return nil, errNotProperties
	}
	f := &file{text: text}
	for _, key := range parsed.Keys() {
		value, _ := parsed.Get(key)
		f.settings = append(f.settings, &setting{key: key, written: key, value: strings.TrimSpace(value)})
	}
	f.faultProviderValues()
	err = f.translateSpring(path)
	f.hideSecrets()
	return f, err
}

// escapeKcatLines doubles backslashes, which to kcat are ordinary characters. The parser follows Java, where one
// begins an escape or joins two lines. In a file that has keys of both, it does that only for kcat's own.
func escapeKcatLines(text string) string {
	var escaped strings.Builder
	isMixed := javaKey.MatchString(text)
	for line := range strings.Lines(text) {
		if !isMixed || kcatKey.MatchString(line) {
			line = strings.ReplaceAll(line, `\`, `\\`)
		}
		escaped.WriteString(line)
	}
	return escaped.String()
}

// providerReference matches what one of Java's config.providers would replace, as in ${file:/secrets:password}.
var providerReference = regexp.MustCompile(`\$\{\w+:[^}]*\}`)

func (f *file) faultProviderValues() {
	if f.find("config.providers") == nil {
		return
	}
	for _, s := range f.settings {
		if providerReference.MatchString(s.value) {
			s.fault = brokers.Invalid("%s takes its value from config.providers, which are Java classes; "+
				"write the value itself", s.name())
		}
	}
}

// hideSecrets also hides those of settings that ackscope does not use.
func (f *file) hideSecrets() {
	for _, s := range f.settings {
		if secretKey.MatchString(s.key) {
			debuglog.Hide(s.value)
		}
		if s.key == jaasKey {
			for _, option := range jaasOptions(s.value) {
				if secretKey.MatchString(strings.ToLower(option.key)) {
					debuglog.Hide(option.value)
				}
			}
		}
	}
}

// name is what the user calls the setting. A line that does not look like one may be a stray password.
func (s *setting) name() string {
	if !settingName.MatchString(s.written) {
		return "one of its lines"
	}
	return s.written
}

// find takes keys that mean the same, and gives the setting of the first that the file has, or nil.
func (f *file) find(keys ...string) *setting {
	for _, key := range keys {
		for _, s := range f.settings {
			if s.key == key {
				return s
			}
		}
	}
	return nil
}

func (f *file) markUsed(keys ...string) {
	for _, s := range f.settings {
		s.isUsed = s.isUsed || slices.Contains(keys, s.key)
	}
}

// lookup gives the value of what find finds, and marks all of the keys as used.
func (f *file) lookup(keys ...string) (value string, found bool) {
	f.markUsed(keys...)
	s := f.find(keys...)
	if s == nil {
		return "", false
	}
	f.badValue = cmp.Or(f.badValue, s.fault)
	return s.value, true
}

// get is lookup for a setting where an empty value means the same as none.
func (f *file) get(keys ...string) string {
	value, _ := f.lookup(keys...)
	return value
}

// nameOf gives the file's name for what find finds, or else the first key.
func (f *file) nameOf(keys ...string) string {
	if s := f.find(keys...); s != nil {
		return s.name()
	}
	return keys[0]
}

func (f *file) unused() []*setting {
	return slices.DeleteFunc(slices.Clone(f.settings), func(s *setting) bool { return s.isUsed })
}

// ignored lists the settings that nothing has asked for. It only counts the lines that do not look like one.
func (f *file) ignored() string {
	var names []string
	otherLines := 0
	for _, s := range f.unused() {
		if settingName.MatchString(s.written) && s.value != "" {
			names = append(names, s.written)
		} else {
			otherLines++
		}
	}
	if otherLines > 0 {
		names = append(names, fmt.Sprintf("%d of its lines", otherLines))
	}
	return strings.Join(names, ", ")
}
