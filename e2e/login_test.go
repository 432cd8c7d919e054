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

const (
	// secretMark is the marker that every secret in these tests contains, so that one search finds any leak.
	secretMark = "hunter2"
	// password also has the characters that trip up parsers of URLs, lists and properties files.
	password = secretMark + ` "a/b,c@${d}\` + secretMark
)

// alice is the user alice with her password, escaped for a URL.
var alice = url.UserPassword("alice", password).String()

// login is a way to name a broker and log in to it, and what must come of that.
type login struct {
	name       string
	flags, env []string
	code       int
	says       string // a pattern that the output must match
}

// try runs doctor, a dry run, and a run on each setup, as a parallel subtest. All but the dry run must
// give the login's exit code and words. None may print the secret, or write it to a file.
func (l login) try(t *testing.T, setups ...string) {
	commands := [][]string{
		append([]string{"doctor"}, setups...),
		{"run", "order", setups[0], "--dry-run"},
	}
	for _, setup := range setups {
		commands = append(commands, []string{"run", "order", setup})
	}
	l.tryCommands(t, commands...)
}

// tryDoctor is try with doctor alone, which carries one message.
func (l login) tryDoctor(t *testing.T, setup string) { l.tryCommands(t, []string{"doctor", setup}) }

func (l login) tryCommands(t *testing.T, commands ...[]string) {
	t.Run(l.name, func(t *testing.T) {
		t.Parallel()
		dir := t.TempDir()
		for _, command := range commands {
			cmd := ackscope(slices.Concat(command, l.flags, []string{"--runs-dir", dir})...)
			ownFiles := []string{"XDG_STATE_HOME=" + dir, "ACKSCOPE_DEBUG=" + filepath.Join(dir, "debug.log")}
			cmd.Env = slices.Concat(cmd.Env, l.env, ownFiles)
			stdout, stderr, code := finish(t, cmd)
			output := stdout + stderr
			if strings.Contains(output, secretMark) {
				t.Errorf("%v shows the secret:\n%s", command, output)
			}
			if slices.Contains(command, "--dry-run") {
				continue
			}
			if code != l.code || !regexp.MustCompile(l.says).MatchString(output) {
				t.Errorf("%v exits %d, want %d and %q:\n%s", command, code, l.code, l.says, output)
			}
		}
		requireNoSecretIn(t, dir)
	})
}

// requireNoSecretIn searches every file under dir.
func requireNoSecretIn(t *testing.T, dir string) {
	t.Helper()
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		if data, _ := os.ReadFile(path); strings.Contains(string(data), secretMark) {
			t.Errorf("%s holds the secret", path)
		}
		return nil
	})
}

func TestAMalformedAddressKeepsItsPassword(t *testing.T) {
	malformed := []string{
		"me:hunter2",
		"me:hunter2@",
		"me:1/hunter2@127.0.0.1:1",
		"me:hunter2#@127.0.0.1:1",
		"me:%hunter2@127.0.0.1:1",
		"me:hunter2@[::1",
	}
	flagAndScheme := map[string]string{
		"rabbitmq-quorum": "--rabbitmq=amqp://",
		"nats-limits":     "--nats=nats://",
		"kafka-group":     "--kafka=SASL_SSL://",
	}
	for _, address := range malformed {
		for setup, start := range flagAndScheme {
			if setup == "rabbitmq-quorum" && strings.HasSuffix(address, "@") {
				continue // in an AMQP URL, no host means localhost
			}
			flag := start + address
			login{name: flag, flags: []string{flag}, code: 2, says: `not a \w+ address; write it as`}.try(t, setup)
		}
	}
	login{
		name:  "an address without its flag",
		flags: []string{"amqp://me:hunter2@127.0.0.1:1"},
		code:  2, says: "amqp://127",
	}.try(t, "rabbitmq-quorum")
	login{
		name:  "management",
		flags: []string{"--rabbitmq=127.0.0.1:1", "--rabbitmq-management=http://me:hunter2"},
		code:  2, says: "no address",
	}.try(t, "rabbitmq-quorum")
}

func TestNATSLogins(t *testing.T) {
	// There are three servers: one with mutual TLS and users, one with a token, and one with an operator.
	c := newCertificates(t)
	tls := fmt.Sprintf("tls {cert_file: %q, key_file: %q, ca_file: %q, verify: true}",
		c.server.certificate, c.server.key, c.authority)
	users := fmt.Sprintf(`authorization {users: [
		{user: alice, password: '%s'},
		{user: bob, password: %s, permissions: {publish: {deny: "ackscope-*.>"}, subscribe: "_INBOX.>"}}]}`,
		password, secretMark)
	secured := startNATS(t, tls, users).address
	withToken := startNATS(t, "authorization {token: "+secretMark+"}").address
	withOperator, creds := startNATSWithOperator(t)

	// These are contexts of the nats command: two whole ones, and one that is cut short.
	home := t.TempDir()
	staging := fmt.Sprintf(`{"url": "tls://%s", "user": "alice", "password": %q, "ca": %q, "cert": %q, "key": %q}`,
		secured, password, c.authority, c.client.certificate, c.client.key)
	writeFile(t, filepath.Join(home, "nats", "context", "staging.json"), staging)
	writeFile(t, filepath.Join(home, "nats", "context", "operator.json"),
		fmt.Sprintf(`{"url": "nats://%s", "user": "nobody", "password": %q}`, withOperator, secretMark))
	writeFile(t, filepath.Join(home, "nats", "context", "cut.json"), `{"password": `+secretMark)

	contexts := []string{"XDG_CONFIG_HOME=" + home}
	mutual := []string{"NATS_CERT=" + c.client.certificate, "NATS_KEY=" + c.client.key, "NATS_CA=" + c.authority}
	at := func(address string) []string { return []string{"--nats", address} }
	inContext := func(name string) []string { return []string{"--nats-context", name} }

	for _, l := range []login{
		{name: "context", flags: inContext("staging"), env: contexts, says: "the server is tls://" + secured},
		{name: "mutual TLS", flags: at("tls://" + alice + "@" + secured), env: mutual, says: `\(remote\)`},
		{name: "token in the address", flags: at("nats://" + secretMark + "@" + withToken)},
		{name: "token in the environment", flags: at(withToken), env: []string{"NATS_TOKEN=" + secretMark}},
		{name: "creds", flags: []string{"--nats", withOperator, "--nats-creds", creds}},
		{
			name:  "creds come before the user of a context in the environment",
			flags: []string{"--nats-creds", creds},
			env:   append(contexts, "ACKSCOPE_NATS_CONTEXT=operator"),
		},
		{
			name:  "a server that is down comes first",
			flags: at("nats://" + secretMark + "@" + freeAddress(t) + ",nats://" + secretMark + "@" + withToken),
		},
		{
			name:  "wrong password",
			flags: at("tls://alice:" + secretMark + "@" + secured),
			env:   mutual,
			code:  3, says: "refused the login",
		},
		{name: "wrong token", flags: at("nats://no" + secretMark + "@" + withToken), code: 3, says: "refused the login"},
		{name: "unknown authority", flags: at("tls://" + alice + "@" + secured), code: 3, says: "name your CA in NATS_CA"},
		{name: "no such context", flags: inContext("stagin"), env: contexts, code: 2, says: "contexts are: cut, operator"},
		{name: "damaged context", flags: inContext("cut"), env: contexts, code: 2, says: "not valid JSON"},
	} {
		l.try(t, "nats-limits", "nats-ordered")
	}
	login{
		name:  "a right is missing",
		flags: at("tls://bob:" + secretMark + "@" + secured),
		env:   mutual,
		code:  3, says: "(?i)permissions violation.*allow the user",
	}.try(t, "nats-limits")
}

// startNATSWithOperator starts a server that takes only JWT logins. It has one account
// with JetStream, and the creds file is that of a user in it.
func startNATSWithOperator(t *testing.T) (address, credsFile string) {
	t.Helper()
	operator := must(nkeys.CreateOperator())
	operatorJWT := must(jwt.NewOperatorClaims(must(operator.PublicKey())).Encode(operator))

	systemID := must(must(nkeys.CreateAccount()).PublicKey())
	systemJWT := must(jwt.NewAccountClaims(systemID).Encode(operator))

	account := must(nkeys.CreateAccount())
	accountID := must(account.PublicKey())
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.DiskStorage = -1 // no limit
	accountJWT := must(claims.Encode(operator))

	user := must(nkeys.CreateUser())
	userJWT := must(jwt.NewUserClaims(must(user.PublicKey())).Encode(account))
	creds := must(jwt.FormatUserConfig(userJWT, must(user.Seed())))

	server := startNATS(t,
		"operator: "+operatorJWT,
		"system_account: "+systemID,
		"resolver: MEMORY",
		fmt.Sprintf("resolver_preload {%s: %q, %s: %q}", systemID, systemJWT, accountID, accountJWT))
	return server.address, writeFile(t, "alice.creds", string(creds))
}

func TestACredsFileThatIsNamedComesBeforeALoginInTheEnvironment(t *testing.T) {
	address, creds := startNATSWithOperator(t)
	cmd := ackscope("run", "order", "nats-limits", "--nats", address, "--nats-creds", creds, "--runs-dir", t.TempDir())
	cmd.Env = append(cmd.Env, "NATS_USER=someone", "NATS_PASSWORD=else")
	_, stderr, code := finish(t, cmd)
	assertExit(t, code, 0, stderr)
}
