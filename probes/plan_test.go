package probes

import (
	"errors"
	"maps"
	"strings"
	"testing"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/runs"
)

func setups() []brokers.Setup { return connect.New(connect.Choices{}, lab.Lab{}).Setups() }

func planFor(experiment, setupName string, overrides runs.Knobs) (Plan, error) {
	scenario, experimentErr := FindExperiment(experiment)
	setup, setupErr := FindSetup(setupName, setups())
	if err := errors.Join(experimentErr, setupErr); err != nil {
		return Plan{}, err
	}
	return scenario.Plan(setup, overrides)
}

func TestEveryPairHasAPlanAndEveryDeclaredKnobExists(t *testing.T) {
	for _, scenario := range Catalog() {
		for name := range scenario.setups {
			if _, err := FindSetup(name, setups()); err != nil {
				t.Errorf("%s: %v", scenario.Name, err)
			}
		}
		for _, setup := range setups() {
			plan, err := scenario.Plan(setup, nil)
			if err != nil {
				t.Errorf("%s on %s: %v", scenario.Name, setup.Name, err)
			}
			for _, knob := range setup.Knobs {
				if plan.values[knob.Name] == "" {
					t.Errorf("%s declares %s, which is not defined", setup.Name, knob.Name)
				}
			}
		}
	}
}

func TestLaterWins(t *testing.T) {
	plan, err := planFor("poison", "rabbitmq-quorum", runs.Knobs{"on-fail": " Reject ", "messages": "+020", "budget": "120s"})
	want := runs.Knobs{
		"in-flight": "10", "consumers": "1", "work": "0s", "first-message": "0", // the setup's
		"fail-on": "10", "fail-times": "always", // the scenario's
		"limit": "5", "dead-letter": "true", // its table for the setup
		"on-fail": "reject", "messages": "20", "budget": "2m",
	}
	if err != nil || !maps.Equal(plan.values, want) {
		t.Errorf("got %v, %v", plan.values, err)
	}
}

func TestBadKnobsSayWhatIsValid(t *testing.T) {
	for setting, want := range map[string]string{
		"limt=5":           "did you mean limit?",
		"partitions=3":     "its knobs are on-fail, limit, dead-letter, in-flight",
		"on-fail=nak":      "nack, reject, discard",
		"messages=0":       "from 1 to 1000000",
		"messages=1e3":     "a whole number",
		"messages=5":       "numbered 0 to 4",
		"consumers=257":    "from 1 to 256",
		"in-flight=0":      "from 1 to 65535",
		"limit=-2":         "default, none or",
		"limit=":           "default, none or",
		"work=50":          "such as 50ms",
		"work=-1s":         "from 0s to 24h",
		"budget=0s":        "from 1ms",
		"dead-letter=yes":  "false or true",
		"fail-times=never": "always or",
	} {
		name, value, _ := strings.Cut(setting, "=")
		_, err := planFor("poison", "rabbitmq-quorum", runs.Knobs{name: runs.KnobValue(value)})
		if !errors.Is(err, brokers.ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", setting, err, want)
		}
	}
}

func TestStepGoesToTheNeighbouringStop(t *testing.T) {
	for value, want := range map[runs.KnobValue][2]runs.KnobValue{"10ms": {"1ms", "50ms"}, "30ms": {"10ms", "50ms"}, "1ms": {"50ms", "10ms"}, "2s": {"50ms", "1ms"}} {
		knob := Knob{Value: value, stops: []string{"1ms", "10ms", "50ms"}}
		if got := [2]runs.KnobValue{knob.Step(-1), knob.Step(1)}; got != want {
			t.Errorf("around %s: got %v, want %v", value, got, want)
		}
	}
}

func TestMistakesInAScenarioAreNotIgnored(t *testing.T) {
	for _, text := range []string{
		"titel = 'x'", "[knobs]\nmesages = 1", "[[step]]\ndo = 'dance'", "[[step]]\ndo = 'settle'", "[[step]]\ndo = 'start'", "[knobs",
	} {
		if _, err := parseScenario("mine", []byte(text)); err == nil {
			t.Errorf("accepted %q", text)
		}
	}
}

func FuzzKnobsKeepTheirSpelling(f *testing.F) {
	f.Add("work", "1m0.5s")
	f.Add("budget", "1h0m10s")
	f.Add("limit", "none")
	f.Fuzz(func(t *testing.T, name, value string) {
		plan, err := planFor("poison", "kafka-share", runs.Knobs{name: runs.KnobValue(value)})
		if err != nil {
			return
		}
		if again, err := planFor("poison", "kafka-share", plan.values); err != nil || again.settings != plan.settings {
			t.Errorf("%s=%s is recorded as %s, which reads as %+v, %v", name, value, plan.values[name], again.settings, err)
		}
	})
}

func FuzzScenario(f *testing.F) {
	f.Add("title = 'x'\n[knobs]\nmessages = 3\nwork = '1ms'\n[setups.nats-limits]\nlimit = 2\n[[step]]\ndo = 'start'")
	f.Fuzz(func(t *testing.T, text string) {
		scenario, err := parseScenario("mine", []byte(text))
		if err != nil {
			return
		}
		if _, err := scenario.Plan(setups()[0], nil); err != nil && !errors.Is(err, brokers.ErrInvalid) {
			t.Errorf("a bad value is not marked as bad input: %v", err)
		}
	})
}
