package nats

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/jsm.go/natscontext"
	"github.com/nats-io/nats.go"

	"ackscope/brokers"
	"ackscope/internal/product"
	"ackscope/runs"
)

// access holds what a client needs to reach a server and log in.
type access struct {
	address string // one URL, or several with commas between them; it may hold a password
	// natsContext is the user's context of the nats command. If they have named none, it is one that was made from
	// the flags and the NATS_* variables.
	natsContext *natscontext.Context
	options     []nats.Option // the login and the TLS of that context
}

// Resolve checks an address and its context, and takes the address from the context if there is none.
// It dials nothing. The notes tell the user which server a context has led to.
func Resolve(at brokers.Endpoint) (_ brokers.Endpoint, notes []string, _ error) {
	a, err := accessTo(at)
	at.Address = a.address
	if err == nil && at.Profile != "" {
		notes = []string{fmt.Sprintf("with the NATS context %s, the server is %s", at.Profile, at)}
	}
	return at, notes, err
}

// accessTo reads an endpoint's address and login, and hides their secrets from the debug log.
func accessTo(at brokers.Endpoint) (access, error) {
	hideAddressSecrets(at.Address)
	natsContext, err := loadContext(at)
	if err != nil {
		return access{}, blameLogin(at, err)
	}
	hideContextSecrets(natsContext)
	options, err := natsContext.NATSOptions()
	if err != nil {
		return access{}, blameLogin(at, explainContextError(at.Profile, err))
	}
	if at.Credentials != "" && natsContext.User() != "" {
		// The context's own user would come before the flag.
		options = append(options, nats.UserInfo("", ""), nats.UserCredentials(at.Credentials))
	}
	hideResolvedSecrets(options)

	if at.Address == "" && at.Profile == "" {
		return access{}, product.FlagError{
			Flag: "nats-creds",
			Err:  brokers.Invalid("it needs a server; name one with --nats"),
		}
	}
	address := at.Address
	if address == "" {
		address = natsContext.ServerURL()
	}
	address = encodeCommasInLogins(address)
	return access{address: address, natsContext: natsContext, options: options}, checkAddress(address)
}

// loadContext loads the context that the endpoint names, or starts from an empty one.
// Only the user's own server gets a login from the flags and the environment.
func loadContext(at brokers.Endpoint) (*natscontext.Context, error) {
	isNamed := at.Profile != ""
	if known := natscontext.KnownContexts(); isNamed && !slices.Contains(known, at.Profile) {
		names := cmp.Or(strings.Join(known, ", "), "none")
		return nil, brokers.Invalid("there is no NATS context %q; the contexts are: %s", at.Profile, names)
	}
	var overrides []natscontext.Option
	if at.Source == runs.Remote {
		overrides = contextOverrides(at)
	}
	natsContext, err := natscontext.New(at.Profile, isNamed, overrides...)
	if err != nil {
		return nil, explainContextError(at.Profile, err)
	}
	return natsContext, nil
}

// blameLogin ties an error of the login to the flag that has given it, if one has.
func blameLogin(at brokers.Endpoint, err error) error {
	switch {
	case at.Profile != "":
		return product.FlagError{Flag: "nats-context", Err: err}
	case at.Credentials != "":
		return product.FlagError{Flag: "nats-creds", Err: err}
	}
	return err
}

// explainContextError words a failure to read a context, or the login in it.
func explainContextError(name string, err error) error {
	if errors.As(err, new(*json.SyntaxError)) {
		return brokers.Invalid("the NATS context %q is not valid JSON; mend it with `nats context edit`", name)
	}
	return brokers.Invalid("the NATS login: %w", err)
}

// contextVariable is an environment variable of the nats command, with the option that puts it into a context.
type contextVariable struct {
	name   string
	option func(value string) natscontext.Option
}

var (
	tlsVariables = []contextVariable{
		{name: "NATS_CA", option: natscontext.WithCA},
		{name: "NATS_CERT", option: natscontext.WithCertificate},
		{name: "NATS_KEY", option: natscontext.WithKey},
	}
	loginVariables = []contextVariable{
		{name: "NATS_USER", option: natscontext.WithUser},
		{name: "NATS_PASSWORD", option: natscontext.WithPassword},
		{name: "NATS_TOKEN", option: natscontext.WithToken},
		{name: "NATS_CREDS", option: natscontext.WithCreds},
		{name: "NATS_NKEY", option: natscontext.WithNKey},
		{name: "NATS_JWT", option: natscontext.WithUserJWT},
		{name: "NATS_SEED", option: natscontext.WithUserSeed},
	}
)

// contextOverrides returns what --nats-creds and the environment add to a context. The creds file takes the place
// of any login in the environment. A named context is complete in itself, so the environment adds nothing to it.
func contextOverrides(at brokers.Endpoint) []natscontext.Option {
	var options []natscontext.Option
	variables := slices.Concat(tlsVariables, loginVariables)
	if at.Credentials != "" {
		options = append(options, natscontext.WithCreds(at.Credentials))
		variables = tlsVariables
	}
	if at.Profile != "" {
		return options
	}
	for _, variable := range variables {
		if value := os.Getenv(variable.name); value != "" {
			options = append(options, variable.option(value))
		}
	}
	return options
}

// encodeCommasInLogins percent-encodes the commas in passwords, or the client would take each for the start of
// another server's URL.
func encodeCommasInLogins(address string) string {
	servers := brokers.URLs(address)
	for i, server := range servers {
		if loginEnd := strings.LastIndex(server, "@"); loginEnd >= 0 {
			servers[i] = strings.ReplaceAll(server[:loginEnd], ",", "%2C") + server[loginEnd:]
		}
	}
	return strings.Join(servers, ",")
}

// checkAddress comes before the client's parser, whose error would repeat the address with its password.
func checkAddress(address string) error {
	for server := range strings.SplitSeq(address, ",") {
		if !isServerURL(strings.TrimSpace(server)) {
			const advice = "write it as nats://HOST:PORT or tls://USER:PASSWORD@HOST:PORT, " +
				"with any @ : / ? # or % in a part percent-encoded"
			return brokers.Invalid("not a NATS address; %s", advice)
		}
	}
	return nil
}

// isServerURL reports whether the client can use the address of one server. The scheme may be left out.
func isServerURL(server string) bool {
	parsed := parseServerURL(server)
	if parsed.Hostname() == "" || brokers.HasStrayAt(server) {
		return false
	}
	return slices.Contains([]string{"nats", "tls", "ws", "wss"}, parsed.Scheme)
}

// parseServerURL returns an empty URL for a malformed address.
func parseServerURL(server string) *url.URL {
	if !strings.Contains(server, "://") {
		server = "nats://" + server
	}
	parsed, err := url.Parse(server)
	if err != nil {
		return &url.URL{}
	}
	return parsed
}

// eventPrefix is the start of the subjects of advisories. An account that imports JetStream has its own.
func (a access) eventPrefix() string { return cmp.Or(a.natsContext.JSEventPrefix(), "$JS.EVENT") }

// lacksEventPrefix reports whether the context imports JetStream from another account, and does not say under
// which prefix the advisories arrive.
func (a access) lacksEventPrefix() bool {
	return a.natsContext.JSAPIPrefix() != "" && a.natsContext.JSEventPrefix() == ""
}

// eventPrefixAdvice tells the user of that.
const eventPrefixAdvice = "the context imports JetStream's API and has no jetstream_event_prefix, " +
	"so advisories may not reach it"
