package tap

import (
	"bytes"
	"flag"
	"io"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ackscope/brokers/rabbitmq/internal/wire"
	"ackscope/runs"
	"ackscope/runs/witness"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	os.Exit(m.Run())
}

// turn is what one side says before the other speaks.
type turn struct {
	fromClient bool
	bytes      []byte
}

func frame(kind wire.FrameType, payload []byte) []byte {
	return wire.Frame{Type: kind, Channel: 1, Payload: payload}.AppendTo(nil)
}

func client(method wire.Fields) turn { return turn{true, frame(wire.MethodFrame, method)} }

func opening() []turn {
	return []turn{
		{true, []byte(wire.ProtocolHeader)}, client(wire.ChannelOpen.Fields().ShortString("")),
		client(wire.BasicConsume.Fields().Short(0).ShortString("orders").ShortString("").Octet(0).Table(nil)),
		{false, frame(wire.MethodFrame, wire.BasicConsumeOK.Fields().ShortString("ctag"))},
	}
}

// deliver sends the body in two frames, with a heartbeat between them.
func deliver(tag uint64, again bool, id, body string, headers ...wire.Entry) turn {
	const hasHeaders, deliveryMode, replyTo, messageID = 1 << 13, 1 << 12, 1 << 9, 1 << 7
	header := wire.Fields(nil).Long(60 << 16).LongLong(uint64(len(body)))
	if id == "" {
		header = header.Short(hasHeaders).Table(headers)
	} else {
		header = header.Short(deliveryMode | replyTo | messageID).Octet(2).ShortString("back").ShortString(id)
	}
	return turn{false, slices.Concat(
		frame(wire.MethodFrame, wire.BasicDeliver.Fields().ShortString("ctag").LongLong(tag).Flag(again).ShortString("").ShortString("orders")),
		frame(wire.HeaderFrame, header), frame(wire.BodyFrame, []byte(body[:len(body)/2])),
		wire.Frame{Type: wire.HeartbeatFrame}.AppendTo(nil), frame(wire.BodyFrame, []byte(body[len(body)/2:])),
	)}
}

func ack(tag uint64, multiple bool) turn {
	return client(wire.BasicAck.Fields().LongLong(tag).Flag(multiple))
}
func nack(tag uint64) turn { return client(wire.BasicNack.Fields().LongLong(tag).Octet(0b10)) }

// script has a message with an id that comes back with another body, one without that comes back, and two with equal bodies.
func script() []turn {
	return append(opening(),
		deliver(1, false, "a", "one"), deliver(2, false, "", "two"), deliver(3, false, "", "same"), deliver(4, false, "", "same"), deliver(5, false, "", ""),
		nack(1), client(wire.BasicReject.Fields().LongLong(2).Flag(true)), ack(4, true),
		deliver(6, true, "a", "changed"), deliver(7, true, "", "two"), ack(7, false),
		client(wire.ChannelClose.Fields().Short(200).ShortString("").Short(0).Short(0)),
	)
}

// pieces gives its bytes in reads of the sizes that it is told.
type pieces struct {
	rest []byte
	size func() int
}

func (p *pieces) Read(into []byte) (int, error) {
	if len(p.rest) == 0 {
		return 0, io.EOF
	}
	n := copy(into, p.rest[:min(p.size(), len(p.rest))])
	p.rest = p.rest[n:]
	return n, nil
}

// converse fails unless every byte comes out as it went in.
func converse(t rapid.TB, turns []turn, size func() int) *runs.Tally {
	journal := runs.NewJournal()
	journal.Record(runs.Event{Kind: runs.KindPlan, Plan: &runs.Plan{Observed: true, Open: true}})
	w := witness.New(journal, runs.Rules{})
	c := newConversation(Proxy{NackWarning: "a nack"}, w)
	for _, said := range turns {
		var out bytes.Buffer
		decoder := c.fromBroker
		if said.fromClient {
			decoder = c.fromClient
		}
		if err := forward(&out, &pieces{said.bytes, size}, decoder); err != nil || !bytes.Equal(out.Bytes(), said.bytes) {
			t.Fatalf("%q came out as %q, %v", said.bytes, out.Bytes(), err)
		}
	}
	c.end()
	if w.Close(); w.Holding() != 0 {
		t.Fatalf("%d deliveries have no answer after the end", w.Holding())
	}
	return runs.Fold(journal.Since(0))
}

func TestBytesAndFindingsAreTheSameHoweverTheyAreSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tally := converse(t, script(), func() int { return rapid.IntRange(1, 60).Draw(t, "size") })
		var attempts []int
		for message := range tally.Plan.Messages {
			attempts = append(attempts, tally.Pass().Readers[0].Progress(message).Attempts)
		}
		result := tally.Result()
		if !reflect.DeepEqual(result.Answers, runs.Counters{"ack": 3, "nack": 1, "reject": 1, "lost channel": 2}) ||
			!slices.Equal(attempts, []int{2, 2, 1, 1, 1}) || len(result.Warnings) != 1 || tally.Placement(0).ID != "id a" {
			t.Fatalf("attempts %v, and %+v", attempts, result)
		}
	})
}

