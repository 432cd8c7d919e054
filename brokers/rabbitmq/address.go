package rabbitmq

import (
	"cmp"
	"crypto/tls"
	"net/url"
	"regexp"
	"slices"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/debuglog"
)

// node is one server of the user's address: how to reach it, and how to log in.
type node struct {
	amqp.URI
	address string      // the whole URL, with its scheme, login and options
	tls     *tls.Config // nil for plain text
}

// tlsAdvice is how an AMQP address says what a failed TLS handshake may have lacked.
var tlsAdvice = adapter.TLSAdvice{
	Authority:   "with ?cacertfile=FILE after the address",
	Certificate: "with ?certfile=FILE&keyfile=FILE after the address",
	Plain:       "use amqp://",
}

// Resolve checks the addresses and the files that they name. It dials nothing.
func Resolve(at brokers.Endpoint) (_ brokers.Endpoint, notes []string, err error) {
	nodes, err := nodesOf(at)
	if err == nil && at.Management != "" {
		_, err = newManagement(at.Management, nodes[0])
	}
	return at, nil, err
}

// nodesOf parses an endpoint's address, which may list several nodes.
func nodesOf(at brokers.Endpoint) ([]node, error) {
	var nodes []node
	for _, address := range brokers.URLs(strings.TrimRight(at.Address, "; ")) {
		parsed, err := parseNode(address)
		if err != nil {
			return nil, err
		}
		nodes = append(nodes, parsed)
	}
	return nodes, nil
}

// celeryScheme matches the schemes with which Celery chooses its AMQP client.
var celeryScheme = regexp.MustCompile(`^(pyamqp|librabbitmq)(s?)://`)

// parseNode reads one address, whose scheme may be left out, and the certificates that it names.
func parseNode(given string) (node, error) {
	address := celeryScheme.ReplaceAllString(given, "amqp$2://")
	if !strings.Contains(given, "://") {
		address = "amqp://" + given
	}
	uri, err := amqp.ParseURI(address)
	if err != nil || brokers.HasStrayAt(given) {
		// The parser's error is dropped because it repeats the address, with the password.
		return node{}, brokers.Invalid("not a RabbitMQ address; write it as amqp://USER:PASSWORD@HOST:PORT/VHOST, " +
			"with any @ : / ? # or %% in a part percent-encoded")
	}
	debuglog.Hide(uri.Password)

	parsed := node{URI: uri, address: address}
	if uri.Scheme != "amqps" {
		return parsed, parsed.refuseTLSOptions()
	}
	if parsed.tls, err = loadTLS(parsed.options()); err != nil {
		return node{}, err
	}
	parsed.tls.ServerName = cmp.Or(uri.ServerName, uri.Host)
	return parsed, nil
}

// refuseTLSOptions is for a plain address, which would send its password in plain text whatever its options say.
func (n node) refuseTLSOptions() error {
	if !asksForTLS(n.options()) {
		return nil
	}
	return brokers.Invalid("it has an option for TLS, and its scheme is that of plain text; " +
		"write it as amqps://USER:PASSWORD@HOST:PORT/VHOST, with ?cacertfile=FILE for a private CA")
}

// asksForTLS knows RabbitMQ's own options, and those with which Celery and pika turn TLS on.
func asksForTLS(options url.Values) bool {
	for name := range options {
		isOfTLS := strings.HasPrefix(name, "ssl") || slices.Contains([]string{"cacertfile", "certfile", "keyfile"}, name)
		isOff := slices.Contains([]string{"0", "false", "no"}, strings.ToLower(options.Get(name)))
		if isOfTLS && !isOff {
			return true
		}
	}
	return options.Get("verify") == "verify_peer"
}

// loadTLS builds the TLS configuration that the options of an address describe.
func loadTLS(options url.Values) (*tls.Config, error) {
	file := func(option string) adapter.PEM { return adapter.PEM{Setting: option, Path: options.Get(option)} }
	config, err := adapter.TLS(file("cacertfile"), file("certfile"), file("keyfile"))
	if err != nil {
		return nil, err
	}
	config.InsecureSkipVerify = options.Get("verify") == "verify_none"
	return config, nil
}

// options gives the address's query.
func (n node) options() url.Values {
	address, err := url.Parse(n.address)
	if err != nil {
		return nil
	}
	return address.Query()
}

// option returns one value of it, or "" if it has none of that name.
func (n node) option(name string) string { return n.options().Get(name) }
