package clientfile

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"slices"
	"strings"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// readTLS builds a TLS configuration from the ssl.* settings of either kcat or the Java client.
func readTLS(f *file) (*tls.Config, error) {
	authority, err := readAuthority(f)
	if err != nil {
		return nil, err
	}
	certificate, key, err := readIdentity(f)
	if err != nil {
		return nil, err
	}
	config, err := adapter.TLS(authority, certificate, key)
	if err != nil {
		return nil, err
	}
	readChecks(f, config)
	return config, readVersions(f, config)
}

// findPEM finds certificates or a key under kcat's settings: a path in PREFIX.location, or the text in PREFIX.pem.
// Java has the text in the further key.
func findPEM(f *file, prefix string, javaTextKey ...string) adapter.PEM {
	textKeys := append([]string{prefix + ".pem"}, javaTextKey...)
	found := adapter.PEM{
		Setting: f.nameOf(prefix + ".location"),
		Path:    f.get(prefix + ".location"),
		Text:    f.get(textKeys...),
	}
	if found.Text != "" {
		found.Setting = f.nameOf(textKeys...)
	}
	return found
}

// findAuthority is findPEM for a CA. librdkafka's path "probe" stands for the system's own.
func findAuthority(f *file, prefix string, javaTextKey ...string) adapter.PEM {
	authority := findPEM(f, prefix, javaTextKey...)
	if authority.Path == "probe" {
		authority.Path = ""
	}
	return authority
}

func readAuthority(f *file) (adapter.PEM, error) {
	authority := findAuthority(f, "ssl.ca", "ssl.truststore.certificates")
	trusted := findStore(f, "ssl.truststore")
	if authority.IsSet() || trusted.path == "" {
		return authority, nil
	}
	return trusted.certificates()
}

// readIdentity gives the client's certificate and its key. Both are unset if it has none.
func readIdentity(f *file) (certificate, key adapter.PEM, err error) {
	certificate = findPEM(f, "ssl.certificate", "ssl.keystore.certificate.chain")
	key = findPEM(f, "ssl.key", "ssl.keystore.key")
	password := adapter.Password{Setting: f.nameOf("ssl.key.password"), Text: f.get("ssl.key.password")}
	own := findStore(f, "ssl.keystore")
	if own.path != "" && (!certificate.IsSet() || !key.IsSet()) {
		stored, err := own.identity(password)
		if err != nil {
			return certificate, key, err
		}
		if !certificate.IsSet() {
			certificate = stored
		}
		if !key.IsSet() {
			key = stored
		}
	}
	key.Password = password
	return certificate, key, nil
}

// readChecks turns off those checks of the broker's certificate that the file turns off.
func readChecks(f *file, config *tls.Config) {
	// The Java client turns the check of the host name off with an empty value, and kcat with "none".
	algorithm, hasAlgorithm := f.lookup("ssl.endpoint.identification.algorithm")
	skipsHostName := hasAlgorithm && (algorithm == "" || algorithm == "none")
	skipsAll := f.get("enable.ssl.certificate.verification") == "false"
	switch {
	case skipsAll:
		config.InsecureSkipVerify = true
	case skipsHostName:
		config.InsecureSkipVerify = true
		config.VerifyConnection = verifyChainOnly(config.RootCAs)
	}
}

// readVersions keeps to the versions of TLS that the file allows. Java's ssl.protocol is the highest of them.
func readVersions(f *file, config *tls.Config) error {
	const enabledKey, highestKey = "ssl.enabled.protocols", "ssl.protocol"
	isSeparator := func(r rune) bool { return r == ',' || r == ' ' }
	enabled := strings.FieldsFunc(cmp.Or(f.get(enabledKey), "TLSv1.2,TLSv1.3"), isSeparator)
	highest := f.get(highestKey)
	isTooOld := highest == "TLSv1" || highest == "TLSv1.1"
	allows12 := slices.Contains(enabled, "TLSv1.2") && !isTooOld
	allows13 := slices.Contains(enabled, "TLSv1.3") && !isTooOld && highest != "TLSv1.2"
	switch {
	case !allows12 && !allows13:
		return brokers.Invalid("%s and %s allow neither TLSv1.2 nor TLSv1.3, and ackscope has no other; leave both out",
			f.nameOf(enabledKey), f.nameOf(highestKey))
	case !allows12:
		config.MinVersion = tls.VersionTLS13
	case !allows13:
		config.MaxVersion = tls.VersionTLS12
	}
	return nil
}

// verifyChainOnly checks the broker's certificate chain, and not its host name. crypto/tls can only turn off both.
func verifyChainOnly(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, intermediate := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(intermediate)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}