func TestDamagedBytesPassUnchangedHoweverTheyAreSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		turns := script()
		for range rapid.IntRange(1, 5).Draw(t, "faults") {
			damaged := rapid.SampledFrom(turns).Draw(t, "turn").bytes
			damaged[rapid.IntRange(0, len(damaged)-1).Draw(t, "place")] = rapid.Byte().Draw(t, "byte")
		}
		converse(t, turns, func() int { return rapid.IntRange(1, 60).Draw(t, "size") })
	})
}

func TestWhatCannotBeDecodedIsSaid(t *testing.T) {
	for _, turns := range [][]turn{{{true, []byte("AMQP\x00\x01\x00\x00 and more")}}, append(opening(), turn{false, []byte("\x09 no frame at all")})} {
		if warnings := converse(t, turns, func() int { return 5 }).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0].Text, "passed on but not shown") {
			t.Errorf("it says %v", warnings)
		}
	}
}

func TestAnswersCountAsTheBrokerTakesThem(t *testing.T) {
	broker := func(method wire.Fields) turn { return turn{false, frame(wire.MethodFrame, method)} }
	timedOut := wire.ChannelClose.Fields().Short(406).ShortString("PRECONDITION_FAILED - delivery acknowledgement on channel 1 timed out.").Short(0).Short(0)
	begin, commit, rollback := client(wire.TxSelect.Fields()), client(wire.TxCommit.Fields()), client(wire.TxRollback.Fields())
	for name, c := range map[string]struct {
		turns []turn
		want  runs.Counters
	}{
		"a rollback and a commit": {[]turn{begin, ack(1, false), rollback, nack(1), ack(2, false), commit}, runs.Counters{"ack": 1, "nack": 1}},
		"no commit":               {[]turn{begin, ack(2, true)}, runs.Counters{"lost channel": 2}},
		"a timeout on 4.2":        {[]turn{broker(timedOut)}, runs.Counters{"taken back": 2}},
		"a late ack on 4.3":       {[]turn{broker(wire.BasicCancel.Fields().ShortString("ctag").Flag(true)), ack(1, false)}, runs.Counters{"taken back": 2}},
	} {
		turns := slices.Concat(opening(), []turn{deliver(1, false, "a", "one"), deliver(2, false, "b", "two")}, c.turns)
		if got := converse(t, turns, func() int { return bufferSize }).Result().Answers; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s gives %v", name, got)
		}
	}
}

func TestARefusalAndALostTransactionAreWarnedOf(t *testing.T) {
	refused := wire.ConnectionClose.Fields().Short(530).ShortString("NOT_ALLOWED - access to vhost 'x' refused for user 'ada'").Short(0).Short(0)
	for want, turns := range map[string][]turn{
		"RabbitMQ closed a connection (530): NOT_ALLOWED - access to vhost 'x' refused for this user.": {{false, frame(wire.MethodFrame, refused)}},
		"did not commit": {deliver(1, false, "a", "one"), client(wire.TxSelect.Fields()), ack(1, false)},
	} {
		if warnings := converse(t, append(opening(), turns...), func() int { return bufferSize }).Warnings; len(warnings) != 1 || !strings.Contains(warnings[0].Text, want) {
			t.Errorf("it says %v, and not %q", warnings, want)
		}
	}
}

func TestADeadLetterHasReturnedOnlyIfItDiedInThisQueue(t *testing.T) {
	for queue, distinct := range map[string]int{"orders": 1, "delay": 3} {
		deaths := wire.Array("x-death", wire.Nested("", wire.Table{wire.Text("queue", "retry")}), wire.Nested("", wire.Table{wire.Text("queue", queue)}))
		turns := opening()
		for tag := range uint64(3) {
			turns = append(turns, deliver(tag+1, false, "", "same", deaths), client(wire.BasicReject.Fields().LongLong(tag+1).Flag(false)))
		}
		if got := converse(t, turns, func() int { return bufferSize }).Result().Gauges[runs.GaugeMessages]; got != distinct {
			t.Errorf("after dying in %s they are %d messages", queue, got)
		}
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(deliver(1, true, "a", "one").bytes, slices.Concat(nack(1).bytes, ack(0, true).bytes), uint8(3))
	f.Fuzz(func(t *testing.T, fromBroker, fromClient []byte, size uint8) {
		turns := append(opening(), turn{false, fromBroker}, turn{true, fromClient}, turn{false, fromBroker})
		split := converse(t, turns, func() int { return int(size) + 1 }).Result()
		if whole := converse(t, turns, func() int { return bufferSize }).Result(); !reflect.DeepEqual(split.Answers, whole.Answers) {
			t.Errorf("split it finds %v, and whole %v", split.Answers, whole.Answers)
		}
	})
}
