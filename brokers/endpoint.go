package brokers

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"ackscope/runs"
)

// DialTimeout is how long a broker gets to answer a new connection.
const DialTimeout = 6 * time.Second

// Endpoint is where a broker listens, and how to be let in.
type Endpoint struct {
	// Address may hold a password. Show the Endpoint, never this.
	Address string
	Source  runs.Origin
	// Profile is where the rest of the login is kept: a Kafka properties file, or the name of a NATS context.
	Profile string
	// Credentials is a NATS creds file.
	Credentials string
	// Management is the address of RabbitMQ's HTTP API. It too may hold a password.
	Management string
	// AllowsDeadLetters lets a run go ahead although a policy would pass its messages on to another queue.
	AllowsDeadLetters bool
}

// nextURL is a comma that begins another address, and not one in a password.
var nextURL = regexp.MustCompile(`,\s*[a-z]+://`)

// URLs splits a list of addresses that have schemes.
func URLs(address string) (urls []string) {
	for {
		comma := nextURL.FindStringIndex(address)
		if comma == nil {
			return append(urls, strings.TrimSpace(address))
		}
		urls, address = append(urls, strings.TrimSpace(address[:comma[0]])), address[comma[0]+1:]
	}
}

// String gives the address without credentials or options. It cuts text rather
// than parse it, since a malformed address can hold a password too.
func (e Endpoint) String() string {
	urls := URLs(e.Address)
	if slices.ContainsFunc(urls, func(url string) bool { return !strings.Contains(url, "@") }) && strings.Contains(e.Address, "@") {
		urls = []string{e.Address} // any comma before the last @ may be part of a password
	}
	for i, url := range urls {
		scheme, rest, found := strings.Cut(url, "://")
		if found && !strings.ContainsAny(scheme, ":@") {
			scheme += "://"
		} else {
			scheme, rest = "", url
		}
		rest, _, _ = strings.Cut(rest[strings.LastIndex(rest, "@")+1:], "?")
		urls[i] = scheme + rest
	}
	return strings.Join(urls, ",")
}

// HasStrayAt is true of an address whose @ a parser would take for part of the path, and so
// the start of a password for a port: a /, ? or # in the password was not percent-encoded.
func HasStrayAt(url string) bool {
	if _, rest, found := strings.Cut(url, "://"); found {
		url = rest
	}
	end := strings.IndexAny(url, "/?#")
	return end >= 0 && strings.Contains(url[end:], "@")
}

var login = regexp.MustCompile(`[a-z]+://[^\s:]*(:[^\n]*)?@`)

// Redact cuts the login from any address in a text, such as an error that repeats a mistyped command.
func Redact(text string) string {
	return login.ReplaceAllStringFunc(text, func(found string) string {
		if strings.Contains(found, "USER:PASSWORD@") {
			return found // advice on how to write one
		}
		return found[:strings.Index(found, "://")+len("://")]
	})
}
