package cause

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"ackscope/runs"
)

func TestEveryCauseInAnAppIsInTheDocsAndHasWordsForEachProduct(t *testing.T) {
	docs, err := os.ReadFile(filepath.Join("..", "..", "docs", "causes.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, rule := range appRules() {
		if !strings.Contains(string(docs), "| `"+rule.name+"` |") {
			t.Errorf("docs/causes.md lacks %s", rule.name)
		}
		for _, product := range []string{"Kafka", "NATS"} {
			if said := rule.explain(appCase{product: product}); said.why == "" || said.remedy == "" {
				t.Errorf("on %s, %s says %+v", product, rule.name, said)
			}
		}
	}
}

func TestEveryFailureOfAnAppHasACause(t *testing.T) {
	verbs := []string{"", "ack", "commit", "auto-ack", "nack", "nak", "seek", "term", "reject, no requeue", "lost channel"}
	for _, finding := range []string{runs.FindingLoops, runs.FindingBlocks, runs.FindingCrashLoop, runs.FindingLost} {
		for _, verb := range verbs {
			causes := explainApp(appCase{product: "RabbitMQ", finding: finding, verb: verb, attempts: 1}, nil)
			if len(causes) != 1 || causes[0].Text == "" || causes[0].Remedy == "" {
				t.Errorf("%s after %q has the causes %+v", finding, verb, causes)
			}
		}
	}
}
