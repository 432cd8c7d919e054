package kafka

import (
	"context"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/internal/adapter"
)

// groupSetting is one entry of a group's configuration, which kadm cannot alter.
type groupSetting struct{ group, name, value string }

// configure applies settings to one group, and returns its whole configuration once the broker serves them.
func (t *topic) configure(ctx context.Context, settings []groupSetting) (inEffect map[string]string, err error) {
	for _, setting := range settings {
		t.settings = append(t.settings, setting)
		if err := t.alter(ctx, setting, kmsg.IncrementalAlterConfigOpSet); err != nil {
			return nil, err
		}
	}
	last := settings[len(settings)-1]
	err = adapter.Until(ctx, func() (_ bool, err error) {
		inEffect, err = t.describe(ctx, last.group)
		return inEffect[last.name] == last.value, err
	})
	return inEffect, explain("reading the group's configuration", err, "")
}

func (t *topic) alter(ctx context.Context, setting groupSetting, op kmsg.IncrementalAlterConfigOp) error {
	change := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: setting.name, Op: op}
	doing := fmt.Sprintf("removing %s from the group %s", setting.name, setting.group)
	if op == kmsg.IncrementalAlterConfigOpSet {
		change.Value = &setting.value
		doing = fmt.Sprintf("setting %s to %s", setting.name, setting.value)
	}
	request := kmsg.NewPtrIncrementalAlterConfigsRequest()
	request.Resources = []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: setting.group,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{change},
	}}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil || len(response.Resources) == 0 {
		return explain(doing, err, "")
	}
	result := response.Resources[0]
	return explain(doing, kerr.ErrorForCode(result.ErrorCode), orEmpty(result.ErrorMessage))
}

func (t *topic) describe(ctx context.Context, group string) (map[string]string, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group}}
	response, err := request.RequestWith(ctx, t.client)
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for _, resource := range response.Resources {
		if err := kerr.ErrorForCode(resource.ErrorCode); err != nil {
			return nil, err
		}
		for _, config := range resource.Configs {
			values[config.Name] = orEmpty(config.Value)
		}
	}
	return values, nil
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}
