package report

import (
	"encoding/csv"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
)

func orderRun(inFlight runs.KnobValue, ended runs.Ending, order ...int) runs.Run {
	fate := runs.Pending
	if slices.Contains(order, 1) {
		fate = runs.Handled
	}
	return runs.Run{
		Header: runs.Header{
			Experiment: "mine", Setup: "a-setup", Broker: runs.Broker{Product: "Make", Version: "1.0", Source: runs.StandIn},
			Knobs: runs.Knobs{"in-flight": inFlight, "fail-times": "1", "limit": "5"},
		},
		Ended:  ended,
		Result: runs.Result{Handled: len(order), Order: order, InOrder: slices.IsSorted(order), Failing: &runs.Failing{Message: 1, Fate: fate}},
	}
}

func TestRowsGatherRepeatsAndShowWhatDiffers(t *testing.T) {
	table := Tables([]runs.Run{
		orderRun("1", runs.Settled, 1, 2, 3), orderRun("9", runs.Settled, 2, 3, 1), orderRun("1", runs.Settled, 2, 1, 3),
		orderRun("1", runs.Settled, 2, 1, 3), orderRun("9", runs.Cancelled, 2),
	}, Layout{})[0]
	want := []string{
		"setup|broker|source|in-flight|ended|handled|in order|order",
		"a-setup|Make 1.0|stand-in|1||3|1 of 3|2 1 3 (2); 1-3 (1)",
		"a-setup|Make 1.0|stand-in|9||3|0 of 1|2 3 1",
		"a-setup|Make 1.0|stand-in|9|stopped|1||2",
	}
	got := mapped(slices.Concat([][]string{table.Columns}, table.Rows), func(cells []string) string { return strings.Join(cells, "|") })
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestEveryFormatLabelsAStandInAndKeepsTextAsText(t *testing.T) {
	run := orderRun("1", runs.Settled, 1)
	run.Setup = "=cmd|<b>\x1b[2J\n"
	written := map[string]string{}
	for _, format := range Formats() {
		var out strings.Builder
		if err := format.Write(&out, Tables([]runs.Run{run}, Layout{})); err != nil {
			t.Fatal(err)
		}
		if written[format.Name] = out.String(); !strings.Contains(out.String(), "stand-in") || strings.Contains(out.String(), "\x1b") {
			t.Errorf("%s: %q", format.Name, out.String())
		}
	}
	if !strings.Contains(written["markdown"], `=cmd\|\<b\>`) {
		t.Errorf("markup got through: %s", written["markdown"])
	}
	if records, err := csv.NewReader(strings.NewReader(written["csv"])).ReadAll(); err != nil || !strings.HasPrefix(records[1][1], "'=cmd") {
		t.Errorf("a formula got through: %q, %v", records, err)
	}
	if !json.Valid([]byte(written["json"])) {
		t.Errorf("not JSON: %s", written["json"])
	}
}
