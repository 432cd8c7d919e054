//go:build lab

package e2e

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// demonstration has a late reader, a poison message with a good one behind it, a crash and a rewind.
const demonstration = `publish 2
answer count=2
start reader=audit
publish poison
publish
answer count=2
crash c1
rewind
answer
`

func TestLabSandboxTellsQueueFromLogAndItsExportHolds(t *testing.T) {
	defer requireNoLeftovers(t)
	queue := []string{"the queue deleted #2", "nothing to go back to"}
	log := []string{"The log keeps #2", "still gets everything", "Every cursor is back at the start"}
	sentencesOf := map[string][]string{
		"rabbitmq-quorum":      append(queue, "gets nothing from before", "the work moved to c2 at once"),
		"rabbitmq-classic":     append(queue, "gets nothing from before"),
		"rabbitmq-fanout":      append(queue, "from now on, and none from before"),
		"rabbitmq-stream":      log,
		"rabbitmq-superstream": log,
		"kafka-group":          log,
		bullMQ:                 {"is kept as completed", "gets nothing from before", "put back in the queue"},
		sqsStandard:            append(queue, "gets nothing from before", "The broker does not notice"),
		"kafka-share":          {"The log keeps #", "still gets everything"},
	}
	productsSideBySide(slices.Sorted(maps.Keys(sentencesOf)), itself, func(setup string) {
		t.Run(setup, func(t *testing.T) {
			dir := t.TempDir()
			cmd := ackscope(append([]string{"sandbox", setup, "--runs-dir", dir}, onTheLab...)...)
			cmd.Stdin = strings.NewReader(demonstration)
			stdout, stderr, code := finish(t, cmd)
			if code != 0 {
				t.Fatalf("exit %d: %s%s", code, stdout, stderr)
			}
			for _, sentence := range sentencesOf[setup] {
				assertContains(t, strings.Join(strings.Fields(stdout), " "), sentence)
			}

			saved := must(filepath.Glob(filepath.Join(dir, "*.json")))[0]
			scenario := filepath.Join(dir, "again.toml")
			mustExit(t, 0, "export", saved, "--scenario", scenario)
			mustExit(t, 0, append([]string{"run", scenario, "--runs-dir", t.TempDir()}, onTheLab...)...)
		})
	})
}
