package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// The test binary can also be an app that brings its own queues: PROGRAM app-on-PRODUCT HABIT ADDRESS.
// The habit says how it treats a failure. Many are ways to look safer than it is.

// testApps are by the first argument. Each runs for ever.
var testApps = map[string]func(habit, address string){
	"app-on-nats":     appOnNATS,
	"app-on-kafka":    appOnKafka,
	"app-on-rabbitmq": appOnRabbitMQ,
}

func appCommand(product, habit, address string) []string {
	return []string{os.Args[0], "app-on-" + product, habit, address}
}

var errBadOrder = errors.New("the order cannot be charged")

// charge is the handler of every test app. It takes the payloads of the examples.
func charge(body []byte) error {
	var order struct {
		ID      int             `json:"id"`
		Amount  json.RawMessage `json:"amount"`
		Seconds int             `json:"seconds"`
	}
	if err := json.Unmarshal(body, &order); err != nil {
		return err
	}
	fmt.Println("start", order.ID)
	time.Sleep(time.Duration(order.Seconds) * time.Second)
	if len(order.Amount) == 0 || order.Amount[0] == '"' {
		return errBadOrder
	}
	fmt.Println("done", order.ID)
	return nil
}

// wrapped is a dead letter as many apps write one, with the payload as a string beside the error.
func wrapped(body []byte) []byte {
	return must(json.Marshal(map[string]string{"error": errBadOrder.Error(), "original": string(body)}))
}

// appCase is a test app, and what a check must make of it.
type appCase struct {
	habit string
	// flags are further ones. With --kill-after, the good message takes 2 s.
	flags   string
	finding string
	// attempts is held against the app's log too. With 0 it has no end, and with -1 nothing is compared.
	attempts int
	cause    string
	says     string // a pattern that the reason must match
}

func (c appCase) run(t *testing.T, product string, brokerFlags ...string) appCheck {
	t.Helper()
	payloads := []string{"--poison", "bad.json", "--good", "order.json"}
	if strings.Contains(c.flags, "--kill-after") {
		payloads = []string{"--good", writeFile(t, "slow.json", `{"id": {{n}}, "amount": 25, "seconds": 2}`)}
	}
	args := slices.Concat(
		brokerFlags,
		payloads,
		strings.Fields(c.flags),
		[]string{"--"},
		appCommand(product, c.habit, "{{url}}"),
	)
	return checkAppIn(t, "../examples/payloads", product, args)
}

// tryApps checks each as a subtest. A check mostly waits, so more run at once than -parallel would allow.
func tryApps(t *testing.T, product string, cases ...appCase) {
	var checks errgroup.Group
	checks.SetLimit(8)
	for _, c := range cases {
		checks.Go(func() error {
			t.Run(c.habit+" "+c.flags, func(t *testing.T) { c.require(t, c.run(t, product)) })
			return nil
		})
	}
	_ = checks.Wait()
}

func (c appCase) require(t *testing.T, checked appCheck) {
	t.Helper()
	checked.requireFinding(t, c.finding, c.cause)
	assertMatches(t, checked.Result.Check.Reason, c.says)
	if c.attempts >= 0 {
		checked.assertAgreesWithLog(t, c.attempts)
	}
	// Only the user's own flags hold a payload or a login, so neither may be in the run.
	assertLacks(t, string(must(json.Marshal(checked.Run))), "a lot")
	assertLacks(t, string(must(json.Marshal(checked.Run)))+checked.stderr, "guest:guest")
}
