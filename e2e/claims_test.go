package e2e

import (
	"slices"
	"testing"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/probes/advice"
	"ackscope/runs"
)

func TestEveryClaimOfChooseIsBackedWithNothingInstalled(t *testing.T) {
	requireClaimsBacked(t, connect.New(connect.Choices{}, lab.Lab{StateDir: t.TempDir()}), func(s brokers.Setup) bool { return !s.RealOnly })
}

func requireClaimsBacked(t *testing.T, connector brokers.Connector, wanted func(brokers.Setup) bool) {
	t.Helper()
	claims := slices.DeleteFunc(advice.NewAdviser(connector.Setups()).Claims(), func(c advice.Claim) bool { return !wanted(c.Plan.Setup()) })
	suite, err := probes.Runner{Connector: connector, Store: runs.Store{Dir: t.TempDir()}}.StartSuite(t.Context(), advice.Rows(claims), nil)
	if err != nil || len(claims) == 0 {
		t.Fatal(len(claims), err)
	}
	for i, row := range suite.Wait() {
		if advice.StandingOf(row) != advice.Backed {
			t.Errorf("%s: %q: %v", claims[i].Command, claims[i].Text, row.Err())
			for _, run := range row.Runs() {
				t.Logf("on %s: %+v", run.Broker, run.Unmet())
			}
		}
	}
}
