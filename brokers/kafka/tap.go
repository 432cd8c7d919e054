package kafka

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"ackscope/brokers"
	"ackscope/brokers/kafka/internal/decoder"
	"ackscope/internal/traffic"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// offsetPollInterval is how often a tap compares the groups' offsets with what it has seen.
const offsetPollInterval = 2 * time.Second

// tapServer is a proxy in front of a cluster. It is listening, and takes clients once Serve is called.
type tapServer struct {
	*driver
	proxy   *clusterProxy
	options brokers.TapOptions
}

var _ brokers.Tap = tapServer{}

// openTap asks the cluster only for its version, which needs no login. Each consumer brings its own.
func openTap(ctx context.Context, at brokers.Endpoint, options brokers.TapOptions) (brokers.Tap, error) {
	d, err := newDriver(at)
	if err != nil {
		return nil, err
	}
	if err := d.learnVersion(ctx); err != nil {
		d.client.Close()
		return nil, err
	}
	p, err := newClusterProxy(d.access, options.Listen)
	if err != nil {
		d.client.Close()
		return nil, err
	}
	return tapServer{driver: d, proxy: p, options: options}, nil
}

// learnVersion reads the cluster's features. It does so without a login too, unless one was given and is wrong.
func (d *driver) learnVersion(ctx context.Context) error {
	asking, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
	defer cancel()
	found, err := readFeatures(asking, d.client)
	isKnown := err == nil
	wasHungUpOn := errors.As(err, new(*kgo.ErrFirstReadEOF))
	if wasHungUpOn && d.access.login == nil {
		found, isKnown = readFeaturesBeforeLogin(ctx, d.access)
	}
	if !isKnown {
		return d.access.explainDial(err)
	}
	d.features = found
	return nil
}

func (t tapServer) Address() string { return t.proxy.bootstrap.Addr().String() }

func (t tapServer) Serve(ctx context.Context, w *witness.Witness) {
	defer t.client.Close()
	options := decoder.Options{Observer: traffic.ToWitness(w), BodySize: traffic.BodySizeOfTap(t.options.Bodies)}
	cluster, serve := t.proxy.newCluster(ctx, options)
	var serving sync.WaitGroup
	serving.Go(serve)
	for sleep(ctx, offsetPollInterval) == nil {
		t.lookForBypass(ctx, cluster, w)
	}
	serving.Wait()
}

// lookForBypass reads the offsets of the groups that use the tap. A client that has got past it shows in no other way.
func (t tapServer) lookForBypass(ctx context.Context, cluster *decoder.Cluster, w *witness.Witness) {
	const warning = "offsets unread"
	for id, group := range cluster.Groups() {
		if group.IsShare || !cluster.HasConnectedMember(id) {
			continue
		}
		asking, cancel := context.WithTimeout(ctx, brokers.DialTimeout)
		offsets, err := t.admin.FetchOffsets(asking, id)
		cancel()
		if err != nil && t.at.Source == runs.Remote {
			w.Warn(warning, "The tap cannot read the groups' offsets, so it may miss a client that has got past it. "+
				"If the cluster needs a login, give one with --kafka-config.")
			return
		}
		w.Warn(warning, "")
		offsets.Each(func(stored kadm.OffsetResponse) {
			if stored.Err == nil && stored.At >= 0 {
				cluster.NoteStoredOffset(id, decoder.Partition{Topic: stored.Topic, Number: stored.Partition}, stored.At)
			}
		})
	}
}
