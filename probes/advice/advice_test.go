package advice

import (
	"slices"
	"strings"
	"testing"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
)

var adviser = NewAdviser(connect.New(connect.Choices{}, lab.Lab{}).Setups())

func everyNeed() []Needs {
	all := []Needs{{}}
	for i, q := range Questions() {
		var grown []Needs
		for _, needs := range all {
			for needs[i] = range len(q.Options) {
				grown = append(grown, needs)
			}
		}
		all = grown
	}
	return all
}

func TestEveryNeedHasASetupWithAReasonAndACatch(t *testing.T) {
	for _, needs := range everyNeed() {
		fits, misfits := adviser.Advise(needs)
		if len(fits) == 0 || len(fits)+len(misfits) != len(adviser.setups) {
			t.Errorf("%v: %d fit and %d do not", needs, len(fits), len(misfits))
		}
		for _, fit := range fits {
			if first, last := fit.Claims[0], fit.Claims[len(fit.Claims)-1]; first.Kind != Fits || last.Kind == Fits {
				t.Errorf("%v: the claims of %s go from %s to %s", needs, fit.Setup.Name, first.Kind, last.Kind)
			}
		}
	}
}

func TestTheFirstSetupIsTheUsualAnswer(t *testing.T) {
	for answers, want := range map[string]string{
		"one no no yes":       "rabbitmq-quorum",
		"one yes no yes":      "kafka-share",
		"every yes yes no":    "kafka-group",
		"every latest yes no": "kafka-group",
		"listening no no no":  "nats-core",
	} {
		var needs Needs
		for i, answer := range strings.Fields(answers) {
			needs[i] = slices.Index(Questions()[i].Names(), answer)
		}
		if fits, _ := adviser.Advise(needs); fits[0].Setup.Name != want {
			t.Errorf("%s: %s comes first, want %s", answers, fits[0].Setup.Name, want)
		}
	}
}
