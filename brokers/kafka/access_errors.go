package kafka

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// explainDial adds the fix to the error of a first request, where the broker was reached and did not let us in.
func (a access) explainDial(err error) error {
	inFile := a.inFile()
	hungUp := errors.As(err, new(*kgo.ErrFirstReadEOF)) || errors.Is(err, io.EOF)
	mayBeOtherProtocol := hungUp || strings.Contains(err.Error(), "tls alert")
	switch {
	case errors.Is(err, brokers.ErrDenied), errors.Is(err, brokers.ErrInvalid):
		return err // of getting a token or AWS credentials
	case errors.Is(err, kerr.SaslAuthenticationFailed),
		a.login != nil && strings.Contains(err.Error(), "OAUTHBEARER authentication"):
		return brokers.Denied("it refused the login; check %s %s", a.partsOfLogin(), inFile)
	case a.login != nil && strings.Contains(err.Error(), "cannot determine the region"):
		return brokers.Denied("%w; set AWS_REGION", err)
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return brokers.Denied("%w; check security.protocol and sasl.mechanism %s", err, inFile)
	case mayBeOtherProtocol && a.file == "":
		return brokers.Denied("%w; check the port, and if it needs TLS or a login, give them with --kafka-config", err)
	case mayBeOtherProtocol:
		return brokers.Denied("%w; ackscope spoke %s, so check the port, and security.protocol %s", err, a, inFile)
	case strings.Contains(err.Error(), "response size"):
		return fmt.Errorf("what answers there does not speak Kafka's protocol; check the port (%w)", err)
	}
	return a.tlsAdvice().Explain(err)
}

func (a access) inFile() string { return "in " + cmp.Or(a.file, "a file for --"+configFlag) }

// tlsAdvice names the settings that mend a failed handshake.
func (a access) tlsAdvice() adapter.TLSAdvice {
	return adapter.TLSAdvice{
		Authority:   "as ssl.ca.location " + a.inFile(),
		Certificate: "as ssl.certificate.location and ssl.key.location " + a.inFile(),
		Plain:       "change security.protocol " + a.inFile(),
	}
}

// partsOfLogin names what decides whether a broker takes the login.
func (a access) partsOfLogin() string {
	switch a.login.Name() {
	case "OAUTHBEARER":
		return "that the cluster trusts the token server, and the scope and the extensions"
	case "AWS_MSK_IAM":
		return "that your AWS identity has kafka-cluster:Connect, and any awsProfileName"
	}
	return "the user, the password and sasl.mechanism"
}
