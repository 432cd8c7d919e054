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
		entry := entries[rapid.IntRange(0, len(entries)-1).Draw(t, "recording")]
		run, err := entry.Open()
		if err != nil {
			t.Fatal(err)
		}
		player := NewPlayer(&run)
		player.spacing = rapid.IntRange(1, 20).Draw(t, "spacing")
		player.Seek(len(run.Events))

		places := rapid.SliceOfN(rapid.IntRange(0, len(run.Events)), 5, 15).Draw(t, "places")
		for _, place := range places {
			player.Seek(place)
			// A clone has all of its pages shared, and so two can be compared.
			if !reflect.DeepEqual(player.Tally().Clone(), Fold(run.Events[:place]).Clone()) {
				t.Fatalf("%s on %s differs after %d events", run.Experiment, run.Setup, place)
			}
		}
		if len(player.checkpoints) > maxCheckpoints {
			t.Fatalf("it keeps %d checkpoints", len(player.checkpoints))
		}
	})
}
