package clientfile

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/oauth"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/debuglog"
)

const (
	tokenURLKey     = "sasl.oauthbearer.token.endpoint.url"
	loginHandlerKey = "sasl.login.callback.handler.class"
)

// tokenClient gets tokens with OAuth's client credentials.
type tokenClient struct {
	config     clientcredentials.Config
	extensions map[string]string
	transport  *http.Transport
	// encodesLogin is for a server that wants the id and the secret URL-encoded. Kafka's clients send them as they are.
	encodesLogin bool
}

// readOAuth takes the Java client's form and librdkafka's.
func readOAuth(f *file) (sasl.Mechanism, error) {
	if err := requireClientCredentials(f); err != nil {
		return nil, err
	}
	jaas := f.jaas()
	c := &tokenClient{encodesLogin: strings.EqualFold(f.get("sasl.oauthbearer.header.urlencode"), "true")}
	c.config = clientcredentials.Config{
		TokenURL: f.get(tokenURLKey),
		ClientID: cmp.Or(
			f.get("sasl.oauthbearer.client.credentials.client.id", "sasl.oauthbearer.client.id"), jaas.get("clientId")),
		ClientSecret: cmp.Or(
			f.get("sasl.oauthbearer.client.credentials.client.secret", "sasl.oauthbearer.client.secret"),
			jaas.get("clientSecret")),
		Scopes:    strings.Fields(cmp.Or(f.get("sasl.oauthbearer.scope"), jaas.get("scope"))),
		AuthStyle: oauth2.AuthStyleInHeader,
	}
	endpoint, err := url.Parse(c.config.TokenURL)
	if err != nil || (endpoint.Scheme != "https" && endpoint.Scheme != "http") || endpoint.Host == "" {
		return nil, brokers.Invalid("%s needs %s, as https://HOST/PATH", mechanismOAuth, f.nameOf(tokenURLKey))
	}
	if c.config.ClientID == "" || c.config.ClientSecret == "" {
		return nil, brokers.Invalid("%s needs sasl.oauthbearer.client.id and sasl.oauthbearer.client.secret, "+
			`or sasl.jaas.config with clientId="..." clientSecret="..."`, mechanismOAuth)
	}
	c.extensions = readExtensions(f, jaas)
	if c.transport, err = readTokenTransport(f, jaas); err != nil {
		return nil, err
	}
	if len(jaas.unused()) > 0 {
		return nil, brokers.Invalid("%s has an option that ackscope cannot honour; for %s it takes clientId, clientSecret, "+
			"scope, extension_NAME and a key store or trust store", f.nameOf(jaasKey), mechanismOAuth)
	}
	return c.mechanism(), nil
}

// requireClientCredentials refuses the other ways to get a token.
func requireClientCredentials(f *file) error {
	if strings.Contains(f.get(loginHandlerKey), ".msk.auth.iam.") {
		return brokers.Invalid("ackscope does not log in to MSK through %s; set sasl.mechanism=%s, and leave %s out",
			mechanismOAuth, mechanismIAM, f.nameOf(loginHandlerKey))
	}
	for key, known := range map[string]string{
		"sasl.oauthbearer.method": "oidc", "sasl.oauthbearer.grant.type": "client_credentials",
	} {
		if value := f.get(key); value != "" && !strings.EqualFold(value, known) {
			return brokers.Invalid("ackscope gets a token only with client credentials; set %s=%s", f.nameOf(key), known)
		}
	}
	return cmp.Or(
		f.requireClass(loginHandlerKey, "OAuthBearerLoginCallbackHandler"),
		f.requireClass("sasl.oauthbearer.jwt.retriever.class", "ClientCredentialsJwtRetriever", "DefaultJwtRetriever"),
	)
}

// readExtensions gives what is sent beside the token, such as the cluster and the identity pool of Confluent Cloud.
func readExtensions(f, jaas *file) map[string]string {
	extensions := map[string]string{}
	for _, option := range jaas.settings {
		if name, isExtension := strings.CutPrefix(option.key, "extension_"); isExtension {
			extensions[name] = jaas.get(option.key)
		}
	}
	for pair := range strings.SplitSeq(f.get("sasl.oauthbearer.extensions"), ",") {
		if name, value, isPair := strings.Cut(pair, "="); isPair {
			extensions[strings.TrimSpace(name)] = strings.TrimSpace(value)
		}
	}
	return extensions
}

// readTokenTransport takes the token server's CA from librdkafka's https.ca keys, or from the JAAS options as in Java.
func readTokenTransport(f, jaas *file) (*http.Transport, error) {
	config, err := readTLS(jaas)
	if authority := findAuthority(f, "https.ca"); authority.IsSet() {
		config, err = adapter.TLS(authority, adapter.PEM{}, adapter.PEM{})
	}
	return &http.Transport{TLSClientConfig: config, Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}, err
}

// RoundTrip sends the request for a token.
func (c *tokenClient) RoundTrip(request *http.Request) (*http.Response, error) {
	if !c.encodesLogin {
		request = request.Clone(request.Context())
		request.SetBasicAuth(c.config.ClientID, c.config.ClientSecret)
	}
	return c.transport.RoundTrip(request)
}

// mechanism shares one token among all connections, until it expires. It follows no redirect, so the secret goes
// only where the user has said.
func (c *tokenClient) mechanism() sasl.Mechanism {
	client := &http.Client{
		Transport:     c,
		Timeout:       brokers.DialTimeout / 2, // so that this failure is told before that of the whole dial
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	tokens := c.config.TokenSource(context.WithValue(context.Background(), oauth2.HTTPClient, client))
	return oauth.Oauth(func(context.Context) (oauth.Auth, error) {
		token, err := tokens.Token()
		if err != nil {
			return oauth.Auth{}, c.explain(err)
		}
		debuglog.Hide(token.AccessToken)
		return oauth.Auth{Token: token.AccessToken, Extensions: c.extensions}, nil
	})
}

// standardCode matches an error code such as those that OAuth defines.
var standardCode = regexp.MustCompile(`^(invalid|unauthorized|unsupported|access)_[a-z_]+$`)

// explain leaves out the body of the server's answer, which may repeat the secret. It does not wrap the error,
// which would then pass for one of the broker's.
func (c *tokenClient) explain(err error) error {
	server := brokers.Endpoint{Address: c.config.TokenURL}
	if refusal, hasAnswered := errors.AsType[*oauth2.RetrieveError](err); hasAnswered {
		answer := http.StatusText(refusal.Response.StatusCode)
		if standardCode.MatchString(refusal.ErrorCode) {
			answer = refusal.ErrorCode
		}
		return brokers.Denied("the token server at %s answers %d (%s); check the client's id, secret and scope, and %s",
			server, refusal.Response.StatusCode, answer, tokenURLKey)
	}
	failure, isOfNetwork := errors.AsType[*url.Error](err)
	switch {
	case !isOfNetwork:
		return brokers.Denied("the answer of %s has no token; check %s", server, tokenURLKey)
	case strings.Contains(failure.Error(), "unknown authority"):
		return brokers.Denied("the token server at %s has a certificate from a private CA; name that as https.ca.location",
			server)
	}
	return brokers.Denied("cannot get a token from %s: %v; check %s", server, failure.Err, tokenURLKey)
}
