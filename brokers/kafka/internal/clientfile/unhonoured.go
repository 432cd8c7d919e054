package clientfile

import (
	"regexp"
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

// kafkasOwn matches the families of Kafka's own security settings.
var kafkasOwn = regexp.MustCompile(`^(security\.providers|sasl\.|` +
	`ssl\.(ca|certificate|cipher|crl|curves|engine|key|keystore|sigalgs|truststore)\.)`)

// refuseUnhonoured is for a file that has been read. Any security setting that is left would have had an effect.
func (f *file) refuseUnhonoured(c Connection) error {
	protocol := f.find("security.protocol")
	isOfSpring := protocol.written != protocol.key
	for _, s := range f.unused() {
		// A Spring app has settings of its own, such as security.jwt.secret.
		isOfTheApp := isOfSpring && s.written == s.key && !kafkasOwn.MatchString(s.key)
		if !isOfTheApp && s.value != "" && c.isChangedBy(s.key) && !ofNoEffect.MatchString(s.key) {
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
// Its value is a protocol with TLS or a login, or else a variable that may be one.
var protocolElsewhere = regexp.MustCompile(`(?im)^[ \t]*(([^#!\s].*)?security[._-]?)?protocol\W+` +
	`((\w+:)?(` + strings.Join(securedProtocols, "|") + `)\b|\$\{[\w.]+\})`)

// refuseProtocolElsewhere is for a file with no security.protocol. If it asks for TLS or a login in another form,
// plain text is not what its author meant. It goes by the text, since YAML repeats keys that the parser would merge.
func (f *file) refuseProtocolElsewhere() error {
	at := protocolElsewhere.FindStringIndex(f.text)
	if at == nil {
		return nil
	}
	line := 1 + strings.Count(f.text[:at[0]], "\n")
	return brokers.Invalid("line %d asks for TLS or a login, in a form that ackscope does not read; write a properties "+
		"file with Kafka's own keys, such as security.protocol=SASL_SSL, or with Spring's spring.kafka.* keys", line)
}
