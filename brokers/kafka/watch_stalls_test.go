package kafka

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"

	"ackscope/runs"
	"ackscope/runs/witness"
)

// phase is how a group looks for a while. Its one partition stands at an offset, and members[0] holds it if isHeld.
// A member with the id "joining" has started a rebalance.
type phase struct {
	lasts   time.Duration
	offset  int
	isHeld  bool
	members []string
}

// warningsThrough polls through the phases with a patience of 10 s. It gives all texts, and those in force at the end.
func warningsThrough(t *testing.T, phases ...phase) (ever, inForce string) {
	synctest.Test(t, func(t *testing.T) {
		journal := runs.NewJournal()
		w := witness.New(journal, runs.Rules{})
		g := &groupWatcher{stalls: map[topicPartition]*stall{}}
		for _, p := range phases {
			state := groupState{partitions: map[topicPartition]partitionState{}}
			state.isRebalancing = slices.Contains(p.members, "joining")
			for i, id := range p.members {
				var assigned kadm.TopicsSet
				if p.isHeld && i == 0 {
					assigned.Add("orders", 0)
				}
				state.addMember(id, "app", assigned)
			}
			state.partitions[topicPartition{topic: "orders"}] = partitionState{
				offset:    p.offset,
				lag:       9 - p.offset,
				committed: true,
			}
			for end := time.Now().Add(p.lasts); time.Now().Before(end); time.Sleep(time.Second) {
				changes := changesBetween(g.state, state)
				g.state = state
				g.warnOfStalls(t.Context(), w, changes, 10*time.Second)
			}
		}
		for _, e := range journal.Since(0) {
			ever += e.Text
		}
		for _, warning := range runs.InForce(runs.Fold(journal.Since(0)).Warnings) {
			inForce += warning.Text
		}
	})
	return ever, inForce
}

func TestTheWaitForADeadMembersSessionIsNoPoison(t *testing.T) {
	const second = time.Second
	// While a group waits, some releases show no assignment, and others leave the partition with the dead member.
	for _, isHeld := range []bool{false, true} {
		ever, inForce := warningsThrough(t,
			phase{2 * second, 3, true, []string{"dead"}},
			phase{44 * second, 3, isHeld, []string{"dead", "next"}},
			phase{5 * second, 3, true, []string{"next"}},
			phase{second, 9, true, []string{"next"}},
		)
		if strings.Contains(ever, "poison") || !strings.Contains(ever, "session timeout") || inForce != "" {
			t.Errorf("it said %q, and still says %q", ever, inForce)
		}
	}
}

func TestAWatchThatBeginsDuringThatWaitCallsItNoPoisonEither(t *testing.T) {
	ever, _ := warningsThrough(t, phase{40 * time.Second, 3, true, []string{"dead", "joining"}})
	if strings.Contains(ever, "poison") || !strings.Contains(ever, "session timeout") {
		t.Errorf("it said %q", ever)
	}
}

func TestASuspicionOutlastsTheRestartsOfACrashingMember(t *testing.T) {
	const second = time.Second
	_, inForce := warningsThrough(t,
		phase{12 * second, 3, true, []string{"first"}},
		phase{5 * second, 3, false, nil},
		phase{second, 3, false, []string{"second"}},
	)
	if !strings.Contains(inForce, "Suspicion of a poison record") || !strings.Contains(inForce, "offsets 3 to 8") {
		t.Errorf("it says %q", inForce)
	}

	// Here each member crashes as soon as it gets the partition, between two polls.
	_, inForce = warningsThrough(t,
		phase{45 * second, 3, false, []string{"first", "second"}},
		phase{45 * second, 3, false, []string{"second", "third"}},
		phase{second, 3, false, []string{"third", "fourth"}},
	)
	if !strings.Contains(inForce, "2 members have gone in turn") {
		t.Errorf("it says %q", inForce)
	}
}

func TestAMemberThatOutlivesASessionIsSuspectedAfterAll(t *testing.T) {
	_, inForce := warningsThrough(t,
		phase{time.Second, 3, true, []string{"stuck"}},
		phase{50 * time.Second, 3, true, []string{"stuck", "spare"}},
	)
	if !strings.HasPrefix(inForce, "Suspicion of a poison record") {
		t.Errorf("it says %q", inForce)
	}
}
