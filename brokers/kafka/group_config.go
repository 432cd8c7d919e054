package kafka

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

// groupSetting is one entry of a group's configuration, which kadm cannot alter.
type groupSetting struct {
	group, name, value string
	stock              string // what a stock broker allows, if it has bounds
}

// configure applies settings to one group, and returns its whole configuration once every node serves them.
func (d *driver) configure(ctx context.Context, settings []groupSetting) (inEffect map[string]string, err error) {
	for _, setting := range settings {
		err := d.noteMade(brokers.Resource{Kind: kindSetting, Name: setting.name, Of: setting.group}, d.alter(ctx, setting, kmsg.IncrementalAlterConfigOpSet))
		if errors.Is(err, brokers.ErrInvalid) && setting.stock != "" {
			return nil, fmt.Errorf("%w (a stock broker allows %s)", err, setting.stock)
		}
		if err != nil {
			return nil, err
		}
	}
	last := settings[len(settings)-1]
	for _, node := range d.nodes {
		if err := adapter.Until(ctx, func() (_ bool, err error) {
			inEffect, err = d.describe(ctx, node, last.group)
			return inEffect[last.name] == last.value, err
		}); err != nil {
			return nil, explain("reading the group's configuration", err, "")
		}
	}
	return inEffect, nil
}

func (d *driver) alter(ctx context.Context, setting groupSetting, op kmsg.IncrementalAlterConfigOp) error {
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
	response, err := request.RequestWith(ctx, d.client)
	if err != nil || len(response.Resources) == 0 {
		return explain(doing, err, "")
	}
	result := response.Resources[0]
	return explain(doing, kerr.ErrorForCode(result.ErrorCode), orEmpty(result.ErrorMessage))
}

func (d *driver) describe(ctx context.Context, node int32, group string) (map[string]string, error) {
	request := kmsg.NewPtrDescribeConfigsRequest()
	request.Resources = []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: group}}
	response, err := request.RequestWith(ctx, d.client.Broker(int(node)))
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
