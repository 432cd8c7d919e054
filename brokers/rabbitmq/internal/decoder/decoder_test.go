package decoder

import (
	"bytes"
	"flag"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ackscope/brokers/internal/proxy"
	"ackscope/brokers/internal/proxy/proxytest"
	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/runs"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// randomSizes draws the size of each read.
func randomSizes(t *rapid.T) func() int {
	return func() int { return rapid.IntRange(1, 60).Draw(t, "size") }
}

func requireOneWarning(t *testing.T, tally *runs.Tally, want string) {
	t.Helper()
	if len(tally.Warnings) != 1 || !strings.Contains(tally.Warnings[0].Text, want) {
		t.Errorf("it says %v, and not %q", tally.Warnings, want)
	}
}

func TestBytesAndFindingsAreTheSameHoweverTheyAreSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tally := decode(t, script(), randomSizes(t))
		var attempts []int
		for number := range tally.Plan.Messages {
			attempts = append(attempts, tally.Pass().Readers[0].Progress(number).Attempts)
		}
		if !slices.Equal(attempts, []int{2, 2, 1, 1, 1}) {
			t.Fatalf("the attempts are %v", attempts)
		}
		result := tally.Result()
		wantAnswers := runs.Counters{"ack": 3, "nack": 1, "reject": 1, "lost channel": 2}
		if !reflect.DeepEqual(result.Answers, wantAnswers) || len(result.Warnings) != 1 {
			t.Fatalf("the result is %+v", result)
		}
		if id := tally.Placement(0).ID; id != "id a" {
			t.Fatalf("the first message is known as %q", id)
		}
	})
}

func TestDamagedBytesPassUnchangedHoweverTheyAreSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		turns := script()
		for range rapid.IntRange(1, 5).Draw(t, "faults") {
			damaged := rapid.SampledFrom(turns).Draw(t, "turn").bytes
			place := rapid.IntRange(0, len(damaged)-1).Draw(t, "place")
			damaged[place] = rapid.Byte().Draw(t, "byte")
		}
		decode(t, turns, randomSizes(t))
	})
}

func TestWhatCannotBeDecodedIsSaid(t *testing.T) {
	anotherProtocol := []turn{clientBytes([]byte("AMQP\x00\x01\x00\x00 and more"))}
	noFrame := append(opening(), brokerBytes([]byte("\x09 no frame at all")))
	for _, turns := range [][]turn{anotherProtocol, noFrame} {
		tally := decode(t, turns, func() int { return 5 })
		requireOneWarning(t, tally, "passed on but not shown")
	}
}

func TestAnswersCountAsTheBrokerTakesThem(t *testing.T) {
	const timedOut = "PRECONDITION_FAILED - delivery acknowledgement on channel 1 timed out."
	begin := client(wire.TxSelect.Fields())
	commit := client(wire.TxCommit.Fields())
	rollback := client(wire.TxRollback.Fields())
	cancel := broker(wire.BasicCancel.Fields().ShortString("ctag").Flag(true))
	deliveries := []turn{
		deliver(message{tag: 1, id: "a", body: "one"}),
		deliver(message{tag: 2, id: "b", body: "two"}),
	}

	for _, test := range []struct {
		name  string
		turns []turn
		want  runs.Counters
	}{{
		name:  "a rollback and a commit",
		turns: []turn{begin, ack(1), rollback, nack(1), ack(2), commit},
		want:  runs.Counters{"ack": 1, "nack": 1},
	}, {
		name:  "no commit",
		turns: []turn{begin, ackUpTo(2)},
		want:  runs.Counters{"lost channel": 2},
	}, {
		name:  "a timeout on 4.2",
		turns: []turn{broker(closing(wire.ChannelClose, 406, timedOut))},
		want:  runs.Counters{"taken back": 2},
	}, {
		name:  "a late ack on 4.3",
		turns: []turn{cancel, ack(1)},
		want:  runs.Counters{"taken back": 2},
	}} {
		turns := slices.Concat(opening(), deliveries, test.turns)
		if got := decode(t, turns, unsplit).Result().Answers; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s gives %v", test.name, got)
		}
	}
}

func TestARefusalIsWarnedOfWithoutTheUsersName(t *testing.T) {
	refused := closing(wire.ConnectionClose, 530, "NOT_ALLOWED - access to vhost 'x' refused for user 'ada'")
	tally := decode(t, append(opening(), broker(refused)), unsplit)
	requireOneWarning(t, tally,
		"RabbitMQ closed a connection (530): NOT_ALLOWED - access to vhost 'x' refused for this user.")
}

func TestALostTransactionIsWarnedOf(t *testing.T) {
	turns := append(opening(), deliver(message{tag: 1, id: "a", body: "one"}), client(wire.TxSelect.Fields()), ack(1))
	requireOneWarning(t, decode(t, turns, unsplit), "did not commit")
}

