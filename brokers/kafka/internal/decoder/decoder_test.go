package decoder

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/internal/proxy/proxytest"
	"ackscope/runs"
)

func TestFetchesAndCommitsGiveAnswers(t *testing.T) {
	small, large := batchOf(0, 7), batchOf(0, 1000)
	seeksBack := slices.Repeat(join(fetches(1, small), fetches(7, nil)), 3)
	transaction := func(isCommitted bool) []turn {
		wanted := []kmsg.TxnOffsetCommitRequestTopic{
			{Topic: "orders", Partitions: []kmsg.TxnOffsetCommitRequestTopicPartition{{Offset: 7}}},
		}
		return join(
			exchangeOf(3, &kmsg.TxnOffsetCommitRequest{Group: "billing", Topics: wanted}, &kmsg.TxnOffsetCommitResponse{}),
			exchangeOf(3, &kmsg.EndTxnRequest{Commit: isCommitted}, &kmsg.EndTxnResponse{}))
	}
	crash := func(member string) []turn { return join(joins(member), fetches(1, small)) }

	for name, c := range map[string]struct {
		connections [][]turn
		want        runs.Counters
		warning     string // a part of the only one in force, or empty for none
	}{
		"an idle consumer repeats its offset": {
			[][]turn{join(joins("a"), fetches(0, nil), fetches(0, nil), fetches(-1, small), fetches(7, nil), commits(7))},
			runs.Counters{"commit": 7}, "",
		},
		"a large fetch is counted, up to the commit": {
			[][]turn{join(joins("a"), fetches(10, slices.Concat(large, batchOf(1000, 1100)[:90])), commits(500), commits(900))},
			runs.Counters{"commit": 890}, "",
		},
		"a seek blames only the record that it asks for": {
			[][]turn{join(joins("a"), fetches(0, small), commits(1), seeksBack)},
			runs.Counters{"commit": 1, "seek": 3}, "seeking back to the record with offset 1 of orders p0",
		},
		"a seek within a large fetch": {
			[][]turn{join(joins("a"), fetches(0, large), fetches(600, large), commits(1000))},
			runs.Counters{"commit": 1000, "seek": 1}, "",
		},
		"retries that end in a commit": {
			[][]turn{join(joins("a"), fetches(0, small), seeksBack, commits(7))},
			runs.Counters{"commit": 7, "seek": 3}, "offset 1 of orders p0 4 times, and then committed past it",
		},
		"a commit as a member leaves in the middle of a fetch": {
			[][]turn{
				join(joins("a"), fetches(0, small), commits(2), leaves("a")),
				join(joins("b"), fetches(2, small), commits(7)),
			},
			runs.Counters{"commit": 7, "left the group": 1}, "committed the record with offset 1 of orders p0, and went away",
		},
		"a clean restart": {
			[][]turn{
				join(joins("a"), fetches(0, small), commits(7), commits(7), leaves("a")),
				join(joins("b"), fetches(7, batchOf(7, 9)), commits(9)),
			},
			runs.Counters{"commit": 9}, "",
		},
		"crashes at one offset": {
			[][]turn{crash("a"), crash("b"), crash("c"), crash("d")},
			runs.Counters{"disconnected": 3}, "crash loop",
		},
		"a new member begins at the end": {
			[][]turn{crash("a"), join(joins("b"), fetches(7, nil))},
			runs.Counters{"passed over": 6}, "",
		},
		"a commit that the broker refuses": {[][]turn{join(joins("a"), fetches(0, small), commitsWith(7, 27))}, nil, ""},
		"a transaction that is aborted":    {[][]turn{join(joins("a"), fetches(0, small), transaction(false))}, nil, ""},
		"a transaction that is committed": {
			[][]turn{join(joins("a"), fetches(0, small), transaction(true))}, runs.Counters{"commit": 7}, "",
		},
		"a fetch after the member has left": {[][]turn{join(joins("a"), leaves("a"), fetches(0, small))}, nil, ""},
		"no group": {
			[][]turn{fetches(0, large)}, runs.Counters{"auto-ack": 1000}, "sends no acks or commits",
		},
		"fetches that went elsewhere": {[][]turn{join(joins("a"), commits(3), commits(9))}, nil, "has got past"},
	} {
		result := decode(c.connections...)
		if !reflect.DeepEqual(result.Answers, c.want) {
			t.Errorf("%s: the answers are %v, want %v", name, result.Answers, c.want)
		}
		warnings := runs.InForce(result.Warnings)
		if len(warnings) != min(len(c.warning), 1) || (c.warning != "" && !strings.Contains(warnings[0].Text, c.warning)) {
			t.Errorf("%s: it warns of %v, want %q", name, warnings, c.warning)
		}
	}
}

