//go:build lab

package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kmsg"

	"ackscope/brokers/lab"
	"ackscope/runs"
)

var (
	kafkaRights = regexp.MustCompile(`([A-Z][A-Za-z, ]+) on (topics|groups) ([^;]+)`)
	operation   = regexp.MustCompile(`[A-Z]\w+`)
	prefixed    = regexp.MustCompile(`(\S+)\*`)
)

// grantListed gives a Kafka user what doctor's words ask for, and nothing else.
func grantListed(t *testing.T, admin *kadm.Client, user, needs string) {
	t.Helper()
	for _, rights := range kafkaRights.FindAllStringSubmatch(needs, -1) {
		var operations []kadm.ACLOperation
		for _, name := range operation.FindAllString(rights[1], -1) {
			operations = append(operations, must(kmsg.ParseACLOperation(name)))
		}
		acls := kadm.NewACLs().Operations(operations...).Allow("User:" + user).ResourcePatternType(kadm.ACLPatternPrefixed)
		var prefixes []string
		for _, name := range prefixed.FindAllStringSubmatch(rights[3], -1) {
			prefixes = append(prefixes, name[1])
		}
		if rights[2] == "topics" {
			acls.Topics(prefixes...)
		} else {
			acls.Groups(prefixes...)
		}
		must(admin.CreateACLs(t.Context(), acls))
	}
}

// rabbitPermissions turns doctor's words into a user's permissions.
func rabbitPermissions(t *testing.T, needs string) string {
	t.Helper()
	found := regexp.MustCompile(`^configure, write and read on (\S+)\*, and write on (\S+)$`).FindStringSubmatch(needs)
	if found == nil {
		t.Fatalf("these are not the rights that the test can grant: %s", needs)
	}
	return fmt.Sprintf(`{"configure": "^%s", "write": "^(%[1]s|%s$)", "read": "^%[1]s"}`, found[1], found[2])
}

// The broker has stock locks and retention, which these users may not ask about. With -kafka-version 4.4.0 it has dead letters too.
func TestLabTheKafkaRightsThatDoctorListsAreEnough(t *testing.T) {
	t.Parallel()
	login := freeAddress(t)
	address := startKafka(t, 1, []listener{{"LOGIN", "SASL_PLAINTEXT", login, ""}}, slices.Concat(oneNode, brisk, []string{
		"log.cleaner.backoff.ms=100", "sasl.enabled.mechanisms=PLAIN",
		`listener.name.login.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required user_group="x" user_share="x";`,
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:ANONYMOUS",
	})...)[0].address
	admin := kafkaAdmin(t, address)
	defer admin.Close()
	defer requireEmpty(t, func() []string { return heldByKafka(t, address) })
	for setup, needs := range listedNeeds(t, "kafka", "team.") {
		grantListed(t, admin, strings.TrimPrefix(setup, "kafka-"), needs)
	}

	rows := []row{
		{"replay", "kafka-group", "", replays(1000)},
		{"poison", "kafka-group", "on-fail=set-aside", []check{givesUp(runs.DeadLettered, 1)}},
		{"compaction", "kafka-group", "", []check{stale("b")}},
		{"overtaken-reader", "kafka-group", "", []check{unhandled(runs.Expired, 4, 5, 6)}},
		{"retention", "kafka-group", "", []check{tells("a stock broker looks for expired records only every 5m")}},
		{"replay", "kafka-share", "", replays(1000)},
		{"poison", "kafka-share", "limit=3", []check{givesUp(runs.Archived, 3)}},
		// The run is ended early, since its times are now fifteen times as long.
		{"timeout", "kafka-share", "budget=100ms", []check{func(run runs.Run) string {
			return unless(run.Knobs["ack-timeout"] == "15s", "its lock is %s", run.Knobs["ack-timeout"])
		}}},
	}
	if labNodes(t)[lab.Kafka].Version >= "4.4" {
		rows = append(rows, row{"poison", "kafka-share", "dead-letter=true", []check{givesUp(runs.DeadLettered, 5)}})
	}
	for _, r := range rows {
		testRows(t, []row{r}, "--prefix", "team.", "--kafka-config", writeFile(t, "client.properties", "bootstrap.servers="+login,
			"security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username="+strings.TrimPrefix(r.setup, "kafka-"), "sasl.password=x"))
	}
}
