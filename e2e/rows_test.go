package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
)

// row is a built-in experiment on a setup, and what its run must show.
type row struct {
	experiment, setup string
	settings          string // knobs, as in "limit=5 in-flight=1"
	want              []check
}

func (r row) String() string {
	return strings.Join(strings.Fields(r.experiment+" "+r.setup+" "+r.settings), " ")
}

// repeats is how many runs the row has, here and in `ackscope suite`.
func (r row) repeats() int {
	if r.experiment == "order" {
		return 5
	}
	return 1
}

// matches reports whether a run was made with the row's experiment, setup and settings.
// It ignores the budget, which only says how long a loop is watched.
func (r row) matches(run runs.Run) bool {
	if run.Experiment != r.experiment || run.Setup != r.setup {
		return false
	}
	for setting := range strings.FieldsSeq(r.settings) {
		name, value, _ := strings.Cut(setting, "=")
		if name != "budget" && string(run.Knobs[name]) != value {
			return false
		}
	}
	return true
}

// verify checks the number of the row's runs, and applies every check to each.
func (r row) verify(t *testing.T, got []runs.Run) {
	t.Helper()
	if len(got) != r.repeats() {
		t.Errorf("%s: %d runs, want %d", r, len(got), r.repeats())
	}
	for _, run := range got {
		for _, check := range r.want {
			if wrong := check(run); wrong != "" {
				t.Errorf("%s on %s: %s", r, run.Broker, wrong)
			}
		}
	}
}

// test runs the row through `ackscope run --json`, and verifies its runs.
func (r row) test(t *testing.T, brokerFlags []string) {
	args := []string{"run", r.experiment, r.setup, "--repeat", fmt.Sprint(r.repeats())}
	args = slices.Concat(args, setFlags(r.settings), brokerFlags)
	r.verify(t, runJSON(t, args...))
}

// testRows tests the rows one after another, each as a subtest.
func testRows(t *testing.T, rows []row, brokerFlags ...string) {
	if len(rows) == 0 {
		t.Error("there is no row to test")
	}
	// They take turns, since a loop beside a row could change how a race in it ends.
	for _, r := range rows {
		t.Run(r.String(), func(t *testing.T) { r.test(t, brokerFlags) })
	}
}

// rowsOn returns the rows whose setup's name begins with product, such as "kafka" or "kafka-share".
func rowsOn(product string, rows ...[]row) []row {
	return filtered(slices.Concat(rows...), func(r row) bool { return strings.HasPrefix(r.setup, product) })
}
