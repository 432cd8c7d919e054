package clientfile

import (
	"cmp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"ackscope/brokers"
)

const (
	mechanismOAuth = "OAUTHBEARER"
	mechanismIAM   = "AWS_MSK_IAM"
)

// readLogin builds the SASL mechanism that the file names.
func readLogin(f *file) (sasl.Mechanism, error) {
	keys := []string{"sasl.mechanism", "sasl.mechanisms"}
	mechanism := strings.ToUpper(f.get(keys...))
	switch mechanism {
	case "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512":
		return readPassword(f, mechanism)
	case mechanismOAuth:
		f.markUsed("sasl.username", "sasl.password") // which librdkafka passes over too
		return readOAuth(f)
	case mechanismIAM:
		return readIAM(f)
	}
	return nil, brokers.Invalid("%s must be PLAIN, SCRAM-SHA-256, SCRAM-SHA-512, %s or %s; ackscope has no Kerberos",
		f.nameOf(keys...), mechanismOAuth, mechanismIAM)
}

// readPassword prefers kcat's sasl.username and sasl.password to Java's sasl.jaas.config.
func readPassword(f *file, mechanism string) (sasl.Mechanism, error) {
	jaas := f.jaas()
	user := cmp.Or(f.get("sasl.username"), jaas.get("username"), f.get(springUserKey))
	password := cmp.Or(f.get("sasl.password"), jaas.get("password"), f.get(springPasswordKey))
	if user == "" || password == "" {
		return nil, brokers.Invalid(
			`the login needs sasl.username and sasl.password, or sasl.jaas.config with username="..." password="..."`)
	}
	if mechanism == "PLAIN" {
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	}
	login := scram.Auth{User: user, Pass: password, IsToken: strings.EqualFold(jaas.get("tokenauth"), "true")}
	if mechanism == "SCRAM-SHA-256" {
		return login.AsSha256Mechanism(), nil
	}
	return login.AsSha512Mechanism(), nil
}

// requireClass refuses a key that names a Java class, unless the class is one whose work ackscope does itself.
func (f *file) requireClass(key string, known ...string) error {
	class := f.get(key)
	for _, name := range known {
		if strings.HasSuffix(class, "."+name) {
			return nil
		}
	}
	if class == "" {
		return nil
	}
	return brokers.Invalid("%s names Java code, which ackscope cannot run; it does the work of %s only",
		f.nameOf(key), known[0])
}
