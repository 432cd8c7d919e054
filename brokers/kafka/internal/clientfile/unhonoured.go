package clientfile

import (
	"regexp"
	"slices"
	"strings"

	"ackscope/brokers"
)

// ofNoEffect matches the security settings that do not change how a client connects: a broker's own, the choice
// among Java's implementations of one standard, timers, and what only a check of a token needs.
var ofNoEffect = regexp.MustCompile(`^(` +
	`security\.inter\.broker\.protocol|ssl\.(client\.auth|principal\.mapping\.rules)|` +
	`sasl\.(enabled\.mechanisms|mechanism\.(inter\.broker|controller)\.protocol|server\..*)|` +
	`ssl\.(provider|(key|trust)manager\.algorithm|secure\.random\.implementation)|` +
	`sasl\.login\.(refresh|retry|connect|read)\..*|sasl\.(kerberos|jaas)\..*|` +
	`sasl\.oauthbearer\.(jwks|expected|clock|(scope|sub)\.claim)\..*)$`)

// refuseUnhonoured is for a file that has been read. Any security setting that is left would have had an effect.
func (f *file) refuseUnhonoured(c Connection) error {
	for _, s := range f.unused() {
		if s.value != "" && c.isChangedBy(s.key) && !ofNoEffect.MatchString(s.key) {
			return unhonoured(s.name())
		}
	}
	return nil
}

func (c Connection) isChangedBy(key string) bool {
	switch {
	case strings.HasPrefix(key, "sasl.oauthbearer."):
		return c.Login != nil && c.Login.Name() == mechanismOAuth
	case strings.HasPrefix(key, "sasl."):
		return c.Login != nil
	case strings.HasPrefix(key, "ssl."):
		return c.TLS != nil
	}
	return strings.HasPrefix(key, "security.")
}

func unhonoured(name string) error {
	return brokers.Invalid("%s would change how to connect, and ackscope cannot honour it; "+
		"if the cluster does not need it, leave it out of a copy of the file", name)
}

// protocolElsewhere matches a line such as those of YAML, JSON, a shell script, or another framework's prefix.
var protocolElsewhere = regexp.MustCompile(`(?i)protocol\W+(\w+:)?(` + strings.Join(securedProtocols, "|") + `)\b`)

// refuseProtocolElsewhere is for a file with no security.protocol. If it asks for TLS or a login in another form,
// plain text is not what its author meant.
func (f *file) refuseProtocolElsewhere() error {
	asksForSecurity := func(s *setting) bool { return protocolElsewhere.MatchString(s.written + "=" + s.value) }
	if i := slices.IndexFunc(f.settings, asksForSecurity); i >= 0 {
		return brokers.Invalid("%s asks for TLS or a login, in a form that ackscope does not read; write a properties "+
			"file with Kafka's own keys, such as security.protocol=SASL_SSL, or with Spring's spring.kafka.* keys",
			f.settings[i].name())
	}
	return nil
}
