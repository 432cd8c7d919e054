package e2e

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
	"ackscope/runs/recorded"
	"ackscope/runs/report"
)

var embedded = []string{"--kafka", "embedded", "--rabbitmq", "embedded", "--nats", "embedded"}

// matches reports whether a run was made with the row's settings. The budget only says how long a loop is watched.
func (r row) matches(run runs.Run) bool {
	for setting := range strings.FieldsSeq(r.settings) {
		if name, value, _ := strings.Cut(setting, "="); name != "budget" && string(run.Knobs[name]) != value {
			return false
		}
	}
	return run.Experiment == r.experiment && run.Setup == r.setup
}

func verifySuite(t *testing.T, all []runs.Run) {
	t.Helper()
	if len(published) != 34 || len(all) != 82 {
		t.Errorf("%d rows and %d runs, want 34 and 82", len(published), len(all))
	}
	for _, r := range published {
		r.verify(t, slices.DeleteFunc(slices.Clone(all), func(run runs.Run) bool { return !r.matches(run) }))
	}
}

func testSuite(t *testing.T, brokerFlags ...string) []runs.Run {
	t.Helper()
	all := runJSON(t, append([]string{"suite"}, brokerFlags...)...)
	verifySuite(t, all)
	return all
}

func TestSuiteWithNothingInstalled(t *testing.T) {
	for _, run := range testSuite(t, embedded...) {
		if run.Broker.Source != runs.StandIn && run.Broker.Product != "NATS" {
			t.Errorf("a run on a stand-in is labelled %+v", run.Broker)
		}
	}
}

func TestTheOlderStandInCountsANack(t *testing.T) {
	testRows(t, slices.DeleteFunc(slices.Clone(published), func(r row) bool { return r.setup != "rabbitmq-quorum" }), "--rabbitmq", "embedded:4.2")
}

func TestStandInsBeyondThePublishedResults(t *testing.T) { testRows(t, unpublished, embedded...) }

func TestTheRecordingsAreTheSuiteOnRealBrokers(t *testing.T) {
	var core, rest, on43 []runs.Run
	for _, entry := range recorded.List() {
		run, err := entry.Open()
		if err != nil || run.Broker.Source == runs.StandIn {
			t.Fatalf("%s ran on %s: %v", entry.Path, run.Broker, err)
		}
		requireResultFollowsFromEvents(t, run)
		switch {
		case strings.Contains(entry.Path, "rabbitmq-4.3"):
			on43 = append(on43, run)
		case slices.Contains(furtherExperiments(), run.Experiment):
			rest = append(rest, run)
		default:
			core = append(core, run)
		}
	}
	verifySuite(t, core)
	verifyFurther(t, rest)
	if len(on43) != 11 {
		t.Errorf("%d recordings are from RabbitMQ 4.3, want 11", len(on43))
	}
	t.Run("the stand-in agrees with those from 4.3", func(t *testing.T) {
		for _, recording := range on43 {
			t.Run(recording.ID, func(t *testing.T) { requireTheStandInRepeats(t, recording) })
		}
	})
}

func requireTheStandInRepeats(t *testing.T, recording runs.Run) {
	t.Parallel()
	args := []string{"run", recording.Experiment, recording.Setup, "--rabbitmq", "embedded:4.3"}
	args = append(args, setFlags(report.Knobs(recording.Knobs))...)
	if differences := report.Diff(recording, runJSON(t, args...)[0]).Outcome; len(differences) > 0 {
		t.Errorf("%v differs from %s in %+v", args, recording.Broker, differences)
	}
}

func TestTheSummaryShowsTheLoopOnARealRabbitMQ43(t *testing.T) {
	if told := mustExit(t, 0, "summary", "--recorded"); !regexp.MustCompile(`RabbitMQ 4\.3\.5 +lab +5 +true +looping +dead-lettered after 6`).MatchString(told) {
		t.Error(told)
	}
}

func testRejectedLimits(t *testing.T, kafka string) {
	t.Helper()
	for _, limit := range []string{"1", "11", "none"} {
		dir := t.TempDir()
		stdout, stderr, code := finish(t, ackscope("run", "poison", "kafka-share", "--kafka", kafka, "--set", "limit="+limit, "--json", "--runs-dir", dir))
		if files, _ := os.ReadDir(dir); code != 2 || stdout != "" || !strings.Contains(stderr, "2 to 10") || len(files) > 0 {
			t.Errorf("limit=%s: exit %d, stdout %q, stderr %q, saved %v", limit, code, stdout, stderr, files)
		}
	}
}

func TestTheStandInRejectsWhatKafkaRejects(t *testing.T) { testRejectedLimits(t, "embedded") }

// benchmark times the whole process, from its start to its exit.
func benchmark(b *testing.B, args ...string) {
	for b.Loop() {
		if output, err := ackscope(append(args, "--runs-dir", b.TempDir())...).CombinedOutput(); err != nil {
			b.Fatalf("%v: %s", err, output)
		}
	}
}

func BenchmarkSuite(b *testing.B)  { benchmark(b, append([]string{"suite"}, embedded...)...) }
func BenchmarkOneRun(b *testing.B) { benchmark(b, "run", "poison", "nats-limits", "--json") }
