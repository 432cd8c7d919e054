package brokers

import (
	"strings"
	"time"

	"ackscope/runs"
)

// DialTimeout is how long a broker gets to answer a new connection.
const DialTimeout = 6 * time.Second

// Endpoint is where a broker listens.
type Endpoint struct {
	// Address may hold a password. Show the Endpoint, never this.
	Address string
	Source  runs.Origin
}

// String gives the address without credentials or options. It cuts text rather
// than parse it, since a malformed address can hold a password too.
func (e Endpoint) String() string {
	scheme, rest, found := strings.Cut(e.Address, "://")
	if found && !strings.ContainsAny(scheme, ":@") {
		scheme += "://"
	} else {
		scheme, rest = "", e.Address
	}
	rest = rest[strings.LastIndex(rest, "@")+1:]
	rest, _, _ = strings.Cut(rest, "?")
	return scheme + rest
}
