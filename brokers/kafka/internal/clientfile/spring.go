package clientfile

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"ackscope/brokers"
)

// springKey matches a key under Spring Boot's prefix. It gives the role, if the key is for one, and the rest.
var springKey = regexp.MustCompile(`^spring\.kafka\.(?:(consumer|producer|admin|streams)\.)?(.+)$`)

// nextDocument matches the line between two profiles of one file.
var nextDocument = regexp.MustCompile(`(?m)^[#!]---\s*$`)

// springNames gives Kafka's key for each of Spring's own, written with no dashes and in lower case.
var springNames = map[string]string{
	"bootstrapservers":             "bootstrap.servers",
	"ssl.keypassword":              "ssl.key.password",
	"ssl.keystorecertificatechain": "ssl.keystore.certificate.chain",
	"ssl.keystorekey":              "ssl.keystore.key",
	"ssl.keystorelocation":         "ssl.keystore.location",
	"ssl.keystorepassword":         "ssl.keystore.password",
	"ssl.keystoretype":             "ssl.keystore.type",
	"ssl.truststorecertificates":   "ssl.truststore.certificates",
	"ssl.truststorelocation":       "ssl.truststore.location",
	"ssl.truststorepassword":       "ssl.truststore.password",
	"ssl.truststoretype":           "ssl.truststore.type",
	"jaas.options.username":        springUserKey,
	"jaas.options.password":        springPasswordKey,
}

// The keys that stand for the login under spring.kafka.jaas.
const (
	springUserKey     = "sasl.jaas.username"
	springPasswordKey = "sasl.jaas.password"
)

// The ranks of settings with one key. The lowest counts.
const (
	rankOfBareKey = iota
	rankOfConsumerProperty
	rankOfConsumer
	rankOfCommonProperty
	rankOfCommon
	rankOfOtherRole
)

// translateSpring gives Spring's settings Kafka's own keys, and their final values. path is that of the file.
func (f *file) translateSpring(path string) error {
	asWritten := map[string]string{}
	for _, s := range f.settings {
		if strings.HasPrefix(s.written, "spring.config.activate.") && nextDocument.MatchString(f.text) {
			return brokers.Invalid("it has several profiles; copy the settings of one into a file of their own")
		}
		asWritten[s.written] = s.value
	}
	ranks := map[*setting]int{}
	for _, s := range f.settings {
		if parts := springKey.FindStringSubmatch(s.written); parts != nil {
			s.key, ranks[s] = translateKey(parts[1], parts[2])
			s.fillPlaceholders(asWritten)
			s.resolveResource(filepath.Dir(path))
		}
	}
	slices.SortStableFunc(f.settings, func(a, b *setting) int { return cmp.Compare(ranks[a], ranks[b]) })

	for _, s := range f.settings {
		counts := f.find(s.key)
		if ranks[s] == rankOfOtherRole && ranks[counts] != rankOfBareKey && s.value != counts.value {
			counts.fault = brokers.Invalid("%s and %s differ, and all of ackscope's clients connect alike; "+
				"keep one of them in a copy of the file", counts.name(), s.name())
		}
	}
	return nil
}

// translateKey takes what follows the role, as in "properties.sasl.mechanism" or "ssl.trust-store-type".
func translateKey(role, rest string) (key string, rank int) {
	property, isProperty := strings.CutPrefix(rest, "properties")
	if isProperty {
		key = strings.Trim(property, ".[]")
	} else {
		// Spring takes trust-store-type, trustStoreType and trust_store_type alike.
		key = strings.ToLower(strings.NewReplacer("-", "", "_", "").Replace(rest))
		key = cmp.Or(springNames[key], key)
	}
	switch {
	case role == "consumer" && isProperty:
		return key, rankOfConsumerProperty
	case role == "consumer":
		return key, rankOfConsumer
	case role != "":
		return key, rankOfOtherRole
	case isProperty:
		return key, rankOfCommonProperty
	}
	return key, rankOfCommon
}

// placeholder matches ${NAME} and ${NAME:DEFAULT}, where the default may have placeholders of its own.
var placeholder = regexp.MustCompile(`\$\{([\w.-]+)(:(?:[^{}]|\{[^{}]*\})*)?\}`)

// mostPlaceholders ends the filling of a value that refers to itself.
const mostPlaceholders = 100

// fillPlaceholders does as Spring does: the environment comes first, then the file's own keys, then the default.
func (s *setting) fillPlaceholders(asWritten map[string]string) {
	var done strings.Builder
	rest := s.value
	for range mostPlaceholders {
		at := placeholder.FindStringSubmatchIndex(rest)
		if at == nil {
			s.value = done.String() + rest
			return
		}
		done.WriteString(rest[:at[0]])
		name, after := rest[at[2]:at[3]], rest[at[1]:]
		variable := strings.ToUpper(strings.NewReplacer(".", "_", "-", "_").Replace(name))
		fromFile, isInFile := asWritten[name]
		switch fromEnvironment := cmp.Or(os.Getenv(name), os.Getenv(variable)); {
		case fromEnvironment != "":
			done.WriteString(fromEnvironment)
			rest = after
		case isInFile:
			rest = fromFile + after
		case at[4] >= 0:
			rest = rest[at[4]+len(":"):at[5]] + after
		default:
			s.fault = brokers.Invalid("%s needs the variable %s, which is not set; export it", s.name(), variable)
			return
		}
	}
	s.fault = brokers.Invalid("the placeholders of %s refer to each other; write the value itself", s.name())
}

// resolveResource turns Spring's name of a store into a path. The class path begins where application.properties is.
func (s *setting) resolveResource(folder string) {
	if !strings.HasSuffix(s.key, "store.location") {
		return
	}
	if name, isOnClassPath := strings.CutPrefix(s.value, "classpath:"); isOnClassPath {
		s.value = filepath.Join(folder, name)
	} else if path, isFile := strings.CutPrefix(s.value, "file:"); isFile {
		s.value = filepath.Clean(path)
	}
}
