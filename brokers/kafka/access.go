package kafka

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/brokers/kafka/internal/clientfile"
	"ackscope/internal/product"
)

// access holds what a client needs to reach a cluster and log in.
type access struct {
	seeds   []string       // the bootstrap servers, as HOST:PORT
	file    string         // the path of the properties file, or empty
	tls     *tls.Config    // nil for plain text
	login   sasl.Mechanism // nil for no login
	ignored string         // lists the settings of the properties file that are not about connecting
}

// Resolve checks an address and its properties file, and takes the address from the file if there is none.
// It dials nothing. The notes tell the user which settings of the file have no effect.
func Resolve(at brokers.Endpoint) (_ brokers.Endpoint, notes []string, _ error) {
	a, err := accessTo(at)
	at.Address = strings.Join(a.seeds, ",")
	if a.ignored != "" {
		const format = "only settings for connecting are taken from %s, so these are left out: %s"
		notes = []string{fmt.Sprintf(format, at.Profile, a.ignored)}
	}
	return at, notes, err
}

// accessTo reads an endpoint's address and, if it names one, its properties file. The address comes before
// the file's bootstrap servers.
func accessTo(at brokers.Endpoint) (a access, err error) {
	if at.Profile == "" {
		a.seeds, err = parseSeeds(at.Address)
		return a, err
	}
	inFile := func(err error) error {
		if adapter.LooksLikeContent(at.Profile) {
			return product.FlagError{Flag: configFlag, Err: err}
		}
		return product.FlagError{Flag: configFlag, Value: at.Profile, Err: err}
	}
	found, err := clientfile.Read(at.Profile, at.Address)
	if err != nil {
		return a, inFile(err)
	}
	if found.Servers == "" {
		return a, inFile(brokers.Invalid("%w: add bootstrap.servers, or give its address with --kafka "+
			"and the file with --kafka-config", product.ErrNoAddress))
	}
	a = access{file: at.Profile, tls: found.TLS, login: found.Login, ignored: found.Ignored}
	a.seeds, err = parseSeeds(found.Servers)
	if err != nil && at.Address == "" {
		return a, inFile(brokers.Invalid("its bootstrap servers must be written as HOST:PORT, with commas between them"))
	}
	return a, err
}

// parseSeeds splits a list of bootstrap servers. Its error does not repeat the address, which may hold a password.
func parseSeeds(address string) ([]string, error) {
	var seeds []string
	for seed := range strings.SplitSeq(strings.TrimRight(address, ", "), ",") {
		// Kafka's clients ignore the name of a listener, as in SASL_SSL://host:9093.
		if _, rest, found := strings.Cut(seed, "://"); found {
			seed = rest
		}
		seed = strings.TrimSpace(seed)
		if !isHostAndPort(seed) {
			return nil, brokers.Invalid("not a Kafka address; write it as HOST:PORT, and give a login with --kafka-config")
		}
		seeds = append(seeds, seed)
	}
	return seeds, nil
}

// isHostAndPort reports whether a seed is a bare HOST:PORT, with no login and no path.
func isHostAndPort(seed string) bool {
	host, port, err := net.SplitHostPort(seed)
	if err != nil || host == "" || strings.ContainsAny(host, "@/") {
		return false
	}
	_, err = strconv.ParseUint(port, 10, 16)
	return err == nil
}

// dial opens a connection to one node. It divides the dial timeout among the seeds, so that one that is down does
// not use all of it.
func (a access) dial(ctx context.Context, network, address string) (net.Conn, error) {
	const mostShares = 3
	shares := min(len(a.seeds), mostShares)
	dialer := &net.Dialer{Timeout: brokers.DialTimeout / time.Duration(shares)}
	if a.tls == nil {
		return dialer.DialContext(ctx, network, address)
	}
	tlsDialer := &tls.Dialer{NetDialer: dialer, Config: a.tls}
	return tlsDialer.DialContext(ctx, network, address)
}

// options returns the options with which a client connects and logs in.
func (a access) options() []kgo.Opt {
	options := []kgo.Opt{kgo.SeedBrokers(a.seeds...), kgo.Dialer(a.dial)}
	if a.login != nil {
		options = append(options, kgo.SASL(a.login))
	}
	return options
}

// String names the transport and the SASL mechanism, as in "TLS and SCRAM-SHA-512". It has no secret.
func (a access) String() string {
	var transport string
	switch {
	case a.tls == nil:
		transport = "plain text"
	case a.tls.Certificates == nil:
		transport = "TLS"
	default:
		transport = "mutual TLS"
	}
	if a.login == nil {
		return transport
	}
	return transport + " and " + a.login.Name()
}
