package decoder

import (
	"bytes"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"ackscope/brokers/internal/proxy/proxytest"
	"ackscope/internal/traffic"
	"ackscope/runs"
)

type turn = proxytest.Turn

func client(lines ...string) turn {
	return turn{FromClient: true, Bytes: []byte(strings.Join(lines, "\r\n") + "\r\n")}
}
func server(lines ...string) turn { return turn{Bytes: []byte(strings.Join(lines, "\r\n") + "\r\n")} }

func ackTo(deliveries, sequence int) string {
	return fmt.Sprintf("$JS.ACK.ORDERS.billing.%d.%d.9.1700000000.0", deliveries, sequence)
}

func deliver(deliveries, sequence int, body string) turn {
	return server(fmt.Sprintf("MSG orders 1 %s %d", ackTo(deliveries, sequence), len(body)), body)
}

func answer(deliveries, sequence int, body string) turn {
	return client(fmt.Sprintf("PUB %s %d", ackTo(deliveries, sequence), len(body)), body)
}

// created has a client create the consumer with those settings.
func created(config string) []turn {
	response := `{"stream_name": "ORDERS", "name": "billing", "config": ` + config + `}`
	return []turn{
		client("SUB _INBOX.a.* 9", "PUB $JS.API.CONSUMER.CREATE.ORDERS.billing _INBOX.a.1 2", "{}"),
		server(fmt.Sprint("MSG _INBOX.a.1 9 ", len(response)), response),
	}
}

func decode(turns []turn, readSize int) (toClient, toServer []byte, result runs.Result) {
	tap := proxytest.NewTap()
	toClient, toServer = proxytest.Play(NewServer(Options{Observer: tap.Observer}).NewDecoder(), turns, readSize)
	return toClient, toServer, tap.Close().Result()
}

func TestAnswersCountAsTheServerTakesThem(t *testing.T) {
	const looksLikeAnOperation = "x\r\nMSG orders 1 $JS.ACK.ORDERS.billing.1.7.7.7.0 0\r\n\r\nINFO {}"
	const longAck = "$JS.ACK.hub.ACCOUNTHASH.ORDERS.billing.1.1.1.1700000000.0.random"
	for name, c := range map[string]struct {
		turns []turn
		want  runs.Counters
	}{
		"each word": {
			[]turn{
				deliver(1, 1, "a"), deliver(1, 2, "b"), deliver(1, 3, "c"), deliver(1, 4, "d"),
				answer(1, 1, "+WPI"), answer(1, 1, ""), answer(1, 2, "+ACK"),
				answer(1, 3, `-NAK {"delay": 5}`), answer(1, 4, "+TERM why"),
			},
			runs.Counters{"ack": 2, "nak": 1, "term": 1},
		},
		"a late ack, twice": {
			[]turn{deliver(1, 1, "a"), deliver(2, 1, "a"), answer(1, 1, ""), answer(2, 1, "")},
			runs.Counters{"no answer": 1, "ack": 1},
		},
		"a payload that looks like operations": {
			[]turn{deliver(1, 1, looksLikeAnOperation), answer(1, 7, ""), answer(1, 1, "")},
			runs.Counters{"ack": 1},
		},
		"headers, a domain and lower case": {
			[]turn{
				server("HMSG orders 1 "+longAck+" 18 19", "NATS/1.0", "a: b", "", "x"),
				client("hpub "+longAck+" _INBOX.r 12 16", "NATS/1.0", "", "-NAK"),
			},
			runs.Counters{"nak": 1},
		},
		"a status is no delivery": {
			[]turn{client("SUB pushed 1"), server("HMSG pushed 1 16 16", "NATS/1.0 100", "", "")},
			nil,
		},
		"the ack policy all": {
			append(created(`{"ack_policy": "all"}`),
				deliver(1, 1, "a"), deliver(1, 2, "b"), deliver(1, 3, "c"), answer(1, 2, "")),
			runs.Counters{"ack": 2},
		},
		"the ack policy none": {append(created(`{"ack_policy": "none"}`), deliver(1, 1, "a")), runs.Counters{"auto-ack": 1}},
		"a core subscription, and a reply": {
			[]turn{
				client("SUB orders.* workers 1", "SUB _INBOX.b 2"),
				server("MSG orders.new 1 1", "a", "MSG _INBOX.b 2 1", "b"),
			},
			runs.Counters{"auto-ack": 1},
		},
	} {
		for _, size := range []int{1, 7, math.MaxInt} {
			toClient, toServer, result := decode(c.turns, size)
			if !reflect.DeepEqual(result.Answers, c.want) {
				t.Errorf("%s, in reads of %d: the answers are %v, want %v", name, size, result.Answers, c.want)
			}
			if wantClient, wantServer := proxytest.Sent(
				c.turns,
			); !bytes.Equal(toClient, wantClient) ||
				!bytes.Equal(toServer, wantServer) {
				t.Errorf("%s, in reads of %d: it passed on %q and %q", name, size, toClient, toServer)
			}
		}
	}
}

