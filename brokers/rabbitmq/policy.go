package rabbitmq

import (
	"context"
	"errors"
	"fmt"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
	"ackscope/runs"
)

// A policy on the user's broker may match the run's queue. It can lower the delivery limit, and it can send the
// queue's dead letters, which are test messages, to a real queue. Only the management API shows policies.

// readConfig asks the management API what governs the queue that has just been declared, and records its policy.
// It returns nil if no API was named, or if the policy cannot be seen and the user has allowed dead letters.
func (q *workQueue) readConfig(ctx context.Context) (*queueConfig, error) {
	if q.at.Management == "" {
		return nil, nil
	}
	api, err := newManagement(q.at.Management, q.node)
	if err != nil {
		return nil, err
	}
	config, err := api.configOf(ctx, q.node.Vhost, q.names.work)
	switch {
	case errors.Is(err, errNotFound):
		return nil, brokers.Unsupported("the management API at %s does not know the run's queue; "+
			"check that it is the same broker's", api.baseURL)
	case errors.Is(err, errPolicyUnseen) && q.at.AllowsDeadLetters:
		return nil, nil
	case errors.Is(err, errPolicyUnseen):
		return nil, brokers.Unsupported("%w to the run's queue, so test messages could reach a real dead-letter queue. "+
			"Nothing was published. Before 4.2.5 it needs its statistics for that: turn them on, "+
			"use a --prefix that no policy matches, or give --allow-dead-letters", err)
	case errors.Is(err, brokers.ErrDenied):
		return nil, err
	case err != nil:
		// The HTTP client's error is kept as text only, or it would be taken for the loss of the broker itself.
		return nil, brokers.Unsupported("%s; nothing was published", err.Error())
	}
	q.spec.Record(config.policyEvent())
	return &config, nil
}

// guardDeadLetters comes before any publish. It stops a run whose messages a policy could pass on to someone's
// real queue. It only warns if the user has allowed that, no message can be dead-lettered, or the policy is not known.
func (q *workQueue) guardDeadLetters() error {
	if q.mayHaveUnseenPolicy() {
		q.warnOfUnseenPolicy()
		return nil
	}
	target := q.policyDeadLetterTarget()
	if target == "" {
		q.warnOfOverriddenPolicy()
		return nil
	}
	warning := fmt.Sprintf("the policy %q sends this queue's dead letters to %s", q.config.policyName(), target)
	if q.at.AllowsDeadLetters || !q.mayDeadLetter() {
		q.spec.Record(adapter.Warning("policy", "%s", warning))
		return nil
	}
	return brokers.Unsupported("warning: %s, so test messages could reach a real dead-letter queue. "+
		"Nothing was published. Use --set dead-letter=true for a scratch one, "+
		"a --prefix that the policy does not match, or --allow-dead-letters", warning)
}

// mayHaveUnseenPolicy reports whether a policy could apply without the run knowing. Nobody else sets
// policies on a stand-in, or on the lab unless its management API was named.
func (q *workQueue) mayHaveUnseenPolicy() bool {
	return q.config == nil && (q.at.Source == runs.Remote || q.at.Management != "")
}

// mayDeadLetter reports whether the queue could dead-letter a message of this run. At a limit of 0 no handler
// need fail for that: it is enough that a consumer leaves while it holds a message. Nor need one where
// a consumer can lose its connection by missing heartbeats.
func (q *workQueue) mayDeadLetter() bool {
	for _, name := range []string{"message-ttl", "max-length", "max-length-bytes", "consumer-timeout"} {
		if _, isSet := q.config.setting(name); isSet {
			return true
		}
	}
	return q.settings.MayFail || q.rules.Limit.Is(0) || q.settings.heartbeat > 0
}

func (q *workQueue) warnOfUnseenPolicy() {
	risk := "lower this queue's delivery limit"
	if q.queueType != quorum {
		risk = "limit this queue's length or its messages' age"
	}
	if q.names.deadLetterTarget() == "" {
		risk += ", or pass test messages on to a real dead-letter queue"
	}
	remedy := "--rabbitmq-management URL checks that first"
	if q.at.Management != "" {
		remedy = "the management API does not say"
	}
	q.spec.Record(adapter.Warning("policy", "a policy could %s; %s", risk, remedy))
}

// warnOfOverriddenPolicy is for a run that takes the dead letters only to learn what the queue
// removes. The user has not asked for that, and may count on the policy's dead-letter exchange.
func (q *workQueue) warnOfOverriddenPolicy() {
	if q.config == nil || q.names.removals == "" {
		return
	}
	policyAlone := queueConfig{Definition: q.config.Definition}
	if target := policyAlone.deadLetterTarget(); target != "" {
		const warning = "the policy %q would send what this queue removes to %s; " +
			"the run sends nothing there, and calls such a message expired or dropped"
		q.spec.Record(adapter.Warning("policy", warning, q.config.policyName(), target))
	}
}

// policyDeadLetterTarget names where a policy sends the queue's dead letters. It is empty if no policy is
// known to, or if the run takes the dead letters itself, since its argument comes before any policy.
func (q *workQueue) policyDeadLetterTarget() string {
	if q.config == nil || q.names.deadLetterTarget() != "" {
		return ""
	}
	return q.config.deadLetterTarget()
}
