package kafka

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers"
	"ackscope/brokers/internal/adaptertest"
	"ackscope/runs"
	"ackscope/runs/witness"
)

// watchedCluster is a fake cluster with a watcher on it.
type watchedCluster struct {
	*kfake.Cluster
	watcher *groupWatcher
}

// newWatchedCluster starts a cluster that has the topic orders and the given ones, and no group.
func newWatchedCluster(t *testing.T, nodes int, topics ...string) watchedCluster {
	cluster, err := kfake.NewCluster(kfake.NumBrokers(nodes), kfake.SeedTopics(1, append(topics, "orders")...))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(cluster.Close)
	watcher, err := Watch(t.Context(), brokers.Endpoint{Address: cluster.ListenAddrs()[0]})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(watcher.Close)
	return watchedCluster{Cluster: cluster, watcher: watcher.(*groupWatcher)}
}

// createGroup makes a group by committing an offset for it.
func (c watchedCluster) createGroup(t *testing.T, group string) {
	var offsets kadm.Offsets
	offsets.AddOffset("orders", 0, 0, -1)
	if err := c.watcher.admin.CommitAllOffsets(t.Context(), group, offsets); err != nil {
		t.Fatal(err)
	}
}

// listOnly makes every node list just these groups, for as long as moving returns true.
func (c watchedCluster) listOnly(groups []string, moving func() bool) {
	c.ControlKey(kmsg.ListGroups.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		c.KeepControl()
		if !moving() {
			return nil, nil, false
		}
		response := request.ResponseKind().(*kmsg.ListGroupsResponse)
		for _, group := range groups {
			response.Groups = append(response.Groups, kmsg.ListGroupsResponseGroup{Group: group})
		}
		return response, nil, true
	})
}

// A real broker creates __consumer_offsets when it gets its first FindCoordinator request.
func TestAWatchLooksForNoCoordinatorOnAClusterThatNeverHadAGroup(t *testing.T) {
	cluster := newWatchedCluster(t, 1)
	cluster.ControlKey(kmsg.FindCoordinator.Int16(), func(kmsg.Request) (kmsg.Response, error, bool) {
		t.Error("the watch looked for a coordinator")
		return nil, nil, false
	})
	if _, err := cluster.watcher.Find(t.Context(), []string{"billing"}); !errors.Is(err, brokers.ErrInvalid) {
		t.Errorf("got %v, want to hear that there is no such group", err)
	}
}

func TestAWatchWaitsForAGroupThatMovesToANewCoordinator(t *testing.T) {
	for name, c := range map[string]struct {
		topics      []string
		otherGroups []string
		foundBefore bool
	}{
		"the offsets topic is listed": {topics: []string{"__consumer_offsets"}},
		"another group is listed":     {otherGroups: []string{"audit"}},
		"the group was found before":  {foundBefore: true},
	} {
		t.Run(name, func(t *testing.T) {
			cluster := newWatchedCluster(t, 1, c.topics...)
			cluster.createGroup(t, "billing")
			if c.foundBefore {
				if _, err := cluster.watcher.Find(t.Context(), []string{"billing"}); err != nil {
					t.Fatal(err)
				}
			}

			// The move ends once the new coordinator has said that it is loading the group.
			var loaded atomic.Bool
			cluster.listOnly(c.otherGroups, func() bool { return !loaded.Load() })
			cluster.ControlKey(kmsg.OffsetFetch.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				loaded.Store(true)
				response := request.ResponseKind().(*kmsg.OffsetFetchResponse)
				response.Groups = []kmsg.OffsetFetchResponseGroup{
					{Group: "billing", ErrorCode: kerr.CoordinatorLoadInProgress.Code},
				}
				return response, nil, true
			})
			if _, err := cluster.watcher.Find(t.Context(), []string{"billing"}); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestAWatchThatSeesNoSignOfAnyGroupListsThemAgain(t *testing.T) {
	const nodes = 2
	cluster := newWatchedCluster(t, nodes)
	cluster.createGroup(t, "billing")
	var listings atomic.Int32
	cluster.listOnly(nil, func() bool { return listings.Add(1) <= nodes })
	if _, err := cluster.watcher.Find(t.Context(), []string{"billing"}); err != nil {
		t.Error(err)
	}
}

func TestAWatchWarnsOfLagThatMakesNoProgress(t *testing.T) {
	// The duration between these two depends on the machine.
	const poisonStart = "Suspicion of a poison record: test p0 has stood at offset 1 for "
	const poisonEnd = ", with a lag of 2. If commits lag the handler, as on a timer, the culprit lies in the offsets " +
		"1 to 2. A member that has died looks the same, until its session timeout."
	for _, setup := range Setups() {
		t.Run(setup.Name, func(t *testing.T) {
			f := adaptertest.New(t, Describe(), setup.Name, adaptertest.InFlight(1))
			consumer := f.Join("c1")
			f.Publish(3)
			f.Receive(consumer, 0)
			f.Must(consumer.Ack(f.Ctx))

			watcher, err := Watch(f.Ctx, f.Endpoint)
			f.Must(err)
			defer watcher.Close()
			rules, err := watcher.Find(f.Ctx, []string{"test-main"})
			f.Must(err)
			journal := runs.NewJournal()
			w := witness.New(journal, rules)
			warns := func(patience time.Duration, start, end string) bool {
				f.Must(watcher.Poll(f.Ctx, w, patience))
				return slices.ContainsFunc(journal.Since(0), func(event runs.Event) bool {
					matches := strings.HasPrefix(event.Text, start) && strings.HasSuffix(event.Text, end)
					return event.Kind == runs.KindWarning && matches
				})
			}

			if warns(time.Hour, poisonStart, poisonEnd) {
				t.Error("it warned before its patience had run out")
			}
			if !warns(0, poisonStart, poisonEnd) {
				t.Errorf("with a member, the journal is %+v", journal.Since(0))
			}
			f.Must(consumer.Leave(f.Ctx))
			if !setup.Offsets {
				return // unlike Kafka, kfake drops a share group when its last member leaves the stand-in
			}
			if !warns(0, "The group has no member", "a lag of 2 waits for one.") {
				t.Errorf("with no member, the journal is %+v", journal.Since(0))
			}
		})
	}
}
