package adapter

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"slices"
	"strings"

	"ackscope/brokers"
)

// TLS builds a client's configuration. It trusts the authority or, if that is unset, the system's.
// It presents the certificate and its key if they are set.
func TLS(authority, certificate, key PEM) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if authority.IsSet() {
		data, err := authority.read()
		if err != nil {
			return nil, err
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(data) {
			return nil, brokers.Invalid("%s holds no certificate in PEM form", authority.Setting)
		}
	}
	if certificate.IsSet() != key.IsSet() {
		return nil, brokers.Invalid("a client certificate needs both %s and %s", certificate.Setting, key.Setting)
	}
	if certificate.IsSet() {
		pair, err := readKeyPair(certificate, key)
		if err != nil {
			return nil, err
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

func readKeyPair(certificate, key PEM) (tls.Certificate, error) {
	chain, err := certificate.read()
	if err != nil {
		return tls.Certificate{}, err
	}
	secret, err := key.readKey()
	if err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(chain, secret)
	if err != nil {
		return tls.Certificate{}, brokers.Invalid(
			"%s and %s are no certificate with its key: %w", certificate.Setting, key.Setting, err)
	}
	return pair, nil
}

// TLSAdvice has the fixes for a failed handshake, in one broker's own terms. Each continues a sentence of Explain.
type TLSAdvice struct {
	Authority   string // how to name a CA
	Certificate string // how to name a client certificate
	Plain       string // how to turn TLS off
}

// Explain adds the fix to an error of the handshake, and passes any other on.
// It goes by the error's text, since some clients keep nothing else.
func (a TLSAdvice) Explain(err error) error {
	if err == nil {
		return nil
	}
	says := func(phrases ...string) bool {
		return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(err.Error(), phrase) })
	}
	switch {
	case says("unknown authority"):
		return brokers.Denied("%w; name your CA %s", err, a.Authority)
	case errors.As(err, new(x509.HostnameError)):
		return brokers.Denied("%w; use a host name that the certificate has", err)
	case says("certificate required", "bad certificate", "unknown certificate"):
		return brokers.Denied("%w; the broker wants a client certificate that it trusts: name one %s", err, a.Certificate)
	case says("does not look like a TLS handshake", "secure connection not available", "HTTP response to HTTPS"):
		return brokers.Denied("%w; that port has no TLS: %s", err, a.Plain)
	}
	return err
}
