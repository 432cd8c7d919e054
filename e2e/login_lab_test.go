//go:build lab

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"

	"ackscope/runs"
)

// jaasPassword is the password, escaped once for JAAS and once more for the properties file around that.
var jaasPassword = strings.ReplaceAll(strconv.Quote(password), `\`, `\\`)

// startSecuredKafka starts a lone node that enforces ACLs. At sasl, alice can log in over TLS with PLAIN,
// SCRAM or a token. At mutual, her client certificate is needed, and with that she may do anything.
func startSecuredKafka(t *testing.T, c certificates, tokens tokenServer) (node daemon, sasl, mutual string) {
	const (
		plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule required"
		scramModule = "org.apache.kafka.common.security.scram.ScramLoginModule required"
	)
	sasl = freeAddress(t)
	mutual = freeAddress(t)
	listeners := []listener{
		{name: "LOGIN", protocol: "SASL_SSL", address: sasl},
		{name: "MUTUAL", protocol: "SSL", address: mutual},
	}
	security := []string{
		"ssl.keystore.type=PEM",
		"ssl.keystore.location=" + c.server.both,
		"ssl.truststore.type=PEM",
		"ssl.truststore.location=" + c.authority,
		"listener.name.mutual.ssl.client.auth=required",
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		"listener.name.login.plain.sasl.jaas.config=" + plainModule + " user_alice=" + jaasPassword + ";",
		"listener.name.login.scram-sha-256.sasl.jaas.config=" + scramModule + ";",
		"listener.name.login.scram-sha-512.sasl.jaas.config=" + scramModule + ";",
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer",
		"super.users=User:ANONYMOUS;User:CN=alice",
	}
	node = startKafka(t, 1, listeners, slices.Concat(oneNode, shortKafkaTimers, security, tokens.brokerConfig())...)[0]

	admin := kafkaAdmin(t, node.address)
	defer admin.Close()
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		user := kadm.UpsertSCRAM{User: "alice", Mechanism: mechanism, Iterations: 4096, Password: password}
		if _, err := admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{user}); err != nil {
			t.Fatal(err)
		}
	}
	return node, sasl, mutual
}

func TestLabKafkaLogins(t *testing.T) {
	t.Parallel()
	c := newCertificates(t)
	tokens := startTokenServer(t, c)
	node, sasl, mutual := startSecuredKafka(t, c, tokens)

	// Under the prefix "team.", alice gets just the rights that doctor lists.
	// Under "topics.", she gets those on topics, and none on groups.
	admin := kafkaAdmin(t, node.address)
	defer admin.Close()
	for _, needs := range listedNeeds(t, "kafka", "team.") {
		grantListed(t, admin, "alice", needs)
	}
	grantListed(t, admin, "alice", "Create, Write, Read and Delete on topics topics.*")
	t.Cleanup(func() {
		requireEmpty(t, func() []string { return heldByKafka(t, node.address) })
	})

	// file returns the flags for a prefix, and for a properties file with those lines.
	file := func(prefix string, lines ...string) []string {
		return []string{"--prefix", prefix, "--kafka-config", writeFile(t, "client.properties", lines...)}
	}
	kcat := func(prefix, mechanism, secret string) []string {
		return file(prefix,
			"bootstrap.servers="+freeAddress(t)+","+sasl, // the first is down
			"security.protocol=sasl_ssl",
			"ssl.ca.location="+c.authority,
			"sasl.mechanisms="+mechanism,
			"sasl.username=alice",
			"sasl.password="+secret,
			"max.poll.records=7", // a property that the program leaves out, and names
			secretMark,           // a stray line that may be a secret, which it leaves out and does not name
		)
	}
	java := file("team.",
		"bootstrap.servers="+sasl,
		"security.protocol=SASL_SSL",
		"sasl.mechanism=SCRAM-SHA-512",
		"ssl.truststore.type=PEM",
		"ssl.truststore.location="+c.authority,
		`sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \`,
		`  username="alice" \`,
		"  password="+jaasPassword+";",
	)
	clientCertificate := file("any",
		"security.protocol=SSL",
		"ssl.ca.location="+c.authority,
		"ssl.certificate.location="+c.client.certificate,
		"ssl.key.location="+c.client.key,
	)
	atMutual := func(lines ...string) []string {
		common := []string{"bootstrap.servers=" + mutual, "security.protocol=SSL"}
		return file("any", append(common, lines...)...)
	}

	login{
		name:  "PLAIN in kcat's form",
		flags: kcat("team.", "PLAIN", password),
		says:  "left out: max.poll.records, 1 of its lines",
	}.try(t, "kafka-group", "kafka-share")
	for _, l := range []login{
		{name: "SCRAM-SHA-256 in kcat's form", flags: kcat("team.", "SCRAM-SHA-256", password)},
		{name: "SCRAM-SHA-512 in Java's form", flags: java},
		{name: "mutual TLS", flags: append(clientCertificate, "--kafka", mutual)},
		{name: "wrong password", flags: kcat("team.", "SCRAM-SHA-512", secretMark), code: 3, says: "refused the login"},
		{
			name:  "no right to topics",
			flags: kcat("other", "PLAIN", password),
			code:  3, says: "grant Create, Write, Read and Delete .* on topics",
		},
		{
			name:  "no right to groups",
			flags: kcat("topics.", "PLAIN", password),
			code:  3, says: "grant Read and Delete .* on groups",
		},
		{
			name:  "no client certificate",
			flags: atMutual("ssl.ca.location=" + c.authority),
			code:  3, says: "ssl.certificate.location",
		},
		{name: "unknown authority", flags: atMutual(), code: 3, says: "name your CA"},
		{name: "no TLS at all", flags: []string{"--kafka", sasl}, code: 3, says: "give them with --kafka-config"},
	} {
		l.try(t, "kafka-group")
	}
	for _, l := range slices.Concat(loginsWithStores(t, c, mutual), loginsWithSASL(t, c, sasl, tokens)) {
		l.tryDoctor(t, "kafka-group")
	}
}

func TestLabRabbitMQLogins(t *testing.T) {
	t.Parallel()
	c := newCertificates(t)
	secured := freeAddress(t)
	stream := freeAddress(t)
	securedAPI := freeAddress(t)
	node := startRabbit(t,
		"management.ssl.ip = 127.0.0.1",
		"management.ssl.port = "+portOf(securedAPI),
		"management.ssl.certfile = "+c.server.certificate,
		"management.ssl.keyfile = "+c.server.key,
		"listeners.ssl.1 = "+secured,
		"stream.listeners.ssl.1 = "+stream,
		"stream.advertised_tls_host = 127.0.0.1",
		"ssl_options.cacertfile = "+c.authority,
		"ssl_options.certfile = "+c.server.certificate,
		"ssl_options.keyfile = "+c.server.key,
		"ssl_options.verify = verify_peer",
		"ssl_options.fail_if_no_peer_cert = true",
	).Node

	// In the vhost team/a, alice gets just the rights that doctor lists for the prefix "team".
	needs := listedNeeds(t, "rabbitmq", "team")["rabbitmq-quorum"]
	manage(t, node, http.MethodPut, "vhosts/team%2Fa", "{}")
	manage(t, node, http.MethodPut, "users/alice", fmt.Sprintf(`{"password": %q, "tags": "management"}`, password))
	manage(t, node, http.MethodPut, "permissions/team%2Fa/alice", rabbitPermissions(t, needs))
	t.Cleanup(func() {
		requireEmpty(t, func() []string { return heldByRabbitMQ(t, node) })
	})

	certificateOptions := "?cacertfile=" + c.authority + "&certfile=" + c.client.certificate + "&keyfile=" + c.client.key
	options := certificateOptions + "&stream_port=" + portOf(stream)
	urlOf := func(user, vhostAndOptions string) string { return "amqps://" + user + "@" + secured + vhostAndOptions }
	at := func(address string, more ...string) []string {
		return slices.Concat([]string{"--prefix", "team", "--rabbitmq", address}, more)
	}
	good := urlOf(alice, "/team%2Fa"+options)

	managementOverTLS := "https://" + securedAPI
	celeryList := "pyamqp://" + alice + "@" + freeAddress(t) + "//;pyamqp://" + alice + "@" +
		strings.TrimPrefix(node.Address, "amqp://") + "/team%2Fa"
	for _, l := range []login{
		{name: "Celery's list", flags: at(celeryList)},
		{
			name:  "the management API has a private CA",
			flags: at(celeryList, "--rabbitmq-management", managementOverTLS),
			code:  3, says: `cacertfile=FILE after\s+the\s+API's\s+address`,
		},
		{
			name:  "that CA is named",
			flags: at(celeryList, "--rabbitmq-management", managementOverTLS+"?cacertfile="+c.authority),
		},
		{name: "Celery's option for TLS", flags: at("pyamqp://" + secured + "?ssl=1"), code: 2, says: "amqps://"},
	} {
		l.tryDoctor(t, "rabbitmq-quorum")
	}

	login{
		name:  "a private CA, a client certificate and a vhost",
		flags: at(good),
	}.try(t, "rabbitmq-quorum", "rabbitmq-stream", "rabbitmq-superstream")
	t.Run("the listed rights are enough for a dead-letter queue and for copies", func(t *testing.T) {
		testRows(t, []row{
			{"poison", "rabbitmq-quorum", "on-fail=reject", []check{givesUp(runs.DeadLettered, 6)}},
			{"poison", "rabbitmq-stream", "on-fail=set-aside", []check{givesUp(runs.DeadLettered, 1)}},
			{"poison", "rabbitmq-superstream", "on-fail=set-aside", []check{givesUp(runs.DeadLettered, 1)}},
		}, at(good)...)
	})
	closedStreamPort := certificateOptions + "&stream_port=" + portOf(freeAddress(t))
	login{
		name:  "no stream plugin",
		flags: at(urlOf(alice, "/team%2Fa"+closedStreamPort)),
		code:  3, says: "rabbitmq-plugins enable",
	}.try(t, "rabbitmq-superstream")

	managementWithWrongPassword := strings.Replace(node.Management, "//", "//alice:"+secretMark+"@", 1)
	for _, l := range []login{
		{name: "a node that is down comes first", flags: at("amqp://" + alice + "@" + freeAddress(t) + "," + good)},
		{name: "the management API", flags: at(good, "--rabbitmq-management", node.Management)},
		{
			name:  "the management API refuses",
			flags: at(good, "--rabbitmq-management", managementWithWrongPassword),
			code:  3, says: "refused the login",
		},
		{
			name:  "wrong password",
			flags: at(urlOf("alice:"+secretMark, "/team%2Fa"+options)),
			code:  3, says: "refused the login",
		},
		{name: "wrong vhost", flags: at(urlOf(alice, "/other"+options)), code: 3, says: `the vhost "other"`},
		{
			name:  "a right is missing",
			flags: at(good, "--prefix", "other"),
			code:  3, says: "configure access .*set_permissions",
		},
		{name: "unknown authority", flags: at(urlOf(alice, "")), code: 3, says: "cacertfile=FILE"},
	} {
		l.try(t, "rabbitmq-quorum")
	}
}
