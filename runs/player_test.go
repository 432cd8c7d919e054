package runs

import (
	"os"
	"reflect"
	"testing"

	"pgregory.net/rapid"
)

// The checkpoints are close together here, so that nearly every seek starts from a clone.
func TestSeekingGivesTheStateOfFoldingStraightThere(t *testing.T) {
	entries, err := List(os.DirFS("recorded"), "recorded")
	if err != nil {
		t.Fatal(err)
	}
	rapid.Check(t, func(t *rapid.T) {
		run, err := entries[rapid.IntRange(0, len(entries)-1).Draw(t, "recording")].Open()
		if err != nil {
			t.Fatal(err)
		}
		player := NewPlayer(&run)
		player.spacing = rapid.IntRange(1, 20).Draw(t, "spacing")
		player.Seek(len(run.Events))
		for _, place := range rapid.SliceOfN(rapid.IntRange(0, len(run.Events)), 5, 15).Draw(t, "places") {
			player.Seek(place)
			got := *player.Tally()
			if got.sharesPlacements = false; !reflect.DeepEqual(&got, Fold(run.Events[:place])) {
				t.Fatalf("%s on %s differs after %d events", run.Experiment, run.Setup, place)
			}
		}
		if len(player.checkpoints) > mostCheckpoints {
			t.Fatalf("it keeps %d checkpoints", len(player.checkpoints))
		}
	})
}