func TestEveryInfoLosesWhatLeadsPastTheProxy(t *testing.T) {
	const info = `INFO {"connect_urls":["10.0.0.1:4222"],"max_payload":1048576,"tls_required":true,"ws_connect_urls":[]}`
	const kept = `INFO {"max_payload":1048576}`
	turns := []turn{server(info, "PING"), client("PONG"), server("+OK", info, "MSG a 1 4", "INFO", info)}
	want := server(kept, "PING", "+OK", kept, "MSG a 1 4", "INFO", kept).Bytes
	for size := 1; size < 300; size++ {
		if toClient, _, _ := decode(turns, size); !bytes.Equal(toClient, want) {
			t.Fatalf("in reads of %d, the client gets %q", size, toClient)
		}
	}
}

func TestWhatCannotBeDecodedStillPassesAndIsSaid(t *testing.T) {
	for _, bad := range []turn{
		client("\x16\x03\x01 a handshake"), client("PUB orders many"), server("HMSG a 1 9 3"), server("Ill"),
	} {
		turns := []turn{bad, bad}
		toClient, toServer, result := decode(turns, 3)
		if len(toClient)+len(toServer) != 2*len(bad.Bytes) || len(result.Warnings) != 1 {
			t.Errorf("%q gives %q and %q, with %v", bad.Bytes, toClient, toServer, result.Warnings)
		}
	}
}

func TestAConsumerThatKeepsGoingAwayIsACrashLoop(t *testing.T) {
	tap := proxytest.NewTap()
	s := NewServer(Options{Observer: tap.Observer, BodySize: traffic.PreviewSize})
	for deliveries := 1; deliveries <= 4; deliveries++ {
		proxytest.Play(s.NewDecoder(), []turn{deliver(deliveries, 5, "bad")}, math.MaxInt)
	}
	result := tap.Close().Result()
	warnings := runs.InForce(result.Warnings)
	if len(warnings) != 1 || warnings[0].Name != runs.WarningCrashLoop ||
		!strings.Contains(warnings[0].Text, "sequence 5 of ORDERS") {
		t.Errorf("it warns of %v", warnings)
	}
	if want := (runs.Counters{"disconnected": 3}); !reflect.DeepEqual(result.Answers, want) ||
		result.Failing.Attempts != 4 {
		t.Errorf("it saw %v, and %+v", result.Answers, result.Failing)
	}
}

func FuzzDecoder(f *testing.F) {
	f.Add(deliver(2, 1, "a").Bytes, answer(1, 1, "-NAK").Bytes, uint8(3))
	f.Add(created(`{"deliver_subject": "pushed"}`)[1].Bytes, created("")[0].Bytes, uint8(0))
	f.Add(
		server(`INFO {"connect_urls":[]}`, "HMSG a 1 12 13", "NATS/1.0", "", "x").Bytes,
		client("SUB a 1", "UNSUB 1").Bytes,
		uint8(9),
	)
	f.Fuzz(func(t *testing.T, fromServer, fromClient []byte, size uint8) {
		turns := []turn{{FromClient: true, Bytes: fromClient}, {Bytes: fromServer}, {FromClient: true, Bytes: fromClient}}
		splitToClient, toServer, split := decode(turns, int(size)+1)
		toClient, _, whole := decode(turns, math.MaxInt)
		if !reflect.DeepEqual(split.Answers, whole.Answers) || !bytes.Equal(splitToClient, toClient) {
			t.Errorf("split it gives %v and %q, and whole %v and %q", split.Answers, splitToClient, whole.Answers, toClient)
		}
		if !bytes.Equal(toServer, bytes.Repeat(fromClient, 2)) ||
			(!bytes.Contains(fromServer, []byte("I")) && !bytes.Equal(toClient, fromServer)) {
			t.Errorf("it passed on %q and %q", toClient, toServer)
		}
	})
}