func TestADeadLetterHasReturnedOnlyIfItDiedInThisQueue(t *testing.T) {
	diedIn := func(queue string) wire.Entry { return wire.Nested("", wire.Table{wire.Text("queue", queue)}) }
	for queue, wantMessages := range map[string]int{"orders": 1, "delay": 3} {
		headers := wire.Table{wire.Array("x-death", diedIn("retry"), diedIn(queue))}
		turns := opening()
		for tag := uint64(1); tag <= 3; tag++ {
			turns = append(turns, deliver(message{tag: tag, body: "same", headers: headers}), reject(tag, false))
		}
		if got := decode(t, turns, unsplit).Result().Gauges[runs.GaugeMessages]; got != wantMessages {
			t.Errorf("after dying in %s they are %d messages", queue, got)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	redelivery := deliver(message{tag: 1, redelivered: true, id: "a", body: "one"})
	f.Add(redelivery.bytes, slices.Concat(nack(1).bytes, ackUpTo(0).bytes), uint8(3))
	f.Fuzz(func(t *testing.T, fromBroker, fromClient []byte, size uint8) {
		turns := append(opening(), brokerBytes(fromBroker), clientBytes(fromClient), brokerBytes(fromBroker))
		split := decode(t, turns, func() int { return int(size) + 1 }).Result()
		whole := decode(t, turns, unsplit).Result()
		if !reflect.DeepEqual(split.Answers, whole.Answers) {
			t.Errorf("split it finds %v, and whole %v", split.Answers, whole.Answers)
		}
	})
}

// declared declares a queue, with those flags and arguments.
func declared(name string, flags uint8, arguments ...wire.Entry) []turn {
	return []turn{
		client(wire.QueueDeclare.Fields().Short(0).ShortString(name).Octet(flags).Table(arguments)),
		broker(wire.QueueDeclareOK.Fields().ShortString(name).Long(0).Long(0)),
	}
}

func TestADiscardIsARiskUnlessTheQueueHasADeadLetterExchange(t *testing.T) {
	const passive = 1
	discarding := []turn{deliver(message{tag: 1, id: "a"}), reject(1, false)}
	withExchange := declared("orders", 0, wire.Text("x-dead-letter-exchange", "dlx"))

	tally := decode(t, slices.Concat(opening(), declared("orders", 0), discarding), unsplit)
	requireOneWarning(t, tally, "declared with no dead-letter exchange")
	requireOneWarning(
		t,
		decode(t, slices.Concat(opening(), declared("orders", passive), discarding), unsplit),
		"cannot tell",
	)
	tally = decode(t, slices.Concat(opening(), withExchange, declared("orders", passive), discarding), unsplit)
	if len(tally.Warnings) > 0 {
		t.Errorf("it warns of %v", tally.Warnings)
	}
}

func TestXDeathShowsARetryCycleAtFirstSight(t *testing.T) {
	death := wire.Nested("", wire.Table{wire.Text("queue", "orders"), wire.Number("count", roundsOfACycle)})
	cycling := deliver(message{tag: 1, body: "one", headers: wire.Table{wire.Array("x-death", death)}})
	requireOneWarning(t, decode(t, append(opening(), cycling, reject(1, false)), unsplit), "routing key orders (hash")

	if inForce := runs.InForce(decode(t, append(opening(), cycling, ack(1)), unsplit).Warnings); len(inForce) > 0 {
		t.Errorf("after an ack it still warns of %v", inForce)
	}
}

func TestMessagesOnAPrivateQueueWithNoAcksAreNoWork(t *testing.T) {
	const exclusive, noAck = 1 << 2, 1 << 1
	turns := slices.Concat(opening()[:2], declared("events", exclusive), []turn{
		client(wire.BasicConsume.Fields().Short(0).ShortString("events").ShortString("").Octet(noAck).Table(nil)),
		broker(wire.BasicConsumeOK.Fields().ShortString("ctag")),
		deliver(message{tag: 1, body: "heartbeat"}),
		deliver(message{tag: 2, body: "heartbeat"}),
	})
	result := decode(t, turns, unsplit).Result()
	if result.Handled != 0 || result.Gauges[runs.GaugePrivate] != 2 || result.Warnings != nil {
		t.Errorf("the result is %+v", result)
	}
}

// passing is a decoder that only passes bytes on.
type passing struct{ proxy.Decoder }

func (passing) FromClient(data []byte) []byte { return data }

func FuzzAClientOpensTheChecksVhost(f *testing.F) {
	f.Add("/", []byte("what follows"), uint8(2))
	f.Fuzz(func(t *testing.T, vhost string, rest []byte, size uint8) {
		opens := func(vhost string) []byte {
			login := frame(wire.MethodFrame, wire.ConnectionStartOK.Fields().Table(nil))
			open := frame(wire.MethodFrame, wire.ConnectionOpen.Fields().ShortString(vhost).ShortString("").Flag(false))
			return slices.Concat([]byte(wire.ProtocolHeader), login, open, rest)
		}
		pass := func(sent []byte) []byte {
			turns := []proxytest.Turn{{FromClient: true, Bytes: sent}}
			_, toBroker := proxytest.Feed(InVhost(passing{}, "check"), turns, int(size)+1)
			return toBroker
		}
		if got := pass(opens(vhost)); !bytes.Equal(got, opens("check")) {
			t.Errorf("the broker gets %q", got)
		}
		pass(rest) // and nothing that comes in the place of a login makes it panic
	})
}
