package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/brokers/internal/adapter"
)

const (
	kindTopic         = "topic"
	kindConsumerGroup = "consumer group"
	kindShareGroup    = "share group"
	kindSetting       = "setting"
)

func retryTopic(spec brokers.Spec) string { return spec.Name + "-retry" }

// deadLetterTopic has the prefix that a stock cluster insists on.
func deadLetterTopic(spec brokers.Spec) string { return "dlq." + spec.Name }

func groupID(spec brokers.Spec, reader string) string { return spec.Name + "-" + reader }

func groupCreates(spec brokers.Spec) []brokers.Resource {
	all := []brokers.Resource{{Kind: kindTopic, Name: spec.Name}}
	if spec.Settings.OnFail == adapter.VerbSetAside {
		all = append(all, brokers.Resource{Kind: kindTopic, Name: retryTopic(spec)})
	}
	for _, reader := range spec.Readers {
		all = append(all, brokers.Resource{Kind: kindConsumerGroup, Name: groupID(spec, reader)})
	}
	return all
}

func shareCreates(spec brokers.Spec) []brokers.Resource {
	all := []brokers.Resource{{Kind: kindTopic, Name: spec.Name}}
	if spec.Settings.DeadLetter {
		all = append(all, brokers.Resource{Kind: kindTopic, Name: deadLetterTopic(spec)})
	}
	for _, reader := range spec.Readers {
		id := groupID(spec, reader)
		all = append(all, brokers.Resource{Kind: kindShareGroup, Name: id})
		for _, setting := range shareSettings(spec, id) {
			all = append(all, brokers.Resource{Kind: kindSetting, Name: setting.name, Of: id})
		}
	}
	return all
}

// Remove takes the groups first, and their settings too, which outlive them.
func (d *driver) Remove(ctx context.Context, resources []brokers.Resource) error {
	var errs []error
	for _, kind := range []string{kindConsumerGroup, kindShareGroup, kindSetting, kindTopic} {
		for _, r := range resources {
			if r.Kind == kind && ctx.Err() == nil {
				errs = append(errs, d.remove(ctx, r))
			}
		}
	}
	return cmp.Or(errors.Join(errs...), ctx.Err())
}

func (d *driver) remove(ctx context.Context, r brokers.Resource) (err error) {
	switch r.Kind {
	case kindConsumerGroup:
		err = d.deleteGroup(ctx, r.Name, (&consumerGroup{group: group{driver: d, id: r.Name}}).dismissDead)
	case kindShareGroup:
		err = d.deleteGroup(ctx, r.Name, (&shareGroup{group: group{driver: d, id: r.Name}}).dismissDead)
	case kindSetting:
		// A setting that the broker does not know was never made.
		if err := d.alter(ctx, groupSetting{group: r.Of, name: r.Name}, kmsg.IncrementalAlterConfigOpDelete); !errors.Is(err, brokers.ErrInvalid) {
			return err
		}
	case kindTopic:
		_, err = d.admin.DeleteTopic(ctx, r.Name)
	}
	if errors.Is(err, kerr.UnknownTopicOrPartition) || errors.Is(err, kerr.GroupIDNotFound) {
		return nil
	}
	return explain(fmt.Sprint("deleting the ", r), err, "")
}

// deleteGroup dismisses crashed members, whom the group would otherwise keep for a whole session timeout.
func (d *driver) deleteGroup(ctx context.Context, id string, dismissDead func(context.Context) error) error {
	// The coordinator may not have heard yet that the last member has left.
	return adapter.Until(ctx, func() (bool, error) {
		_, err := d.admin.DeleteGroup(ctx, id)
		if errors.Is(err, kerr.NonEmptyGroup) {
			return false, dismissDead(ctx)
		}
		return true, err
	})
}

// noteMade keeps a resource for Close, unless the broker has said that it would not make it.
func (d *driver) noteMade(r brokers.Resource, err error) error {
	if !errors.Is(err, brokers.ErrDenied) && !errors.Is(err, brokers.ErrInvalid) {
		d.made = append(d.made, r)
	}
	return err
}

// noteGroup comes before a group's first member, and waits for its coordinator, which a new cluster makes on first use.
func (d *driver) noteGroup(ctx context.Context, kind, id string) error {
	err := adapter.Until(ctx, func() (bool, error) {
		err := outlast(ctx, d.patience, func() error { return d.admin.FindGroupCoordinators(ctx, id).Error() })
		return err == nil, unlessRetriable(err)
	})
	if err != nil {
		return explain("finding the group's coordinator", err, "")
	}
	return d.noteMade(brokers.Resource{Kind: kind, Name: id}, nil)
}

func (d *driver) Close(ctx context.Context) error {
	defer d.client.Close()
	return d.Remove(ctx, d.made)
}
