package rabbitmq

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"ackscope/runs"
)

// queueConfig is what governs a queue, as the management API shows it: its own arguments, and the policies that apply.
type queueConfig struct {
	Type           string    `json:"type"`
	Arguments      keyValues `json:"arguments"`
	Policy         string    `json:"policy"`
	OperatorPolicy string    `json:"operator_policy"`
	// Definition is the two policies merged. It is empty where none applies, and nil where the API does not say.
	Definition keyValues `json:"effective_policy_definition"`
}

// keyValues are a queue's arguments or a policy's definition, with each value as text.
type keyValues map[string]string

// UnmarshalJSON takes an object, or the empty list that Erlang writes for an empty one. Only null leaves the map nil.
func (kv *keyValues) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	*kv = keyValues{}
	if data[0] != '{' {
		return nil
	}
	// A KnobValue is a string that also takes a number or a boolean.
	var values map[string]runs.KnobValue
	err := json.Unmarshal(data, &values)
	for name, value := range values {
		(*kv)[name] = string(value)
	}
	return err
}

// showsPolicy reports whether the API has said which policy applies, even if that is none.
func (c queueConfig) showsPolicy() bool { return c.Definition != nil }

// setting returns the value in effect for a policy's key, such as "message-ttl". The queue's own argument comes first.
func (c queueConfig) setting(name string) (value string, isSet bool) {
	if value, isArgument := c.Arguments["x-"+name]; isArgument {
		return value, true
	}
	value, isSet = c.Definition[name]
	return value, isSet
}

// kind is the queue's type. One that was declared with none is taken to be classic, as it is by default.
func (c queueConfig) kind() queueType {
	return queueType(cmp.Or(c.Type, c.Arguments["x-queue-type"], string(classic)))
}

// duration is a setting in milliseconds, or 0 if it is not set.
func (c queueConfig) duration(name string) time.Duration {
	milliseconds, _ := c.setting(name)
	length, _ := time.ParseDuration(milliseconds + "ms")
	return length
}

// limit is the delivery limit of a quorum queue on that version. It is unset where there is none.
func (c queueConfig) limit(version string) runs.OptInt {
	var given []runs.OptInt
	for _, text := range []string{c.Arguments["x-delivery-limit"], c.Definition["delivery-limit"]} {
		if limit, err := strconv.Atoi(text); err == nil {
			given = append(given, runs.Int(limit))
		}
	}
	return limitInEffect(version, given...)
}

// deadLetterTarget names the queue or the exchange that gets the dead letters. It is empty if there is none.
func (c queueConfig) deadLetterTarget() string {
	exchange, hasExchange := c.setting("dead-letter-exchange")
	key, hasKey := c.setting("dead-letter-routing-key")
	switch {
	case !hasExchange:
		return ""
	case exchange == "" && hasKey: // the default exchange routes by the name of a queue
		return fmt.Sprintf("the queue %q", key)
	}
	return fmt.Sprintf("the exchange %q", exchange)
}

// policyName is "POLICY + OPERATOR-POLICY", or the one of them that applies, or empty.
func (c queueConfig) policyName() string {
	return strings.Trim(c.Policy+" + "+c.OperatorPolicy, " +")
}

// policyEvent is the journal's record of the policy.
func (c queueConfig) policyEvent() runs.Event {
	event := runs.Event{Kind: runs.KindPolicy, Name: c.policyName()}
	if len(c.Definition) > 0 {
		event.Headers = runs.Headers(c.Definition)
	}
	return event
}
