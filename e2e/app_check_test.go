package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"ackscope/runs"
)

// This file has the helpers that check an app with its own queues. Each app logs "start N" and "done N".

// appCheck is a finished check, with all that the app has printed.
type appCheck struct {
	runs.Run
	code        int
	stderr, log string
}

// checkAppIn runs `ackscope check PRODUCT ARGS...` in a folder. The arguments have -- before the app's command.
func checkAppIn(t *testing.T, dir, product string, args []string) appCheck {
	t.Helper()
	logFile := filepath.Join(t.TempDir(), "log")
	dashes := slices.Index(args, "--")
	cmd := ackscope(slices.Concat(
		[]string{"check", product, "--json", "--runs-dir", t.TempDir()}, args[:dashes+1],
		[]string{"sh", "-c", `exec "$@" >>"$0" 2>&1`, logFile}, args[dashes+1:],
	)...)
	cmd.Dir = dir
	var checked appCheck
	var stdout string
	stdout, checked.stderr, checked.code = finish(t, cmd)
	log, _ := os.ReadFile(logFile)
	checked.log = string(log)
	if stdout != "" {
		must(0, json.Unmarshal([]byte(stdout), &checked.Run))
		requireResultFollowsFromEvents(t, checked.Run)
	}
	return checked
}

// logged counts the lines in which the app says a word about a message.
func (c appCheck) logged(word string, message int) int {
	return len(regexp.MustCompile(fmt.Sprintf(`(?m)\b%s\s+%d\b`, word, message)).FindAllString(c.log, -1))
}

func (c appCheck) String() string {
	return fmt.Sprintf(
		"exit %d, %+v\n%s\nthe app's log ends:\n%s",
		c.code,
		c.Result.Check,
		c.stderr,
		c.log[max(len(c.log)-1500, 0):],
	)
}

// requireFinding also requires the verdict and the exit code that go with it and, unless that is empty, a first cause.
func (c appCheck) requireFinding(t *testing.T, finding, cause string) {
	t.Helper()
	verdict, code := runs.Failed, 1
	switch finding {
	case runs.FindingDeadLettered, runs.FindingExhausted, runs.FindingTerminated, runs.FindingRedone:
		verdict, code = runs.Passed, 0
	case runs.FindingUnknown:
		verdict, code = runs.Inconclusive, 3
	}
	if got := c.Result.Check; got == nil || got.Finding != finding || got.Verdict != verdict || c.code != code {
		t.Fatalf("want %s and %s, got %s", finding, verdict, c)
	}
	t.Logf("after %s: %s", c.Elapsed().Round(1e8), c.Result.Check.Reason)
	causes := c.Result.Causes
	if slices.ContainsFunc(causes, func(found runs.Cause) bool { return found.Name == "unexplained" }) ||
		(verdict == runs.Failed && len(causes) == 0) || (cause != "" && (len(causes) == 0 || causes[0].Name != cause)) {
		t.Errorf("want the cause %q, got %+v", cause, causes)
	}
}

// assertAgreesWithLog holds a check with a poison against what the app says that it did. With 0 for the attempts,
// the poison keeps coming, also between the judgement and the app's end.
func (c appCheck) assertAgreesWithLog(t *testing.T, wantAttempts int) {
	t.Helper()
	const poison, messages = 1, 8
	attempts, starts := c.Result.Failing.Attempts, c.logged("start", poison)
	switch {
	case wantAttempts == 0 && (attempts < 3 || starts < attempts-1):
		t.Errorf("the check counts %d attempts, and the app %d", attempts, starts)
	case wantAttempts > 0 && (attempts != wantAttempts || starts != wantAttempts):
		t.Errorf("the check counts %d attempts, and the app %d; want %d", attempts, starts, wantAttempts)
	case c.logged("done", poison) > 0:
		t.Error("the app did not fail on the poison")
	}
	done := 0
	for number := range messages {
		done += min(c.logged("done", number), 1)
	}
	if c.Result.Handled != done || (c.code == 0 && done != messages-1) {
		t.Errorf("the check counts %d good messages as handled, and the app %d: %s", c.Result.Handled, done, c)
	}
}
