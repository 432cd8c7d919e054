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

// Endpoint is where a broker listens, and how to log in to it.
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

// nextURL is a comma, or Celery's semicolon, that begins another address, and not one in a password.
var nextURL = regexp.MustCompile(`[,;]\s*[a-z]+://`)

// URLs splits a list of addresses that have schemes.
func URLs(address string) (urls []string) {
	for {
		match := nextURL.FindStringIndex(address)
		if match == nil {
			return append(urls, strings.TrimSpace(address))
		}
		separator := match[0]
		urls = append(urls, strings.TrimSpace(address[:separator]))
		address = address[separator+1:]
	}
}

// String gives the address without credentials or options. It cuts text rather
// than parse it, since a malformed address can hold a password too.
func (e Endpoint) String() string {
	urls := URLs(e.Address)
	lacksLogin := func(url string) bool { return !strings.Contains(url, "@") }
	if !lacksLogin(e.Address) && slices.ContainsFunc(urls, lacksLogin) {
		// What looks like an address with no login may be the start of a password that has a comma.
		urls = []string{e.Address}
	}
	for i, url := range urls {
		urls[i] = withoutLogin(url)
	}
	return strings.Join(urls, ",")
}

// withoutLogin keeps the scheme, and what lies between the last @ and the options.
func withoutLogin(url string) string {
	prefix, rest := "", url
	if scheme, afterScheme, found := strings.Cut(url, "://"); found && !strings.ContainsAny(scheme, ":@") {
		prefix = scheme + "://"
		rest = afterScheme
	}
	afterLogin := rest[strings.LastIndex(rest, "@")+1:]
	location, _, _ := strings.Cut(afterLogin, "?")
	return prefix + location
}

// HasStrayAt is true of an address with an @ after its first /, ? or #. That happens when such a character in
// a password was not percent-encoded. A parser would take the start of the password for the port.
func HasStrayAt(url string) bool {
	if _, rest, found := strings.Cut(url, "://"); found {
		url = rest
	}
	end := strings.IndexAny(url, "/?#")
	return end >= 0 && strings.Contains(url[end:], "@")
}

// login matches from the scheme of an address to the end of its login.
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
