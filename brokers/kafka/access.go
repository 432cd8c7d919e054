package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// access is how to reach a cluster and be let in.
type access struct {
	seeds   []string
	tls     *tls.Config    // nil for plain text
	login   sasl.Mechanism // nil for none
	ignored string         // the settings of the file that are not about connecting
}

// Resolve checks an address and its properties file, and takes the address from the file if there is none. It dials nothing.
func Resolve(at brokers.Endpoint) (_ brokers.Endpoint, notes []string, _ error) {
	a, err := accessTo(at)
	if at.Address = strings.Join(a.seeds, ","); a.ignored != "" {
		notes = []string{fmt.Sprintf("only settings for connecting are taken from %s, so these are left out: %s", at.Profile, a.ignored)}
	}
	return at, notes, err
}

func accessTo(at brokers.Endpoint) (a access, err error) {
	if at.Profile != "" {
		file, err := readClientFile(at.Profile)
		if err == nil {
			at.Address = cmp.Or(at.Address, file.get("bootstrap.servers", "metadata.broker.list"))
			err = a.read(file)
		}
		if err == nil && at.Address == "" {
			err = brokers.Invalid("it has no bootstrap.servers; add them, or name the broker with --kafka")
		}
		if err != nil {
			return access{}, fmt.Errorf("--kafka-config %s: %w", at.Profile, err)
		}
	}
	a.seeds, err = parseSeeds(at.Address)
	return a, err
}

func parseSeeds(address string) (seeds []string, _ error) {
	for seed := range strings.SplitSeq(strings.TrimRight(address, ", "), ",") {
		// Clients pass over a listener's name, as in SASL_SSL://host:9093.
		if _, rest, found := strings.Cut(seed, "://"); found {
			seed = rest
		}
		seed = strings.TrimSpace(seed)
		host, port, err := net.SplitHostPort(seed)
		if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || host == "" || strings.ContainsAny(host, "@/") {
			return nil, brokers.Invalid("not a Kafka address; write it as HOST:PORT, and give a login with --kafka-config")
		}
		seeds = append(seeds, seed)
	}
	return seeds, nil
}

