//go:build lab

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"github.com/twmb/franz-go/pkg/kadm"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

func TestLabKafkaLogins(t *testing.T) {
	t.Parallel()
	c, sasl, mutual := newCertificates(t), freeAddress(t), freeAddress(t)
	// The password is escaped once for JAAS, and once more for the properties file around that.
	quoted := strings.ReplaceAll(strconv.Quote(password), `\`, `\\`)
	node := startKafka(t, 1, []listener{{"LOGIN", "SASL_SSL", sasl, ""}, {"MUTUAL", "SSL", mutual, ""}}, slices.Concat(oneNode, brisk, []string{
		"ssl.keystore.type=PEM", "ssl.keystore.location=" + c.server.both, "ssl.truststore.type=PEM", "ssl.truststore.location=" + c.authority,
		"listener.name.mutual.ssl.client.auth=required", "sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512",
		"listener.name.login.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_alice=" + quoted + ";",
		"listener.name.login.scram-sha-256.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;",
		"listener.name.login.scram-sha-512.sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required;",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:ANONYMOUS;User:CN=alice",
	})...)[0]

	admin := kafkaAdmin(t, node.address)
	defer admin.Close()
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		if _, err := admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "alice", Mechanism: mechanism, Iterations: 4096, Password: password}}); err != nil {
			t.Fatal(err)
		}
	}
	// Alice gets just the rights that the doctor names, under team., and under topics. only those on topics.
	for _, needs := range listedNeeds(t, "kafka", "team.") {
		grantListed(t, admin, "alice", needs)
	}
	grantListed(t, admin, "alice", "Create, Write, Read and Delete on topics topics.*")
	t.Cleanup(func() { requireEmpty(t, func() []string { return heldByKafka(t, node.address) }) })

	file := func(prefix string, lines ...string) []string {
		return []string{"--prefix", prefix, "--kafka-config", writeFile(t, "client.properties", lines...)}
	}
	kcat := func(prefix, mechanism, secret string) []string {
		return file(prefix, "bootstrap.servers="+freeAddress(t)+","+sasl, "security.protocol=sasl_ssl", "ssl.ca.location="+c.authority,
			"sasl.mechanisms="+mechanism, "sasl.username=alice", "sasl.password="+secret, "max.poll.records=7", tell)
	}
	login{name: "PLAIN in kcat's form", flags: kcat("team.", "PLAIN", password), says: "left out: max.poll.records, 1 of its lines"}.try(t, "kafka-group", "kafka-share")
	for _, l := range []login{
		{name: "SCRAM-SHA-256 in kcat's form", flags: kcat("team.", "SCRAM-SHA-256", password)},
		{name: "SCRAM-SHA-512 in Java's form", flags: file("team.", "bootstrap.servers="+sasl, "security.protocol=SASL_SSL", "sasl.mechanism=SCRAM-SHA-512",
			"ssl.truststore.type=PEM", "ssl.truststore.location="+c.authority,
			`sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \`, `  username="alice" \`, "  password="+quoted+";")},
		{name: "mutual TLS", flags: append(file("any", "security.protocol=SSL", "ssl.ca.location="+c.authority,
			"ssl.certificate.location="+c.client.certificate, "ssl.key.location="+c.client.key), "--kafka", mutual)},
		{name: "wrong password", flags: kcat("team.", "SCRAM-SHA-512", tell), code: 3, says: "refused the login"},
		{name: "no right to topics", flags: kcat("other", "PLAIN", password), code: 3, says: "grant Create, Write, Read and Delete .* on topics"},
		{name: "no right to groups", flags: kcat("topics.", "PLAIN", password), code: 3, says: "grant Read and Delete .* on groups"},
		{name: "no client certificate", flags: file("any", "bootstrap.servers="+mutual, "security.protocol=SSL", "ssl.ca.location="+c.authority), code: 3, says: "ssl.certificate.location"},
		{name: "unknown authority", flags: file("any", "bootstrap.servers="+mutual, "security.protocol=SSL"), code: 3, says: "name your CA"},
		{name: "no TLS at all", flags: []string{"--kafka", sasl}, code: 3, says: "give them with --kafka-config"},
		{name: "a Java key store", flags: file("any", "bootstrap.servers="+mutual, "security.protocol=SSL", "ssl.truststore.location=a.jks", "ssl.truststore.password="+tell), code: 2, says: "keytool"},
	} {
		l.try(t, "kafka-group")
	}
}

func TestLabRabbitMQLogins(t *testing.T) {
	t.Parallel()
	c, secured, stream := newCertificates(t), freeAddress(t), freeAddress(t)
	node := startRabbit(t, "listeners.ssl.1 = "+secured, "stream.listeners.ssl.1 = "+stream, "stream.advertised_tls_host = 127.0.0.1",
		"ssl_options.cacertfile = "+c.authority, "ssl_options.certfile = "+c.server.certificate, "ssl_options.keyfile = "+c.server.key,
		"ssl_options.verify = verify_peer", "ssl_options.fail_if_no_peer_cert = true").Node
	manage(t, node, http.MethodPut, "vhosts/team%2Fa", "{}")
	manage(t, node, http.MethodPut, "users/alice", fmt.Sprintf(`{"password": %q, "tags": "management"}`, password))
	manage(t, node, http.MethodPut, "permissions/team%2Fa/alice", rabbitPermissions(t, listedNeeds(t, "rabbitmq", "team")["rabbitmq-quorum"]))
	t.Cleanup(func() { requireEmpty(t, func() []string { return heldByRabbitMQ(t, node) }) })

	trust := "?cacertfile=" + c.authority
	mutual := trust + "&certfile=" + c.client.certificate + "&keyfile=" + c.client.key + "&stream_port=" + portOf(stream)
	at := func(user, rest string) []string {
		return []string{"--prefix", "team", "--rabbitmq", "amqps://" + user + "@" + secured + rest}
	}
	good := at(alice, "/team%2Fa"+mutual)
	login{name: "a private CA, a client certificate and a vhost", flags: good}.try(t, "rabbitmq-quorum", "rabbitmq-stream", "rabbitmq-superstream")
	t.Run("the listed rights are enough for a dead-letter queue and for copies", func(t *testing.T) {
		testRows(t, []row{
			{"poison", "rabbitmq-quorum", "on-fail=reject", []check{givesUp(runs.DeadLettered, 6)}},
			{"poison", "rabbitmq-stream", "on-fail=set-aside", []check{givesUp(runs.DeadLettered, 1)}},
			{"poison", "rabbitmq-superstream", "on-fail=set-aside", []check{givesUp(runs.DeadLettered, 1)}},
		}, good...)
	})
	login{name: "no stream plugin", flags: at(alice, "/team%2Fa"+strings.Replace(mutual, "port="+portOf(stream), "port="+portOf(freeAddress(t)), 1)), code: 3, says: "rabbitmq-plugins enable"}.try(t, "rabbitmq-superstream")
	for _, l := range []login{
		{name: "a node that is down comes first", flags: []string{"--prefix", "team", "--rabbitmq", "amqp://" + alice + "@" + freeAddress(t) + "," + good[3]}},
		{name: "the management API", flags: slices.Concat(good, []string{"--rabbitmq-management", node.Management})},
		{name: "the management API refuses", flags: slices.Concat(good, []string{"--rabbitmq-management", strings.Replace(node.Management, "//", "//alice:"+tell+"@", 1)}), code: 3, says: "refused the login"},
		{name: "wrong password", flags: at("alice:"+tell, "/team%2Fa"+mutual), code: 3, says: "refused the login"},
		{name: "wrong vhost", flags: at(alice, "/other"+mutual), code: 3, says: `the vhost "other"`},
		{name: "a right is missing", flags: slices.Concat(good, []string{"--prefix", "other"}), code: 3, says: "configure access .*set_permissions"},
		{name: "unknown authority", flags: at(alice, ""), code: 3, says: "cacertfile=FILE"},
	} {
		l.try(t, "rabbitmq-quorum")
	}
}

func TestLabAPolicyIsRecordedAndItsDeadLetterQueueSpared(t *testing.T) {
	defer requireNoLeftovers(t)
	testPolicy(t, labNodes(t)[lab.RabbitMQ])
}

func testPolicy(t *testing.T, node lab.Node) {
	manage(t, node, http.MethodPut, "queues/%2F/real-dead", `{"durable": true}`)
	manage(t, node, http.MethodPut, "policies/%2F/house", `{"pattern": "^policed", "apply-to": "queues",
		"definition": {"delivery-limit": 2, "dead-letter-exchange": "", "dead-letter-routing-key": "real-dead"}}`)
	defer manage(t, node, http.MethodDelete, "queues/%2F/real-dead", "")
	defer manage(t, node, http.MethodDelete, "policies/%2F/house", "")
	args := []string{"run", "poison", "rabbitmq-quorum", "--prefix", "policed", "--rabbitmq", node.Address, "--rabbitmq-management", node.Management, "--set", "on-fail=reject"}

	_, stderr, code := finish(t, ackscope(slices.Concat(args, setFlags("dead-letter=false"), []string{"--runs-dir", t.TempDir()})...))
	if code != 3 || !strings.Contains(stderr, `the policy "house" sends this queue's dead letters to the queue "real-dead"`) {
		t.Errorf("exit %d: %s", code, stderr)
	}
	// The queue's own dead-letter target wins over the policy's, but the lower limit does.
	result := runJSON(t, args...)[0].Result
	if p := result.Policy; p == nil || p.Name != "house" || p.Definition["delivery-limit"] != "2" || result.Failing.Fate != runs.DeadLettered || result.Failing.Attempts != 3 {
		t.Errorf("under %+v: %+v", p, result.Failing)
	}
	if depth := depthOf(t, node, "real-dead"); depth != 0 {
		t.Fatalf("%d test messages reached the real dead-letter queue", depth)
	}
	failing := runJSON(t, slices.Concat(args, setFlags("dead-letter=false"), []string{"--allow-dead-letters"})...)[0].Result.Failing
	if failing.Fate != runs.Unknown || !strings.Contains(failing.Evidence, "real-dead") || depthOf(t, node, "real-dead") != 1 {
		t.Errorf("once allowed: %+v", failing)
	}
}

func depthOf(t *testing.T, node lab.Node, queue string) int {
	t.Helper()
	state, err := amqpChannel(t, node.Address).QueueDeclarePassive(queue, true, false, false, false, nil)
	if err != nil {
		t.Fatal(err)
	}
	return state.Messages
}

func amqpChannel(t testing.TB, address string) *amqp.Channel {
	t.Helper()
	conn, err := amqp.Dial(address)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close() })
	channel, err := conn.Channel()
	if err != nil {
		t.Fatal(err)
	}
	return channel
}
