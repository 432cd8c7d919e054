package e2e

import (
	"encoding/xml"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
)

// This file tests `ackscope check nats`, and with it all that a check of an app does on any product.

func TestCheckFindsWhatANATSAppDoes(t *testing.T) {
	t.Parallel()
	tryApps(t, "nats", []appCase{
		{"term", "", runs.FindingTerminated, 1, "given-up", "All 7 good messages were acknowledged"},
		{"nak-to-limit", "", runs.FindingExhausted, 2, "limit-reached", "after 2 attempts"},
		{"silent-to-limit", "", runs.FindingExhausted, 2, "limit-reached", "after 2 attempts"},
		{"dead-letter", "", deadLettered, 1, "", `read back from DEAD \(dead.orders\)`},
		{"dead-letter-in-stream", "", deadLettered, 1, "", `read back from ORDERS \(orders.dlq\)`},

		{"swallow", "", lost, 1, "acked-on-failure", "cannot tell that from a handler that succeeded.*--accept lost"},
		{"ack-all", "", lost, 1, "acked-on-failure", "was acknowledged after 1 attempt"},
		{"dead-letter-nowhere", "", lost, 1, "acked-on-failure", "no copy is kept"},
		{"note", "", lost, 1, "acked-on-failure", "no copy is kept"},
		{"core", "--queue orders.*", lost, 1, "auto-ack", "no ack to follow"},

		{"nak", "", runs.FindingLoops, 0, "no-limit", "answers it with nak"},
		{"silent", "--set budget=8s", runs.FindingLoops, 0, "never-answered", "does not answer it in time"},
		{"copy", "", runs.FindingLoops, 0, "retried-by-copy", "publishes a copy"},
		{"dead-letter-and-copy", "", runs.FindingLoops, 0, "retried-by-copy", "publishes a copy"},
		{"hang", "--set budget=4s", runs.FindingBlocks, 1, "never-answered", "waited for the whole budget of 4s"},
		{"term-and-stop", "--set budget=12s", runs.FindingBlocks, 2, "consumer-halted", "then the app stopped"},
		{"crash", "", runs.FindingCrashLoop, -1, "crash-loop", `3 times \(exit status 0\)`},

		{"back-off", "--set budget=5s", runs.FindingUnknown, -1, "", "a retry is still due.*--set budget"},
		{"forward-all", "", runs.FindingUnknown, -1, "", "does not fail on --poison"},
		{"dead-letter-all", "", runs.FindingUnknown, -1, "", "failed on the good message too.*--header"},
		{"dead-letter-and-changed-copy", "--set budget=4s", runs.FindingUnknown, -1, "", "changed copies"},
		{"term-and-changed-copy", "--set budget=7s", runs.FindingUnknown, -1, "", "changed copies"},
		{"retry-stream", "--set budget=7s", runs.FindingUnknown, -1, "", "a retry is still due"},
		{"retry-elsewhere", "", runs.FindingUnknown, 1, "", "that is for retries, and the app does not consume it"},
		{"audited", "--queue billing", runs.FindingUnknown, 1, "", "ORDERS/audit got the poison too"},
		{"two-consumers", "--queue billing", runs.FindingTerminated, 1, "given-up", ""},

		{"term", "--kill-after 500ms", redone, -1, "", `killed 500ms after it got the message, and got it again \d`},
		{"ack-first", "--kill-after 500ms", lost, -1, "early-ack", "must take longer than 500ms"},
		{"ephemeral", "--kill-after 500ms", lost, -1, "not-durable", "did not come again"},
	}...)
}

func TestCheckPassesALossOnlyIfThatIsAccepted(t *testing.T) {
	t.Parallel()
	checked := appCase{habit: "swallow", flags: "--accept lost"}.run(t, "nats")
	if got := checked.Result.Check; checked.code != 0 || got.Finding != lost || got.Verdict != runs.Passed {
		t.Error(checked)
	}
	tryApps(t, "nats", appCase{"nak", "--accept lost", runs.FindingLoops, 0, "no-limit", ""})
}

// The poison only lacks a field, so all of it is in what the app publishes about a good message.
func TestCheckTakesNoOutputForADeadLetter(t *testing.T) {
	t.Parallel()
	poison, good := writeFile(t, "bad", `{"id": 42}`), writeFile(t, "good", `{"id": 42, "amount": 5}`)
	args := append([]string{"--poison", poison, "--good", good, "--"}, appCommand("nats", "invoice", "{{url}}")...)
	checkAppIn(t, ".", "nats", args).requireFinding(t, lost, "acked-on-failure")
}

func TestCheckAsksWhichOfTwoQueuesIsMeant(t *testing.T) {
	t.Parallel()
	checked := appCase{habit: "two-consumers"}.run(t, "nats")
	assertExit(t, checked.code, 2, checked.stderr)
	assertContains(t, checked.stderr, "name one with --queue: ORDERS/billing, ORDERS/shipping")
	assertLacks(t, checked.log, "start")
}

