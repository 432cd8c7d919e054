package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/kafka/internal/decoder"
	"ackscope/internal/hosting"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

// appHost is Kafka during a check of an app.
type appHost struct {
	*driver
	proxy    *clusterProxy
	producer *kgo.Client
	// made is nil on the user's own cluster.
	made *madeByApp
	// cluster is set by Serve, before any client can come.
	cluster atomic.Pointer[decoder.Cluster]

	// These are set by Choose.
	work            traffic.Subscription
	partition       decoder.Partition
	deadLetterTopic string // that of a share group, or empty
	// readUpTo has, for each partition, the offset from which a survey reads on. One that is missing starts at 0.
	readUpTo map[decoder.Partition]int64

	stored []hosting.Stored
}

var _ hosting.Host = (*appHost)(nil)

func openAppHost(ctx context.Context, at brokers.Endpoint, options hosting.Options) (hosting.Host, error) {
	d, err := dial(ctx, at)
	if err != nil {
		return nil, err
	}
	h := &appHost{driver: d, readUpTo: map[decoder.Partition]int64{}}
	if err := h.open(ctx, options); err != nil {
		return nil, errors.Join(err, h.Close(ctx))
	}
	return h, nil
}

func (h *appHost) open(ctx context.Context, options hosting.Options) (err error) {
	if options.Disposable {
		h.made, err = newMadeByApp(ctx, h.driver, options)
		if err != nil {
			return err
		}
	}
	h.producer, err = h.newClient("ackscope", kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0))
	if err != nil {
		return err
	}
	h.proxy, err = newClusterProxy(h.access, "")
	return err
}

func (h *appHost) URL() string { return h.proxy.bootstrap.Addr().String() }

func (h *appHost) Serve(ctx context.Context, observer traffic.Observer) {
	options := decoder.Options{Observer: observer, BodySize: traffic.WholeSize}
	if h.made != nil {
		options.OnUse = func(use decoder.Use) { h.made.note(ctx, use) }
		h.made.warnOfOldLab(ctx, observer)
	}
	cluster, serve := h.proxy.newCluster(ctx, options)
	h.cluster.Store(cluster)
	serve()
}

// IsSideQueue is false, since only its name tells a retry topic from any other.
func (h *appHost) IsSideQueue(string, string) bool { return false }

// Choose takes the first partition that the app fetches from. All messages go there, to queue behind the poison.
func (h *appHost) Choose(ctx context.Context, work traffic.Subscription) (hosting.Terms, error) {
	h.work = work
	h.partition = decoder.Partition{Topic: work.Queue}
	if fetched := h.cluster.Load().PartitionsOf(work); len(fetched) > 0 {
		h.partition.Number = fetched[0]
	}
	ends, err := h.admin.ListEndOffsets(ctx)
	// In the lab, another run may be removing a topic. Elsewhere one that is not listed could have old dead letters.
	if err != nil && (len(ends) == 0 || h.made == nil) {
		return hosting.Terms{}, explain("listing the topics' offsets", err)
	}
	ends.Each(func(end kadm.ListedOffset) {
		h.readUpTo[decoder.Partition{Topic: end.Topic, Number: end.Partition}] = end.Offset // -1 after an error
	})

	group := h.cluster.Load().Groups()[work.Group]
	if h.made != nil {
		h.made.noteShareGroups(h.cluster.Load().Groups())
	}
	switch {
	case work.Group == "":
		text := "a consumer with no group, which commits nothing"
		return hosting.Terms{Storage: runs.Log, Rules: runs.Rules{Offsets: true}, Text: text}, nil
	case group.IsShare:
		return h.shareTerms(ctx), nil
	}
	return h.groupTerms(ctx, group), nil
}

// groupSettings is empty if the user may not describe the group's configuration.
func (h *appHost) groupSettings(ctx context.Context) map[string]string {
	settings, _ := h.describeGroupConfig(ctx, h.nodes[0], h.work.Group)
	return settings
}

func milliseconds(setting string) time.Duration {
	length, _ := time.ParseDuration(setting + "ms")
	return length
}

// groupTerms gives the session timeout as the time that the broker waits, which it does for a member that has died.
func (h *appHost) groupTerms(ctx context.Context, group decoder.Group) hosting.Terms {
	session := group.SessionTimeout
	if session == 0 {
		session = milliseconds(h.groupSettings(ctx)["consumer.session.timeout.ms"])
	}
	text := "a consumer group with no delivery limit"
	if session > 0 {
		text += fmt.Sprint(", and a session timeout of ", session)
	}
	rules := runs.Rules{Offsets: true, TimeoutMillis: session.Milliseconds()}
	return hosting.Terms{Storage: runs.Log, Rules: rules, Text: text}
}