func (a *access) read(file *clientFile) (err error) {
	file.get("bootstrap.servers", "metadata.broker.list")
	protocol := strings.ToUpper(cmp.Or(file.get("security.protocol"), "PLAINTEXT"))
	if !slices.Contains([]string{"PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}, protocol) {
		return brokers.Invalid("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL")
	}
	if strings.HasSuffix(protocol, "SSL") {
		a.tls, err = readTLS(file)
	}
	if strings.HasPrefix(protocol, "SASL") && err == nil {
		a.login, err = readLogin(file)
	}
	a.ignored = file.ignored()
	return err
}

func readLogin(file *clientFile) (sasl.Mechanism, error) {
	user, password := jaasLogin(file.get("sasl.jaas.config"))
	user, password = cmp.Or(file.get("sasl.username"), user), cmp.Or(file.get("sasl.password"), password)
	mechanism, known := map[string]sasl.Mechanism{
		"PLAIN":         plain.Auth{User: user, Pass: password}.AsMechanism(),
		"SCRAM-SHA-256": scram.Auth{User: user, Pass: password}.AsSha256Mechanism(),
		"SCRAM-SHA-512": scram.Auth{User: user, Pass: password}.AsSha512Mechanism(),
	}[strings.ToUpper(file.get("sasl.mechanism", "sasl.mechanisms"))]
	switch {
	case !known:
		return nil, brokers.Invalid("sasl.mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512; ackscope has no Kerberos or OAuth")
	case user == "" || password == "":
		return nil, brokers.Invalid(`the login needs sasl.username and sasl.password, or sasl.jaas.config with username="..." password="..."`)
	}
	return mechanism, nil
}

func readTLS(file *clientFile) (*tls.Config, error) {
	trustStore, trustErr := javaStore(file, "ssl.truststore",
		"`keytool -list -rfc -keystore STORE > ca.pem`, and set ssl.ca.location=ca.pem")
	keyStore, keyErr := javaStore(file, "ssl.keystore",
		"`keytool -importkeystore -srckeystore STORE -destkeystore c.p12 -deststoretype PKCS12` and `openssl pkcs12 -in c.p12 -nodes -out client.pem`, "+
			"and set ssl.keystore.type=PEM and ssl.keystore.location=client.pem")
	if err := cmp.Or(trustErr, keyErr); err != nil {
		return nil, err
	}
	pem := func(kcat, inline, store string) adapter.PEM {
		return adapter.PEM{Setting: kcat + ".location", Path: cmp.Or(file.get(kcat+".location"), store), Text: file.get(kcat+".pem", inline)}
	}
	config, err := adapter.TLS(pem("ssl.ca", "ssl.truststore.certificates", trustStore),
		pem("ssl.certificate", "ssl.keystore.certificate.chain", keyStore), pem("ssl.key", "ssl.keystore.key", keyStore))
	if err != nil {
		return nil, err
	}
	algorithm, set := file.lookup("ssl.endpoint.identification.algorithm")
	switch {
	case file.get("enable.ssl.certificate.verification") == "false":
		config.InsecureSkipVerify = true
	case set && (algorithm == "" || algorithm == "none"):
		config.InsecureSkipVerify, config.VerifyConnection = true, verifyChainOnly(config.RootCAs)
	}
	return config, nil
}

// javaStore gives the path of a store, which must be in PEM form.
func javaStore(file *clientFile, store, conversion string) (string, error) {
	path, form := file.get(store+".location"), file.get(store+".type")
	if path != "" && !strings.EqualFold(form, "PEM") && !strings.HasSuffix(path, ".pem") {
		return "", brokers.Invalid("%s.location is a JKS or PKCS12 store, and ackscope reads only PEM; convert it with %s in its place", store, conversion)
	}
	return path, nil
}

// verifyChainOnly is for a file that turns off the check of the host's name, and no more than that.
func verifyChainOnly(roots *x509.CertPool) func(tls.ConnectionState) error {
	return func(state tls.ConnectionState) error {
		options := x509.VerifyOptions{Roots: roots, Intermediates: x509.NewCertPool()}
		for _, link := range state.PeerCertificates[1:] {
			options.Intermediates.AddCert(link)
		}
		_, err := state.PeerCertificates[0].Verify(options)
		return err
	}
}

// dial gives each seed its share of the time, so that one that is down does not use it all.
func (a access) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := &net.Dialer{Timeout: brokers.DialTimeout / time.Duration(min(len(a.seeds), 3))}
	if a.tls == nil {
		return dialer.DialContext(ctx, network, address)
	}
	return (&tls.Dialer{NetDialer: dialer, Config: a.tls}).DialContext(ctx, network, address)
}

func (a access) options() []kgo.Opt {
	options := []kgo.Opt{kgo.SeedBrokers(a.seeds...), kgo.Dialer(a.dial)}
	if a.login != nil {
		options = append(options, kgo.SASL(a.login))
	}
	return options
}

func (a access) String() string {
	words := []string{"plain text"}
	if a.tls != nil {
		if words[0] = "TLS"; a.tls.Certificates != nil {
			words[0] = "mutual TLS"
		}
	}
	if a.login != nil {
		words = append(words, a.login.Name())
	}
	return strings.Join(words, " and ")
}

var tlsAdvice = adapter.TLSAdvice{
	Authority: "as ssl.ca.location in the file for --kafka-config", Certificate: "as ssl.certificate.location and ssl.key.location",
	Plain: "change security.protocol",
}

// explainDial adds the fix where the broker was reached and would not let us in.
func explainDial(err error) error {
	switch {
	case errors.Is(err, kerr.SaslAuthenticationFailed):
		return brokers.Denied("it refused the login; check the user, the password and sasl.mechanism in the file for --kafka-config")
	case errors.Is(err, kerr.UnsupportedSaslMechanism), errors.Is(err, kerr.IllegalSaslState):
		return brokers.Denied("%w; check security.protocol and sasl.mechanism in the file for --kafka-config", err)
	case errors.As(err, new(*kgo.ErrFirstReadEOF)), errors.Is(err, io.EOF), strings.Contains(err.Error(), "tls alert"):
		return brokers.Denied("%w; check the port, and if it needs TLS or a login, give them with --kafka-config", err)
	case strings.Contains(err.Error(), "response size"):
		return fmt.Errorf("what answers there does not speak Kafka's protocol; check the port (%w)", err)
	}
	return tlsAdvice.Explain(err)
}
