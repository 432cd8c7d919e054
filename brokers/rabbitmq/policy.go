package rabbitmq

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// readPolicy records the policy of a queue that has just been declared. It gives nil without the management API.
func (s *session) readPolicy(ctx context.Context, queue string) (*queueTerms, error) {
	if s.at.Management == "" {
		return nil, nil
	}
	api, err := newManagement(s.at.Management, s.node)
	if err != nil {
		return nil, err
	}
	// Statistics are seconds behind, and without them the API asks the queue itself.
	found, err := get[queueTerms](ctx, api, queuePath(s.node.Vhost, queue)+"?disable_stats=true")
	if errors.Is(err, errNotFound) {
		return nil, fmt.Errorf("the management API at %s does not know the run's queue; check that --rabbitmq-management is the same broker's", api.base)
	}
	if err != nil {
		return nil, err
	}
	s.spec.Record(runs.Event{Kind: runs.KindPolicy, Name: found.policyName(), Headers: runs.Headers(found.Definition)})
	return &found, nil
}

func (q queueTerms) policyName() string {
	return strings.Trim(q.Policy+" + "+q.OperatorPolicy, " +")
}

// guardDeadLetters comes before any publish. It stops a run whose messages a policy could pass on to someone's real queue.
func (q *quorumQueue) guardDeadLetters(ctx context.Context) (err error) {
	if q.policy, err = q.readPolicy(ctx, q.spec.Name); q.policy == nil {
		if err == nil && q.at.Source == runs.Remote {
			q.spec.Record(adapter.Notice("a policy could override this queue's arguments; --rabbitmq-management shows it"))
		}
		return err
	}
	if q.foreignDeadLetters() == "" {
		return nil
	}
	warning := fmt.Sprintf("the policy %q sends this queue's dead letters to %s", q.policy.policyName(), q.foreignDeadLetters())
	_, expires := q.policy.term("message-ttl")
	_, bounded := q.policy.term("max-length")
	_, weighed := q.policy.term("max-length-bytes")
	if q.at.AllowsDeadLetters || !q.spec.Settings.MayFail && !expires && !bounded && !weighed {
		q.spec.Record(adapter.Notice("warning: %s", warning))
		return nil
	}
	return brokers.Unsupported("warning: %s, so test messages could reach a real dead-letter queue. Nothing was published. "+
		"Use --set dead-letter=true for a scratch one, a --prefix that the policy does not match, or --allow-dead-letters", warning)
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
