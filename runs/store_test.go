package runs

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
)

// The samples are real runs, of each format and kind that a release has written. They never change.
func samples(tb testing.TB) []string {
	tb.Helper()
	paths, err := filepath.Glob("testdata/format-*.json*")
	if err != nil || len(paths) < format {
		tb.Fatalf("found the samples %v (%v); each format needs one", paths, err)
	}
	return paths
}

func load(t *testing.T, path string) Run {
	t.Helper()
	run, err := Load(path)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestEveryFormatOpensAndItsResultFollowsFromItsEvents(t *testing.T) {
	for _, path := range samples(t) {
		run := load(t, path)
		if again := Fold(run.Events).Result(); !holdsAll(t, marshal(t, again), marshal(t, run.Result)) || again.Handled == 0 {
			t.Errorf("%s stores\n%s\nbut its events give\n%s", path, marshal(t, run.Result), marshal(t, again))
		}
	}
}

func marshal(t *testing.T, result Result) json.RawMessage {
	t.Helper()
	data, err := json.Marshal(result)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// holdsAll reports whether a result has every stored field, with the same value. A later release may add others.
func holdsAll(t *testing.T, today, stored json.RawMessage) bool {
	t.Helper()
	var todays, storeds map[string]json.RawMessage
	if json.Unmarshal(today, &todays) != nil || json.Unmarshal(stored, &storeds) != nil {
		return bytes.Equal(today, stored)
	}
	for name, value := range storeds {
		if !holdsAll(t, todays[name], value) {
			return false
		}
	}
	return true
}

func TestSavingNeverOverwrites(t *testing.T) {
	const twins = 8
	run, store := load(t, samples(t)[0]), Store{Dir: filepath.Join(t.TempDir(), "new", "folder")}
	run.Experiment = "../../escape"
	var saves sync.WaitGroup
	for range twins {
		saves.Go(func() {
			if _, err := store.Save(run); err != nil {
				t.Error(err)
			}
		})
	}
	saves.Wait()

	files, _ := os.ReadDir(store.Dir)
	if len(files) != twins {
		t.Fatalf("the folder holds %v, want %d runs and no draft", files, twins)
	}
	for _, file := range files {
		if saved := load(t, filepath.Join(store.Dir, file.Name())); !reflect.DeepEqual(saved, run) {
			t.Errorf("%s differs from what was saved", file.Name())
		}
	}
}

func TestCheckFindsAnUnwritableFolder(t *testing.T) {
	err := Store{Dir: filepath.Join(samples(t)[0], "runs")}.Check()
	if !errors.Is(err, ErrUnwritable) || !strings.Contains(err.Error(), "--runs-dir") {
		t.Errorf("got %v", err)
	}
}

func TestBadFilesAreNamedAndHideNoOther(t *testing.T) {
	good, _ := os.ReadFile("testdata/format-1.json")
	store := Store{Dir: t.TempDir()}
	files := map[string]struct {
		data []byte
		want string
	}{
		"good.json":    {good, ""},
		"empty.json":   {nil, "cut short"},
		"cut.json":     {good[:len(good)/2], "cut short"},
		"garbled.json": {[]byte(`{"format": one}`), "not valid JSON"},
		"foreign.json": {[]byte(`{"name": "left-pad"}`), "not an ackscope run"},
		"list.json":    {[]byte(`[1]`), "not an ackscope run"},
		"newer.json":   {[]byte(`{"format": 99, "result": "new shape"}`), "upgrade ackscope"},
		"huge.json":    {bytes.ReplaceAll(good, []byte(`"messages":100`), []byte(`"messages":9000000000`)), "damaged"},
	}
	for name, file := range files {
		if err := os.WriteFile(filepath.Join(store.Dir, name), file.data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	entries, err := store.List()
	if err != nil || len(entries) != len(files) || filepath.Base(entries[0].Path) != "good.json" || entries[0].Err != nil {
		t.Fatalf("got %+v, %v", entries, err)
	}
	for _, entry := range entries[1:] {
		if want := files[filepath.Base(entry.Path)].want; entry.Err == nil || !strings.Contains(entry.Err.Error(), want) {
			t.Errorf("%s: got %v, want %q", entry.Path, entry.Err, want)
		}
	}
}

func FuzzRunFile(f *testing.F) {
	s := newStory(3, Rules{Offsets: true})
	s.handle("c1", 0)
	s.failTimes(2)
	var seed bytes.Buffer
	if err := encode(&seed, Run{Header: NewHeader("poison", "setup", Knobs{"limit": "5"}, Broker{}), Ended: Budget, Events: s.end(Budget, false)}); err != nil {
		f.Fatal(err)
	}
	f.Add(seed.Bytes())
	f.Fuzz(func(t *testing.T, data []byte) {
		run, err := decode(data)
		if err != nil {
			return
		}
		tally, fates := Fold(run.Events), 0
		for _, n := range tally.Result().Fates {
			fates += n
		}
		if fates != tally.Plan.Messages {
			t.Errorf("%d fates for %d messages", fates, tally.Plan.Messages)
		}
	})
}

func TestAPartialFileOpensUpToItsLastWholeLine(t *testing.T) {
	data, err := os.ReadFile("testdata/format-1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	whole, _ := decode(data)
	cut, err := decode(data[:len(data)-10])
	if err != nil || len(cut.Events) != len(whole.Events)-1 || cut.Ended != Errored || cut.Result.Fates[Unknown] == 0 {
		t.Errorf("%d of %d events end as %s with %v, %v", len(cut.Events), len(whole.Events), cut.Ended, cut.Result.Fates, err)
	}
}
