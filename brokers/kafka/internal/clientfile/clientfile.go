// Package clientfile reads how to reach a Kafka cluster from a properties file: that of the Java client,
// of librdkafka and kcat, or of a Spring Boot app. It dials nothing.
package clientfile

import (
	"cmp"
	"crypto/tls"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// Connection is what a file says about connecting.
type Connection struct {
	Servers string         // empty if the file has none
	TLS     *tls.Config    // nil for plain text
	Login   sasl.Mechanism // nil for no login
	// Ignored lists the file's other settings.
	Ignored string
}

// Read refuses a file with a setting that would change how to connect, and that cannot be honoured.
// givenServers take the place of the file's, unless they are empty.
func Read(path, givenServers string) (Connection, error) {
	data, err := adapter.ReadFile(path)
	if err != nil {
		return Connection{}, err
	}
	f, err := parse(data, path)
	if err != nil {
		return Connection{}, err
	}
	return f.connection(givenServers)
}

func (f *file) connection(givenServers string) (Connection, error) {
	c := Connection{Servers: givenServers}
	serverKeys := []string{"bootstrap.servers", "metadata.broker.list"}
	if givenServers == "" {
		c.Servers = f.get(serverKeys...)
	}
	f.markUsed(serverKeys...)
	err := c.readSecurity(f)
	// A value that could not be worked out is the cause of whatever has followed from it.
	if err := cmp.Or(f.badValue, err); err != nil {
		return Connection{}, err
	}
	c.Ignored = f.ignored()
	return c, nil
}

var securedProtocols = []string{"SSL", "SASL_PLAINTEXT", "SASL_SSL"}

// readSecurity reads the TLS and SASL settings that the file's security.protocol calls for.
// As in Kafka's own clients, the others have no effect.
func (c *Connection) readSecurity(f *file) (err error) {
	protocol := strings.ToUpper(f.get("security.protocol"))
	switch {
	case protocol == "":
		return f.refuseProtocolElsewhere()
	case protocol == "PLAINTEXT":
		return nil
	case !slices.Contains(securedProtocols, protocol):
		return brokers.Invalid("%s must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL", f.nameOf("security.protocol"))
	}
	if strings.HasSuffix(protocol, "SSL") {
		if c.TLS, err = readTLS(f); err != nil {
			return err
		}
	}
	if strings.HasPrefix(protocol, "SASL") {
		if c.Login, err = readLogin(f); err != nil {
			return err
		}
	}
	return f.refuseUnhonoured(*c)
}
