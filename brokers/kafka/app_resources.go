package kafka

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kadm"

	"ackscope/brokers"
	"ackscope/brokers/kafka/internal/decoder"
	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
)

// madeByApp keeps account of the topics and groups that an app makes on a disposable cluster. Kafka has nothing
// like a vhost, so those are the ones that the app names and that did not exist before.
type madeByApp struct {
	*driver
	options hosting.Options

	groupsBefore map[string]string
	// recordsBefore counts the records of each topic that existed.
	recordsBefore map[string]int64

	mu        sync.Mutex
	observer  traffic.Observer
	resources []brokers.Resource
	// borrowed lists the topics that existed and were empty. They stay, and are emptied again.
	borrowed []string
	ensured  map[string]bool
}

func newMadeByApp(ctx context.Context, d *driver, options hosting.Options) (*madeByApp, error) {
	m := &madeByApp{driver: d, options: options, recordsBefore: map[string]int64{}, ensured: map[string]bool{}}
	var err error
	m.groupsBefore, err = d.listGroupTypes(ctx)
	if err != nil {
		return nil, err
	}
	// Another run may remove a topic between the requests, which is no error here.
	starts, _ := d.admin.ListStartOffsets(ctx)
	ends, err := d.admin.ListEndOffsets(ctx)
	if err != nil && len(ends) == 0 {
		return nil, explain("listing the topics", err)
	}
	ends.Each(func(end kadm.ListedOffset) {
		m.recordsBefore[end.Topic] += end.Offset - starts[end.Topic][end.Partition].Offset
	})
	return m, nil
}

// warnOfOldLab is for a lab that an earlier release has started.
func (m *madeByApp) warnOfOldLab(ctx context.Context, observer traffic.Observer) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.observer = observer
	if m.brokerSetting(ctx, "auto.create.topics.enable") == "false" {
		observer.Warn("topics", "This lab's Kafka does not create a topic on first use, as a stock one does. "+
			"Restart it with `ackscope lab down kafka` and `ackscope lab up kafka`.")
	}
}

// note is called before the request that names a topic or a group goes to the broker.
func (m *madeByApp) note(ctx context.Context, use decoder.Use) {
	m.mu.Lock()
	defer m.mu.Unlock()
	records, topicExisted := m.recordsBefore[use.Topic]
	switch {
	case use.Group != "" && m.groupsBefore[use.Group] == "":
		m.add(kindConsumerGroup, use.Group)
	case use.Group != "" || strings.HasPrefix(use.Topic, "__"):
	case !topicExisted:
		m.add(kindTopic, use.Topic)
		if use.ByConsumer && !m.ensured[use.Topic] {
			// Some consumers wait for a producer to create their topic. If this fails, the client's own request says why.
			m.ensured[use.Topic] = true
			_, _ = m.admin.CreateTopic(ctx, -1, -1, nil, use.Topic)
		}
	case records > 0 && use.ByConsumer:
		m.observer.Warn("old records", "The topic "+use.Topic+" had records before this check, which the app may get too. "+
			"They stay, and so do the check's. `ackscope lab down kafka` empties the lab.")
	case records == 0 && !slices.Contains(m.borrowed, use.Topic):
		m.borrowed = append(m.borrowed, use.Topic)
	}
}

func (m *madeByApp) add(kind, name string) {
	isSame := func(r brokers.Resource) bool { return r.Name == name && (r.Kind == kindTopic) == (kind == kindTopic) }
	if !slices.ContainsFunc(m.resources, isSame) {
		m.resources = append(m.resources, brokers.Resource{Kind: kind, Name: name, Of: m.options.Name})
		m.options.Note(m.resources)
	}
}

// noteShareGroups corrects the kind of each, which the search for a coordinator does not show.
func (m *madeByApp) noteShareGroups(groups map[string]decoder.Group) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, resource := range m.resources {
		if resource.Kind == kindConsumerGroup && groups[resource.Name].IsShare {
			m.resources[i].Kind = kindShareGroup
			m.options.Note(m.resources)
		}
	}
}

func (m *madeByApp) remove(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	err := m.Remove(ctx, m.resources)
	if len(m.borrowed) == 0 {
		return err
	}
	ends, emptyErr := m.admin.ListEndOffsets(ctx, m.borrowed...)
	if emptyErr == nil {
		_, emptyErr = m.admin.DeleteRecords(ctx, ends.Offsets())
	}
	return errors.Join(err, explain("emptying the topics", emptyErr))
}