// shareScript has a member acquire many records, release one, get that again and reject it.
func shareScript() []turn {
	type batch = kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch
	type acquired = kmsg.ShareFetchResponseTopicPartitionAcquiredRecord
	fetch := func(acks []batch, got ...acquired) []turn {
		wanted := []kmsg.ShareFetchRequestTopicPartition{{AcknowledgementBatches: acks}}
		fetched := []kmsg.ShareFetchResponseTopicPartition{{Records: batchOf(0, 100), AcquiredRecords: got}}
		return exchangeOf(1,
			&kmsg.ShareFetchRequest{GroupID: new("billing"), MemberID: new("a"),
				Topics: []kmsg.ShareFetchRequestTopic{{TopicID: ordersID, Partitions: wanted}}},
			&kmsg.ShareFetchResponse{Topics: []kmsg.ShareFetchResponseTopic{{TopicID: ordersID, Partitions: fetched}}})
	}
	const accept, release, reject, renew = 1, 2, 3, 4
	return join(
		fetch(nil, acquired{FirstOffset: 0, LastOffset: 89, DeliveryCount: 1}),
		fetch([]batch{
			{FirstOffset: 0, LastOffset: 86, AcknowledgeTypes: []int8{accept}},
			{FirstOffset: 87, LastOffset: 89, AcknowledgeTypes: []int8{accept, release, renew}},
		}, acquired{FirstOffset: 88, LastOffset: 88, DeliveryCount: 2}),
		fetch([]batch{{FirstOffset: 88, LastOffset: 89, AcknowledgeTypes: []int8{reject, accept}}}),
	)
}

func TestAShareGroupAnswersEachRecord(t *testing.T) {
	result := decode(shareScript())
	if want := (runs.Counters{"accept": 89, "release": 1, "reject": 1}); !reflect.DeepEqual(result.Answers, want) {
		t.Errorf("the answers are %v", result.Answers)
	}
	if failing := result.Failing; failing.ID != "offset 88 of orders p0" || failing.Attempts != 2 ||
		failing.Fate != runs.Archived {
		t.Errorf("the failing record is %+v", failing)
	}
	if seen := result.Gauges[runs.GaugeMessages]; seen != 90 {
		t.Errorf("it saw %d records", seen)
	}
}

func TestNoResponseKeepsTheAddressOfANode(t *testing.T) {
	const host, port = "node", 9092
	for _, c := range []struct {
		first    int16 // the first version that has the address
		response kmsg.Response
	}{
		{0, &kmsg.MetadataResponse{Brokers: []kmsg.MetadataResponseBroker{{Host: host, Port: port}}}},
		{0, &kmsg.FindCoordinatorResponse{
			Host: host, Port: port, Coordinators: []kmsg.FindCoordinatorResponseCoordinator{{Host: host, Port: port}},
		}},
		{0, &kmsg.DescribeClusterResponse{Brokers: []kmsg.DescribeClusterResponseBroker{{Host: host, Port: port}}}},
		{16, &kmsg.FetchResponse{Brokers: []kmsg.FetchResponseBroker{{Host: host, Port: port}}}},
		{10, &kmsg.ProduceResponse{Brokers: []kmsg.ProduceResponseBroker{{Host: host, Port: port}}}},
		{0, &kmsg.ShareFetchResponse{NodeEndpoints: []kmsg.ShareFetchResponseNodeEndpoint{{Host: host, Port: port}}}},
		{0, &kmsg.ShareAcknowledgeResponse{
			NodeEndpoints: []kmsg.ShareAcknowledgeResponseNodeEndpoint{{Host: host, Port: port}},
		}},
	} {
		for version := c.first; version <= c.response.MaxVersion(); version++ {
			request := c.response.RequestKind()
			if produce, isProduce := request.(*kmsg.ProduceRequest); isProduce {
				produce.Acks = 1
			}
			turns := exchangeOf(version, request, c.response)
			_, connect := newScripted()
			toClient, _ := proxytest.Play(connect(), turns, 3)

			hasRightSize := len(toClient) > headLength && int(toClient[sizeLength-1]) == len(toClient)-sizeLength
			if !hasRightSize || bytes.Contains(toClient, []byte(host)) || !bytes.Contains(toClient, []byte("proxy.example")) {
				t.Errorf("%s v%d comes out as %q", kmsg.NameForKey(c.response.Key()), version, toClient)
			}
		}
	}
}

