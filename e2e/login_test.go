package e2e

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nkeys"
)

// Every secret in these tests has this in it, and the password has what trips parsers up besides.
const (
	tell     = "hunter2"
	password = tell + ` "a/b,c@${d}\` + tell
)

var alice = url.UserPassword("alice", password).String()

// login is a way to name a broker, and what must come of it.
type login struct {
	name       string
	flags, env []string
	code       int
	says       string
}

// try makes a run and asks the doctor, and looks for the secret in all that is printed or written.
func (l login) try(t *testing.T, setups ...string) {
	t.Run(l.name, func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		commands := [][]string{append([]string{"doctor"}, setups...), {"run", "order", setups[0], "--dry-run"}}
		for _, setup := range setups {
			commands = append(commands, []string{"run", "order", setup})
		}
		for _, command := range commands {
			cmd := ackscope(slices.Concat(command, l.flags, []string{"--runs-dir", dir})...)
			cmd.Env = slices.Concat(cmd.Env, l.env, []string{"XDG_STATE_HOME=" + dir})
			stdout, stderr, code := finish(t, cmd)
			output := stdout + stderr
			if strings.Contains(output, tell) {
				t.Errorf("%v shows the secret:\n%s", command, output)
			}
			if !slices.Contains(command, "--dry-run") && (code != l.code || !regexp.MustCompile(l.says).MatchString(output)) {
				t.Errorf("%v exits %d, want %d and %q:\n%s", command, code, l.code, l.says, output)
			}
		}
		requireNoSecretIn(t, dir)
	})
}

func requireNoSecretIn(t *testing.T, dir string) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), tell) {
			t.Errorf("%s holds the secret", path)
		}
		return nil
	})
}

func TestAMalformedAddressKeepsItsPassword(t *testing.T) {
	for _, address := range []string{"me:hunter2", "me:hunter2@", "me:1/hunter2@127.0.0.1:1", "me:hunter2#@127.0.0.1:1", "me:%hunter2@127.0.0.1:1", "me:hunter2@[::1"} {
		for setup, start := range map[string]string{"rabbitmq-quorum": "--rabbitmq=amqp://", "nats-limits": "--nats=nats://", "kafka-group": "--kafka=SASL_SSL://"} {
			if setup == "rabbitmq-quorum" && strings.HasSuffix(address, "@") {
				continue // that means localhost
			}
			login{name: start + address, flags: []string{start + address}, code: 2, says: `not a \w+ address; write it as`}.try(t, setup)
		}
	}
	login{name: "a slip", flags: []string{"amqp://me:hunter2@127.0.0.1:1"}, code: 2, says: "amqp://127"}.try(t, "rabbitmq-quorum")
	login{name: "management", flags: []string{"--rabbitmq=127.0.0.1:1", "--rabbitmq-management=http://me:hunter2"}, code: 2, says: "no address"}.try(t, "rabbitmq-quorum")
}

func TestNATSLogins(t *testing.T) {
	c := newCertificates(t)
	secured := startNATS(t, fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true}", c.server.certificate, c.server.key, c.authority),
		fmt.Sprintf(`authorization {users: [{user: alice, password: '%s'}, {user: bob, password: %s, permissions: {publish: {deny: "ackscope-*.>"}, subscribe: "_INBOX.>"}}]}`, password, tell)).address
	withToken := startNATS(t, "authorization {token: "+tell+"}").address
	withOperator, creds := startNATSWithOperator(t)

	home := t.TempDir()
	writeFile(t, filepath.Join(home, "nats", "context", "staging.json"), fmt.Sprintf(
		`{"url": "tls://%s", "user": "alice", "password": %q, "ca": %q, "cert": %q, "key": %q}`, secured, password, c.authority, c.client.certificate, c.client.key))
	writeFile(t, filepath.Join(home, "nats", "context", "cut.json"), `{"password": `+tell)
	contexts, trust := []string{"XDG_CONFIG_HOME=" + home}, []string{"NATS_CA=" + c.authority}
	mutual := append([]string{"NATS_CERT=" + c.client.certificate, "NATS_KEY=" + c.client.key}, trust...)

	for _, l := range []login{
		{name: "context", flags: []string{"--nats-context", "staging"}, env: contexts, says: "the server is tls://" + secured},
		{name: "mutual TLS", flags: []string{"--nats", "tls://" + alice + "@" + secured}, env: mutual, says: `\(remote\)`},
		{name: "token in the address", flags: []string{"--nats", "nats://" + tell + "@" + withToken}},
		{name: "token in the environment", flags: []string{"--nats", withToken}, env: []string{"NATS_TOKEN=" + tell}},
		{name: "creds", flags: []string{"--nats", withOperator, "--nats-creds", creds}},
		{name: "a server that is down comes first", flags: []string{"--nats", "nats://" + tell + "@" + freeAddress(t) + ",nats://" + tell + "@" + withToken}},
		{name: "wrong password", flags: []string{"--nats", "tls://alice:" + tell + "@" + secured}, env: mutual, code: 3, says: "refused the login"},
		{name: "wrong token", flags: []string{"--nats", "nats://no" + tell + "@" + withToken}, code: 3, says: "refused the login"},
		{name: "unknown authority", flags: []string{"--nats", "tls://" + alice + "@" + secured}, code: 3, says: "name your CA in NATS_CA"},
		{name: "no such context", flags: []string{"--nats-context", "stagin"}, env: contexts, code: 2, says: "the contexts are: cut, staging"},
		{name: "damaged context", flags: []string{"--nats-context", "cut"}, env: contexts, code: 2, says: "not valid JSON"},
	} {
		l.try(t, "nats-limits", "nats-ordered")
	}
	login{name: "a right is missing", flags: []string{"--nats", "tls://bob:" + tell + "@" + secured}, env: mutual, code: 3, says: "(?i)permissions violation.*allow the user"}.try(t, "nats-limits")
}

func startNATSWithOperator(t *testing.T) (address, credsFile string) {
	t.Helper()
	must := func(text string, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	operator, _ := nkeys.CreateOperator()
	system, _ := nkeys.CreateAccount()
	account, _ := nkeys.CreateAccount()
	user, _ := nkeys.CreateUser()
	systemID, accountID := must(system.PublicKey()), must(account.PublicKey())
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage = -1
	seed, _ := user.Seed()
	creds, err := jwt.FormatUserConfig(must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account)), seed)
	return startNATS(t, "operator: "+must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator)), "system_account: "+systemID, "resolver: MEMORY",
		fmt.Sprintf("resolver_preload {%s: %q, %s: %q}", systemID, must(jwt.NewAccountClaims(systemID).Encode(operator)), accountID, must(claims.Encode(operator))),
	).address, writeFile(t, "alice.creds", must(string(creds), err))
}