func TestCheckSaysHowAnAppGetsItsAddress(t *testing.T) {
	t.Parallel()
	const printBoth = `echo "$ACKSCOPE_URL $NATS_URL $1"; exit 7`
	args := []string{"--env", "NATS_URL", "--poison", "bad.json", "--", "sh", "-c", printBoth, "sh", "at={{url}}"}
	checked := checkAppIn(t, "../examples/payloads", "nats", args)
	checked.requireFinding(t, runs.FindingUnknown, "")
	assertMatches(t, checked.Result.Check.Reason, `ended 3 times \(exit status 7\)\. It never connected.*--env`)
	url, _, _ := strings.Cut(checked.log, " ")
	assertMatches(t, url, `^nats://127\.0\.0\.1:\d+$`)
	assertContains(t, checked.log, url+" "+url+" at="+url+"\n")
}

func TestCheckOnTheUsersOwnBrokerNeedsLeaveAndRemovesNothing(t *testing.T) {
	t.Parallel()
	address := startNATS(t, "authorization {user: ada, password: "+secretMark+"}").address
	url := "nats://ada:" + secretMark + "@" + address
	refused := appCase{habit: "term"}.run(t, "nats", "--nats", url)
	assertExit(t, refused.code, 2, refused.stderr)
	assertContains(t, refused.stderr, "--allow-publish")
	if held := heldByNATS(t, url); len(held) > 0 {
		t.Fatalf("the server has %v", held)
	}

	allowed := []string{"--nats", url, "--allow-publish"}
	first := appCase{"dead-letter", "", deadLettered, 1, "", ""}
	first.require(t, first.run(t, "nats", allowed...))
	// The first check's dead letter is still there, with the same payload.
	second := appCase{"note", "", lost, 1, "acked-on-failure", ""}
	checked := second.run(t, "nats", allowed...)
	second.require(t, checked)
	assertLacks(t, refused.stderr+checked.stderr+checked.String(), secretMark)
	if held := heldByNATS(t, url); !slices.Equal(slices.Sorted(slices.Values(held)), []string{"DEAD", "ORDERS"}) {
		t.Errorf("the server has %v", held)
	}
}

// junitSuite is what a CI server reads of a report.
type junitSuite struct {
	Tests    int `xml:"tests,attr"`
	Failures int `xml:"failures,attr"`
	Errors   int `xml:"errors,attr"`
	Cases    []struct {
		Name    string `xml:"name,attr"`
		Failure struct {
			Type string `xml:"type,attr"`
			Text string `xml:",chardata"`
		} `xml:"failure"`
	} `xml:"testcase"`
}

func TestJUnitHasACaseForEachRunAndNeverAStalePass(t *testing.T) {
	t.Parallel()
	gate := func(attempts string) string {
		return writeFile(
			t,
			"gate.toml",
			`setup = "nats-limits"`,
			"[knobs]",
			"fail-on = 2",
			"limit = 3",
			"[expect]",
			`"failing.attempts" = `+attempts,
		)
	}
	check := func(habit string) []string {
		payloads := []string{"--poison", "../examples/payloads/bad.json", "--good", "../examples/payloads/order.json"}
		return slices.Concat([]string{"check", "nats"}, payloads, []string{"--"}, appCommand("nats", habit, "{{url}}"))
	}
	for name, c := range map[string]struct {
		args                    []string
		code                    int
		tests, failures, errors int
		failure                 string
	}{
		"a failed check":     {check("nak"), 1, 1, 1, 0, "set max_deliver"},
		"an unknown finding": {check("dead-letter-all"), 3, 1, 0, 1, ""},
		"repeats":            {[]string{"run", gate(`">= 1"`), "--repeat", "2"}, 0, 2, 0, 0, ""},
		"an unmet gate":      {[]string{"suite", gate("99")}, 1, 1, 1, 0, "failing.attempts"},
		"no broker":          {[]string{"run", "poison", "nats-limits", "--nats", "127.0.0.1:1"}, 3, 1, 0, 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			path := writeFile(t, "report.xml", "an earlier report")
			mustExit(t, c.code, slices.Insert(c.args, 1, "--junit", path, "--runs-dir", t.TempDir())...)
			var report struct {
				Suite junitSuite `xml:"testsuite"`
			}
			must(0, xml.Unmarshal(must(os.ReadFile(path)), &report))
			got := report.Suite
			if got.Tests != c.tests || len(got.Cases) != c.tests || got.Failures != c.failures || got.Errors != c.errors {
				t.Fatalf("the report has %+v", got)
			}
			assertContains(t, got.Cases[0].Failure.Text, c.failure)
			if c.tests > 1 && got.Cases[0].Name == got.Cases[1].Name {
				t.Errorf("two cases are named %q", got.Cases[0].Name)
			}
		})
	}
	output := mustExit(t, 2, "run", "poison", "nats-limits", "--junit", filepath.Join(t.TempDir(), "no", "report.xml"))
	assertContains(t, output, "--junit")
}
