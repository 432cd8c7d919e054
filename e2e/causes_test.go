package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"ackscope/runs"
	"ackscope/runs/cause"
)

// runsAtOnce suits runs that mostly wait.
const runsAtOnce = 6

func causeNames(run runs.Run) (names []string) {
	for _, found := range run.Result.Causes {
		names = append(names, found.Name)
	}
	return names
}

func TestEachCommandInTheListOfCausesShowsItsCause(t *testing.T) {
	page := string(must(os.ReadFile(filepath.Join("..", "docs", "causes.md"))))
	page, _, _ = strings.Cut(page, "## How a cause is found")
	rows := regexp.MustCompile("(?m)^\\| `([a-z-]+)` \\|.*\\| `([^`]+)` \\|$").FindAllStringSubmatch(page, -1)
	// The others need a watch, a scenario file or a distant broker.
	others := regexp.MustCompile("(?m)^\\| `[a-z-]+` \\|.*\\| (a \\[?`watch`|a scenario|.* distant broker).* \\|$")
	if len(rows)+len(others.FindAllString(page, -1)) != len(cause.Names())-1 { // unexplained has no row
		t.Fatalf("found only %d commands", len(rows))
	}
	var together errgroup.Group
	together.SetLimit(runsAtOnce)
	for _, row := range rows {
		name, command := row[1], row[2]
		args := slices.Concat([]string{"run", "--json", "--runs-dir", t.TempDir()}, embedded, strings.Fields(command))
		together.Go(func() error {
			stdout, stderr, _ := finish(t, ackscope(args...))
			var run runs.Run
			if json.Unmarshal([]byte(stdout), &run) != nil || !slices.Contains(causeNames(run), name) {
				t.Errorf("%s has the causes %v, want %s\n%s", command, causeNames(run), name, stderr)
			}
			return nil
		})
	}
	must(0, together.Wait())
}

// nackLoop are the arguments of a short run whose cause is nack-not-counted.
var nackLoop = append([]string{"upgrade-loop", "--set", "max-attempts=50"}, embedded...)

func TestExplainPrintsTheCauseAndWhatItsTrialShows(t *testing.T) {
	dir := t.TempDir()
	output := mustExit(t, 0, slices.Concat([]string{"run", "--explain", "--runs-dir", dir}, nackLoop)...)
	assertMatches(t, output, `ackscope then\s+ended\s+the\s+run,\s+at\s+its\s+max-attempts\s+of\s+50`)
	assertContains(t, output, "  why   Since 4.3 a quorum queue does not count a nack")
	assertContains(t, output, "  try   on-fail=reject   (basic.reject with requeue)")
	assertContains(t, output, "With on-fail=reject, on stand-in for RabbitMQ 4.3:")
	assertContains(t, output, "Confirmed: the loop is gone.")

	saved := must(runs.Store{Dir: dir}.List())
	if len(saved) != 2 {
		t.Fatalf("%d runs were saved, want the run and its trial", len(saved))
	}
	differences := mustExit(t, 1, "diff", saved[1].Path, saved[0].Path)
	assertContains(t, differences, "why   Since 4.3")
	assertContains(t, differences, "B is what A says to try. Confirmed: the loop is gone.")
	assertContains(t, mustExit(t, 0, "export", saved[1].Path, "--html", "-"), "Since 4.3 a quorum queue")
}

func TestExplainPrintsEachTrialAsAFurtherLineOfJSON(t *testing.T) {
	explained, stderr, code := explain(t, t.TempDir(), append([]string{"classic-nack-blocks"}, embedded...)...)
	assertExit(t, code, 0, stderr)
	assertConfirmed(t, explained, stderr)
	if len(explained.trials) != 2 {
		t.Fatalf("got %d trials, want one for the loop and one for the block", len(explained.trials))
	}
	second := explained.trials[1]
	if second.Trial.Of != explained.run.ID || second.Knobs["in-flight"] != "2" || second.Broker != explained.run.Broker {
		t.Errorf("the second trial is %+v, with the knobs %v on %s", second.Trial, second.Knobs, second.Broker)
	}
}

func TestARunWithNoSymptomHasAnEmptyListOfCauses(t *testing.T) {
	output := mustExit(t, 0, "run", "replay", "nats-limits", "--explain", "--json", "--runs-dir", t.TempDir())
	assertContains(t, output, `"causes":[]`)
	assertContains(t, output, "the run shows no symptom, so there is nothing to try")
}

func TestAScenarioCanExpectACause(t *testing.T) {
	for expectation, want := range map[string]struct {
		code int
		says string
	}{
		`causes = "contains nack-not-counted"`: {0, ""},
		`causes = ["nack-not-counted"]`:        {0, ""},
		`causes.0.symptom = "loop"`:            {0, ""},
		`causes = []`:                          {1, "nack-not-counted"},
		`causes = "contains no-limit"`:         {1, "nack-not-counted"},
		`causes = "contains nack-not-conted"`:  {2, "did you mean nack-not-counted"},
	} {
		file := writeFile(t, "gate.toml", `setup = "rabbitmq-quorum"`,
			"[knobs]", "fail-on = 1", "limit = 2", "max-attempts = 50", "[expect]", expectation)
		output := mustExit(t, want.code, append([]string{"run", file, "--runs-dir", t.TempDir()}, embedded...)...)
		assertContains(t, output, want.says)
	}
}

func TestRunFilesOfTheFirstReleaseGetCauses(t *testing.T) {
	for file, want := range map[string]string{
		"format-1.json":       "No delivery limit is set",
		"format-1-tap.json":   "The remedy is a delivery limit",
		"format-1-check.json": "From RabbitMQ 4.3 only a reject or a crash is counted",
	} {
		output := mustExit(t, 0, "play", filepath.Join("..", "runs", "testdata", file))
		assertContains(t, strings.Join(strings.Fields(output), " "), want)
	}
}

func TestDiffTellsApartWhatALateReaderGot(t *testing.T) {
	dir := t.TempDir()
	for _, setup := range []string{"rabbitmq-quorum", "rabbitmq-stream"} {
		mustExit(t, 0, append([]string{"run", "late-reader", setup, "--runs-dir", dir}, embedded...)...)
	}
	saved := must(runs.Store{Dir: dir}.List())
	assertMatches(t, mustExit(t, 1, "diff", saved[1].Path, saved[0].Path), `by_reader.audit +\S+ +#1-5`)
}

// Each file is a public report, and expects the cause that its thread found.
func TestPublicReportsGetTheirCauses(t *testing.T) {
	files := must(filepath.Glob(filepath.Join("testdata", "reports", "*.toml")))
	if len(files) == 0 {
		t.Fatal("there are no reports")
	}
	var together errgroup.Group
	together.SetLimit(runsAtOnce)
	for _, file := range files {
		// One is about a classic queue's consumer timeout, which 4.3 took away.
		args := slices.Concat([]string{"run", file, "--runs-dir", t.TempDir()}, embedded, []string{"--rabbitmq=embedded:4.2"})
		together.Go(func() error {
			stdout, stderr, code := finish(t, ackscope(args...))
			if code != 0 || !strings.Contains(stdout, "1 of 1 held") {
				t.Errorf("%s exits %d: %s", file, code, stderr)
			}
			return nil
		})
	}
	must(0, together.Wait())
}
