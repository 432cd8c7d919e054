package rabbitmq

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/internal/debuglog"
	"ackscope/internal/product"
)

const (
	// statisticsWait is two of the intervals at which RabbitMQ updates its statistics.
	statisticsWait = 10 * time.Second
	// statisticsPollInterval is the pause between two requests while waiting for them.
	statisticsPollInterval = 250 * time.Millisecond
)

var (
	errNotFound     = errors.New("the management API does not have it")
	errPolicyUnseen = errors.New("the management API does not say which policy applies")
)

// managementTLSAdvice is tlsAdvice for the API's own address.
var managementTLSAdvice = adapter.TLSAdvice{
	Authority:   "with ?cacertfile=FILE after the API's address",
	Certificate: "with ?certfile=FILE&keyfile=FILE after the API's address",
	Plain:       "use http://",
}

// management is a client of RabbitMQ's HTTP API. It changes nothing but the vhost of a check, in the lab.
type management struct {
	baseURL  string // with no login, and without /api
	user     string
	password string
	client   *http.Client
}

// newManagement parses the API's address, and dials nothing. It takes the AMQP node's certificates
// and its login, unless the address has its own.
func newManagement(address string, amqpNode node) (*management, error) {
	blame := func(err error) error { return product.FlagError{Flag: managementFlag, Err: err} }
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	parsed, err := url.Parse(address)
	if err != nil || !isHTTP(parsed) || brokers.HasStrayAt(address) {
		return nil, blame(brokers.Invalid("it is no address; " +
			"write it as http://HOST:15672, or with USER:PASSWORD@ before the host"))
	}
	if parsed.Scheme == "http" && asksForTLS(parsed.Query()) {
		return nil, blame(brokers.Invalid("it has an option for TLS, and would be plain text; begin it with https://"))
	}
	tlsConfig := amqpNode.tls.Clone()
	if parsed.RawQuery != "" {
		if tlsConfig, err = loadTLS(parsed.Query()); err != nil {
			return nil, blame(err)
		}
	} else if tlsConfig != nil {
		tlsConfig.ServerName = "" // the API may be on another host
	}
	path := strings.TrimSuffix(parsed.Path, "/")
	path = strings.TrimSuffix(path, "/api")

	api := &management{
		baseURL:  parsed.Scheme + "://" + parsed.Host + path,
		user:     amqpNode.Username,
		password: amqpNode.Password,
		client:   newHTTPClient(tlsConfig),
	}
	if parsed.User != nil {
		api.user = parsed.User.Username()
		api.password, _ = parsed.User.Password()
		debuglog.Hide(api.password)
	}
	return api, nil
}

func isHTTP(address *url.URL) bool {
	return address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}

// newHTTPClient follows no redirect, so nothing is dialled that the user did not name.
func newHTTPClient(tlsConfig *tls.Config) *http.Client {
	return &http.Client{
		Transport:     &http.Transport{TLSClientConfig: tlsConfig, DisableKeepAlives: true},
		Timeout:       brokers.DialTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// get reads a path under /api/, and decodes its JSON. A status of 404 gives errNotFound.
func get[T any](ctx context.Context, api *management, path string) (T, error) {
	const fix = "check that address"
	var answer T
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, api.baseURL+"/api/"+path, nil)
	if err != nil {
		return answer, err
	}
	request.SetBasicAuth(api.user, api.password)
	response, err := api.client.Do(request)
	logRequest(request, response, err)
	if err != nil {
		if explained := managementTLSAdvice.Explain(err); errors.Is(explained, brokers.ErrDenied) {
			return answer, fmt.Errorf("cannot use the management API: %w", explained)
		}
		return answer, fmt.Errorf("cannot use the management API: %w; %s", err, fix)
	}
	defer response.Body.Close()

	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusForbidden:
		return answer, brokers.Denied("the management API at %s refused the login; check the password, "+
			"and that the user has the tag management and permissions in the vhost", api.baseURL)
	case http.StatusNotFound:
		return answer, errNotFound
	default:
		return answer, fmt.Errorf("the management API at %s answers %s; %s", api.baseURL, response.Status, fix)
	}
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil {
		return answer, fmt.Errorf("%s does not answer as RabbitMQ's management API does; %s", api.baseURL, fix)
	}
	return answer, nil
}

// changeVhost creates a vhost with PUT, which gives the user all rights in it, or removes one with DELETE.
func (m *management) changeVhost(ctx context.Context, method, name string) error {
	request, err := http.NewRequestWithContext(ctx, method, m.baseURL+"/api/vhosts/"+url.PathEscape(name), nil)
	if err != nil {
		return err
	}
	request.SetBasicAuth(m.user, m.password)
	request.Header.Set("Content-Type", "application/json")
	patient := *m.client
	patient.Timeout = 0 // a vhost has a store to start or stop, which can take a small machine a while
	response, err := patient.Do(request)
	logRequest(request, response, err)
	if err != nil {
		return fmt.Errorf("changing the vhost %s: %w", name, err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest && response.StatusCode != http.StatusNotFound {
		return fmt.Errorf("changing the vhost %s: the management API answers %s", name, response.Status)
	}
	return nil
}

func queuePath(vhost, queue string) string {
	return "queues/" + url.PathEscape(vhost) + "/" + url.PathEscape(queue)
}

// configOf finds what governs a queue that may be new. It tries three ways, the quickest first:
//
//  1. With statistics disabled, the API asks the queue itself. That answer has the policy only from 4.2.5.
//  2. The lists of policies can show that none applies.
//  3. The queue's statistics show which one does, once they have come. If they do not, it gives errPolicyUnseen.
func (m *management) configOf(ctx context.Context, vhost, queue string) (queueConfig, error) {
	path := queuePath(vhost, queue)
	config, err := get[queueConfig](ctx, m, path+"?disable_stats=true")
	if err != nil || config.showsPolicy() {
		return config, err
	}
	if m.noPolicyMatches(ctx, vhost, queue) {
		return config, nil
	}

	deadline := time.Now().Add(statisticsWait)
	for time.Now().Before(deadline) {
		config, err = get[queueConfig](ctx, m, path)
		if err != nil || config.showsPolicy() {
			return config, err
		}
		time.Sleep(statisticsPollInterval)
	}
	return config, errPolicyUnseen
}

// listedPolicy is an entry in the API's list of policies, or of operator policies.
type listedPolicy struct {
	Pattern string `json:"pattern"`
}

// noPolicyMatches reports whether it is certain that no policy applies to a queue. It is not if
// a list is withheld from the user, or has a pattern that RabbitMQ can read and Go cannot.
func (m *management) noPolicyMatches(ctx context.Context, vhost, queue string) bool {
	for _, list := range []string{"policies/", "operator-policies/"} {
		policies, err := get[[]listedPolicy](ctx, m, list+url.PathEscape(vhost))
		if err != nil {
			return false
		}
		for _, policy := range policies {
			if matches, err := regexp.MatchString(policy.Pattern, queue); matches || err != nil {
				return false
			}
		}
	}
	return true
}