func TestBytesAndAnswersAreTheSameHoweverTheyAreSplit(t *testing.T) {
	// A Produce with acks=0 gets no response, and an old SASL login sends tokens that are no requests.
	unanswered := exchangeOf(9, &kmsg.ProduceRequest{}, &kmsg.ProduceResponse{})[:1]
	unanswered[0].Bytes[headLength+3] = 1
	tokens := []turn{
		{FromClient: true, Bytes: []byte("\x00\x00\x00\x09\x00ada\x00pass")},
		{Bytes: []byte("\x00\x00\x00\x00")},
	}
	unfollowed := exchangeOf(4, &kmsg.HeartbeatRequest{}, &kmsg.HeartbeatResponse{})
	turns := join(
		tokens,
		metadata(),
		unanswered,
		joins("a"),
		unfollowed,
		fetches(0, batchOf(0, 7)),
		fetches(1, batchOf(0, 7)),
		commits(7),
	)
	wantToClient, wantToBroker := proxytest.Sent(turns)

	for size := 1; size < 100; size++ {
		tap, connect := newScripted()
		toClient, toBroker := proxytest.Play(connect(), turns, size)
		result := tap.Close().Result()
		if !bytes.Equal(toClient, wantToClient) || !bytes.Equal(toBroker, wantToBroker) {
			t.Fatalf("in reads of %d, the bytes change", size)
		}
		if want := (runs.Counters{"commit": 7, "seek": 1}); !reflect.DeepEqual(result.Answers, want) ||
			result.Warnings != nil {
			t.Fatalf("in reads of %d, it finds %v and %v", size, result.Answers, result.Warnings)
		}
	}
}

func TestWhatCannotBeDecodedStillPassesAndIsSaid(t *testing.T) {
	tooNew := fetches(0, nil)
	tooNew[0].Bytes[headLength-1] = 99
	cutShort := []turn{metadata()[0], {Bytes: []byte("\x00\x00\x00\x06\x00\x00\x00\x07\x00\x00")}}
	handshake := []turn{{FromClient: true, Bytes: []byte("\x16\x03\x01\x02\x00 a handshake")}}
	for _, turns := range [][]turn{handshake, tooNew, cutShort} {
		tap, connect := newScripted()
		toClient, toBroker := proxytest.Play(connect(), turns, 5)
		wantToClient, wantToBroker := proxytest.Sent(turns)
		warnings := tap.Close().Warnings
		if !bytes.Equal(toClient, wantToClient) || !bytes.Equal(toBroker, wantToBroker) || len(warnings) != 1 {
			t.Errorf("%q and %q pass, with %v", toClient, toBroker, warnings)
		}
	}
}

func TestProducesWithNoResponseDoNotHideOne(t *testing.T) {
	nodes := []kmsg.MetadataResponseBroker{{Host: "node", Port: 9092}}
	asked := exchangeOf(12, &kmsg.MetadataRequest{}, &kmsg.MetadataResponse{Brokers: nodes})
	unanswered := exchangeOf(9, &kmsg.ProduceRequest{Acks: 0}, &kmsg.ProduceResponse{})[:1]
	_, connect := newScripted()
	toClient, _ := proxytest.Play(connect(), join(asked[:1], slices.Repeat(unanswered, 2*mostPending), asked[1:]), 1000)
	if !bytes.Contains(toClient, []byte("proxy.example")) {
		t.Errorf("the client gets %q", toClient)
	}
}

func TestMembersThatHaveGoneAreForgotten(t *testing.T) {
	cluster := NewCluster(Options{Observer: proxytest.NewTap().Observer, Redirect: toProxy})
	for i := range 3 * mostRemembered {
		sync := &kmsg.SyncGroupRequest{Group: strconv.Itoa(i), MemberID: "a"}
		proxytest.Play(cluster.NewDecoder(), join(
			exchangeOf(5, &kmsg.JoinGroupRequest{Group: sync.Group, ProtocolType: "consumer"}, &kmsg.JoinGroupResponse{}),
			exchangeOf(3, sync, &kmsg.SyncGroupResponse{}),
		), math.MaxInt)
	}
	if len(cluster.members) > mostRemembered || len(cluster.Groups()) > mostRemembered {
		t.Errorf("it has %d members in %d groups", len(cluster.members), len(cluster.Groups()))
	}
}

func FuzzDecoder(f *testing.F) {
	for _, seed := range [][]turn{
		fetches(1, batchOf(0, 7)), fetches(0, batchOf(0, 60)), commits(3), joins("b")[4:], shareScript()[2:],
	} {
		f.Add(seed[0].Bytes, seed[1].Bytes, uint8(3))
	}
	f.Fuzz(func(t *testing.T, request, response []byte, size uint8) {
		fuzzed := []turn{{FromClient: true, Bytes: request}, {Bytes: response}}
		turns := join(metadata(), joins("a"), fetches(0, batchOf(0, 7)), fuzzed, fuzzed, commits(7))
		play := func(readSize int) (toClient, toBroker []byte, answers runs.Counters) {
			tap, connect := newScripted()
			toClient, toBroker = proxytest.Play(connect(), turns, readSize)
			return toClient, toBroker, tap.Close().Result().Answers
		}
		splitToClient, splitToBroker, split := play(int(size) + 1)
		toClient, toBroker, whole := play(math.MaxInt)
		if !reflect.DeepEqual(split, whole) || !bytes.Equal(splitToClient, toClient) ||
			!bytes.Equal(splitToBroker, toBroker) {
			t.Errorf("split it finds %v, and whole %v, or the bytes differ", split, whole)
		}
		if _, sent := proxytest.Sent(turns); !bytes.HasPrefix(sent, toBroker) {
			t.Errorf("a request has changed: %q", toBroker)
		}
	})
}
