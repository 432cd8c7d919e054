package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

const (
	// statisticsPatience is two of the intervals at which RabbitMQ updates its statistics.
	statisticsPatience = 10 * time.Second
	statisticsPause    = 250 * time.Millisecond
)

var errPolicyUnseen = errors.New("the management API does not say which policy applies")

// readPolicy records the policy of a queue that has just been declared. It gives nil if the policy is not known.
func (q *quorumQueue) readPolicy(ctx context.Context) (*queueTerms, error) {
	if q.at.Management == "" {
		return nil, nil
	}
	api, err := newManagement(q.at.Management, q.node)
	if err != nil {
		return nil, err
	}
	found, err := api.termsOf(ctx, q.node.Vhost, q.spec.Name)
	switch {
	case errors.Is(err, errNotFound):
		return nil, brokers.Unsupported("the management API at %s does not know the run's queue; "+
			"check that --rabbitmq-management is the same broker's", api.base)
	case errors.Is(err, errPolicyUnseen) && q.at.AllowsDeadLetters:
		return nil, nil
	case errors.Is(err, errPolicyUnseen):
		return nil, brokers.Unsupported("%w to the run's queue, so test messages could reach a real dead-letter queue. "+
			"Nothing was published. Before 4.2.5 it needs its statistics for that: turn them on, "+
			"use a --prefix that no policy matches, or give --allow-dead-letters", err)
	case errors.Is(err, brokers.ErrDenied):
		return nil, err
	case err != nil:
		// The broker itself is not lost, so the HTTP client's error is kept as text only.
		return nil, brokers.Unsupported("%s; nothing was published", err.Error())
	}
	q.spec.Record(found.policyEvent())
	return &found, nil
}

// termsOf tries three ways, the quickest first. Without statistics the API asks the queue itself, but that answer has the
// policy only from 4.2.5. Before, the list of policies can show that none applies, and only the statistics which one does.
func (m *management) termsOf(ctx context.Context, vhost, queue string) (queueTerms, error) {
	path := queuePath(vhost, queue)
	found, err := get[queueTerms](ctx, m, path+"?disable_stats=true")
	if err != nil || found.hasPolicy() || m.noPolicyMatches(ctx, vhost, queue) {
		return found, err
	}
	for deadline := time.Now().Add(statisticsPatience); time.Now().Before(deadline); time.Sleep(statisticsPause) {
		found, err = get[queueTerms](ctx, m, path)
		if err != nil || found.hasPolicy() {
			return found, err
		}
	}
	return found, errPolicyUnseen
}

// noPolicyMatches is false unless that is sure: a list may be withheld, and Go cannot read every pattern that RabbitMQ can.
func (m *management) noPolicyMatches(ctx context.Context, vhost, queue string) bool {
	for _, kind := range []string{"policies/", "operator-policies/"} {
		policies, err := get[[]struct{ Pattern string }](ctx, m, kind+url.PathEscape(vhost))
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

func (q queueTerms) policyEvent() runs.Event {
	event := runs.Event{Kind: runs.KindPolicy, Name: q.policyName()}
	if len(q.Definition) > 0 {
		event.Headers = runs.Headers(q.Definition)
	}
	return event
}

func (q queueTerms) policyName() string {
	return strings.Trim(q.Policy+" + "+q.OperatorPolicy, " +")
}

// guardDeadLetters comes before any publish. It stops a run whose messages a policy could pass on to someone's real queue.
func (q *quorumQueue) guardDeadLetters() error {
	if q.policy == nil {
		q.warnOfUnseenPolicy()
		return nil
	}
	if q.foreignDeadLetters() == "" {
		return nil
	}
	warning := fmt.Sprintf("the policy %q sends this queue's dead letters to %s", q.policy.policyName(), q.foreignDeadLetters())
	if q.at.AllowsDeadLetters || !q.mayDeadLetter() {
		q.spec.Record(adapter.Warning("policy", "%s", warning))
		return nil
	}
	return brokers.Unsupported("warning: %s, so test messages could reach a real dead-letter queue. Nothing was published. "+
		"Use --set dead-letter=true for a scratch one, a --prefix that the policy does not match, or --allow-dead-letters", warning)
}

// mayDeadLetter is true where a message can die. At a limit of 0, that takes only a consumer that leaves with it.
func (q *quorumQueue) mayDeadLetter() bool {
	for _, name := range []string{"message-ttl", "max-length", "max-length-bytes", "consumer-timeout"} {
		if _, set := q.policy.term(name); set {
			return true
		}
	}
	return q.spec.Settings.MayFail || q.rules.Limit.Is(0)
}

func (q *quorumQueue) warnOfUnseenPolicy() {
	if q.at.Source != runs.Remote && q.at.Management == "" {
		return // nobody else sets policies on the lab or a stand-in
	}
	risk := "lower this queue's delivery limit, or pass test messages on to a real dead-letter queue"
	if q.spec.Settings.DeadLetter {
		risk = "lower this queue's delivery limit"
	}
	remedy := "--rabbitmq-management URL checks that first"
	if q.at.Management != "" {
		remedy = "the management API does not say"
	}
	q.spec.Record(adapter.Warning("policy", "a policy could %s; %s", risk, remedy))
}

// foreignDeadLetters names where a policy sends them, if the run has no dead-letter queue of its own.
func (q *quorumQueue) foreignDeadLetters() string {
	if q.policy == nil || q.spec.Settings.DeadLetter {
		return ""
	}
	return q.policy.deadLetterTarget()
}

func (s *session) Describe(context.Context) []string {
	security := "plain text"
	if s.node.tls != nil {
		if security = "TLS"; s.node.tls.Certificates != nil {
			security = "mutual TLS"
		}
	}
	facts := []string{fmt.Sprintf("%s; vhost %s", security, s.node.Vhost), "a nack counts toward the limit: no, so it can loop for ever", "retry-delay: yes"}
	if s.isBefore("4.3") {
		facts[1], facts[2] = "a nack counts toward the limit: yes, until an upgrade to 4.3", "retry-delay: no, that needs RabbitMQ 4.3"
	}
	if s.at.Management == "" && s.at.Source == runs.Remote {
		facts = append(facts, "policies: not seen; --rabbitmq-management URL shows them")
	}
	return facts
}
