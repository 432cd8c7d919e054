package bullmq

import (
	"cmp"
	"net/url"
	"strconv"
	"strings"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/layout"
	"ackscope/brokers/bullmq/internal/node"
	"ackscope/internal/debuglog"
)

const (
	addressForm = "redis://USER:PASSWORD@HOST:PORT/DATABASE"
	defaultPort = "6379"
)

// parseAddress reads a URL once for both clients, Go's and Node's, so that they cannot read it differently.
// Its errors do not repeat the text, which may hold a password.
func parseAddress(text string) (layout.Address, error) {
	if !strings.Contains(text, "://") {
		text = "redis://" + text
	}
	parsed, err := url.Parse(text)
	if err != nil || brokers.HasStrayAt(text) || parsed.Hostname() == "" {
		return layout.Address{}, brokers.Invalid(
			"not a Redis address; write it as %s, with the password's special characters percent-encoded", addressForm)
	}
	at := layout.Address{Host: parsed.Hostname(), Username: parsed.User.Username()}
	at.Password, _ = parsed.User.Password()
	debuglog.Hide(at.Password)

	switch parsed.Scheme {
	case "redis", "valkey":
	case "rediss", "valkeys":
		at.TLS = true
	default:
		return at, brokers.Invalid("the scheme must be redis, or rediss for TLS; for Sentinel, name the primary itself")
	}
	if at.Username != "" && at.Password == "" {
		return at, brokers.Invalid("the login has no password; write one with no user as redis://:PASSWORD@HOST")
	}
	if parsed.RawQuery != "" {
		return at, brokers.Invalid("options after the ? would not be honoured; write it as %s", addressForm)
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), defaultPort), 10, 16)
	if err != nil || port == 0 {
		return at, brokers.Invalid("the port must be from 1 to 65535")
	}
	database, err := strconv.ParseUint(cmp.Or(strings.Trim(parsed.Path, "/"), "0"), 10, 31)
	if err != nil {
		return at, brokers.Invalid("what follows the host must be the number of a database, as in redis://HOST/2")
	}
	at.Port = int(port)
	at.Database = int(database)
	return at, nil
}

func resolve(at brokers.Endpoint) (_ brokers.Endpoint, notes []string, _ error) {
	if _, err := parseAddress(at.Address); err != nil {
		return at, nil, err
	}
	if !node.IsInstalled() {
		notes = append(notes, "the first run downloads BullMQ "+node.Version+" with npm")
	}
	return at, notes, nil
}