func (h *appHost) shareTerms(ctx context.Context) hosting.Terms {
	const stockLock = 30 * time.Second
	settings := h.groupSettings(ctx)
	limit, _ := strconv.Atoi(settings[limitConfig])
	limit = cmp.Or(limit, h.brokerNumber(ctx, "group."+limitConfig), defaultLimit)
	lock := cmp.Or(milliseconds(settings[lockConfig]), stockLock)
	h.deadLetterTopic = settings[deadLetterConfig]
	return hosting.Terms{
		Storage:      runs.Log,
		Rules:        runs.Rules{Limit: runs.Int(limit), Deliveries: limit, TimeoutMillis: lock.Milliseconds()},
		Text:         fmt.Sprintf("a share group, with a delivery limit of %d and a record lock of %s", limit, lock),
		KeepsGivenUp: true,
	}
}

// Publish gives the content type as a header, which is where frameworks look for it.
func (h *appHost) Publish(ctx context.Context, message hosting.Message) (key string, _ error) {
	record := &kgo.Record{Topic: h.partition.Topic, Partition: h.partition.Number, Value: message.Body}
	if message.Key != "" {
		record.Key = []byte(message.Key)
	}
	for _, header := range message.HeadersWithContentType("content-type") {
		record.Headers = append(record.Headers, kgo.RecordHeader{Key: header.Name, Value: []byte(header.Value)})
	}
	err := h.producer.ProduceSync(ctx, record).FirstErr()
	if errors.Is(err, kerr.MessageTooLarge) {
		return "", brokers.Invalid("a record of %d bytes is too large; give a smaller payload", len(record.Value))
	}
	if err != nil {
		return "", fmt.Errorf("producing to %s: %w", h.partition, err)
	}
	return decoder.KeyOf(h.partition, record.Offset), nil
}

// Survey reads what is new in the topics that the app has produced to.
func (h *appHost) Survey(ctx context.Context) (survey hosting.Survey, err error) {
	cluster := h.cluster.Load()
	topics := cluster.Produced()
	if h.deadLetterTopic != "" {
		topics = append(topics, h.deadLetterTopic)
	}
	for _, topic := range topics {
		if err := h.readNewRecords(ctx, topic); err != nil {
			survey.BlindToCopies = fmt.Sprintf("%s could not be read: %v", topic, err)
		}
	}
	for _, stored := range h.stored {
		stored.Consumed = cluster.IsSubscribed(stored.Queue)
		survey.Stored = append(survey.Stored, stored)
	}
	if cluster.Groups()[h.work.Group].IsShare {
		survey.Backlog, err = h.shareBacklog(ctx)
	}
	return survey, err
}

func (h *appHost) readNewRecords(ctx context.Context, topic string) error {
	const mostRecords = 10_000
	ends, err := h.admin.ListCommittedOffsets(ctx, topic)
	if err != nil {
		return err
	}
	for number, end := range ends[topic] {
		partition := decoder.Partition{Topic: topic, Number: number}
		from := h.readUpTo[partition]
		if end.Err != nil || end.Offset <= from {
			continue
		}
		if from < 0 && h.made == nil {
			return errors.New("its end was not known before the check")
		}
		from = max(from, 0)
		if int64(len(h.stored))+end.Offset-from > mostRecords {
			return errors.New("it has too many new records")
		}
		records, err := h.readRange(ctx, topicPartition{topic: topic, partition: number}, from, end.Offset)
		if err != nil {
			return err
		}
		for _, record := range records {
			key := decoder.KeyOf(partition, record.Offset)
			h.stored = append(h.stored, hosting.Stored{Queue: topic, Key: key, Body: record.Value})
		}
		h.readUpTo[partition] = end.Offset
	}
	return nil
}

// shareBacklog is the lag, which counts the records that are neither accepted nor archived.
func (h *appHost) shareBacklog(ctx context.Context) (runs.OptInt, error) {
	state, err := h.readGroup(ctx, h.work.Group, typeShare)
	if err != nil {
		return runs.OptInt{}, explain("describing the share group", err)
	}
	return runs.Int(state.partitions[topicPartition{topic: h.partition.Topic, partition: h.partition.Number}].lag), nil
}

func (h *appHost) Close(ctx context.Context) (err error) {
	if h.proxy != nil {
		_ = h.proxy.bootstrap.Close() // Serve has, unless it never ran
	}
	if h.producer != nil {
		h.producer.Close()
	}
	if h.made != nil {
		if cluster := h.cluster.Load(); cluster != nil {
			h.made.noteShareGroups(cluster.Groups())
		}
		err = h.made.remove(ctx)
	}
	h.client.Close()
	return err
}
