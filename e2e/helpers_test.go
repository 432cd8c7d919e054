package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"ackscope/runs"
)

// patience is the longest that a test waits for a state. It only keeps a broken program from hanging the tests.
const patience = 2 * time.Minute

// must returns the value, and panics on an error. It is for preparing a test, where an error says
// nothing about the program. Write must(0, err) for a call that returns only an error.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// eventually calls check until it returns nil. If patience runs out, it ends the test with the last error.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatal(err)
		}
		time.Sleep(50 * time.Millisecond)
	}
}

// keepDoing calls do in the background, again and again, until the test ends.
func keepDoing(t *testing.T, do func()) {
	var doing sync.WaitGroup
	t.Cleanup(doing.Wait)
	doing.Go(func() {
		for t.Context().Err() == nil {
			do()
			time.Sleep(20 * time.Millisecond)
		}
	})
}

// writeFile writes lines to a file, and returns its absolute path. A relative path goes into a new temporary folder.
func writeFile(t testing.TB, path string, lines ...string) string {
	t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(t.TempDir(), path)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	text := strings.Join(lines, "\n") + "\n"
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// filtered returns a new slice with the items for which keep is true.
func filtered[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

// productsSideBySide calls test for each item, and returns after the last. The tests mostly wait, so those of
// different products run at once. Those of one product take turns, since they share its broker.
func productsSideBySide[T any](items []T, setupOf func(T) string, test func(T)) {
	byProduct := map[string][]T{}
	for _, item := range items {
		product, _, _ := strings.Cut(setupOf(item), "-")
		byProduct[product] = append(byProduct[product], item)
	}
	var together sync.WaitGroup
	for _, ofProduct := range byProduct {
		together.Go(func() {
			for _, item := range ofProduct {
				test(item)
			}
		})
	}
	together.Wait()
}

func itself(name string) string { return name }

// The assert functions fail a test and let it go on.

// assertExit checks an exit code. The output is only for the message.
func assertExit(t testing.TB, code, want int, output string) {
	t.Helper()
	if code != want {
		t.Errorf("exit %d, want %d:\n%s", code, want, output)
	}
}

func assertContains(t testing.TB, text, want string) {
	t.Helper()
	if !strings.Contains(text, want) {
		t.Errorf("%q is missing from:\n%s", want, text)
	}
}

func assertLacks(t testing.TB, text, unwanted string) {
	t.Helper()
	if strings.Contains(text, unwanted) {
		t.Errorf("%q must not be in:\n%s", unwanted, text)
	}
}

func assertMatches(t testing.TB, text, pattern string) {
	t.Helper()
	if !regexp.MustCompile(pattern).MatchString(text) {
		t.Errorf("nothing matches %q in:\n%s", pattern, text)
	}
}

// assertCount checks how many times a text has a part in it.
func assertCount(t testing.TB, text, part string, want int) {
	t.Helper()
	if got := strings.Count(text, part); got != want {
		t.Errorf("%q comes %d times, want %d, in:\n%s", part, got, want, text)
	}
}

func assertEnded(t testing.TB, run runs.Run, want runs.Ending) {
	t.Helper()
	if run.Ended != want {
		t.Errorf("%s ended as %s, want %s; its fates are %v, and its error is %q",
			run.Setup, run.Ended, want, run.Result.Fates, run.Error)
	}
}

// assertNoOutcome checks that a run which was refused printed no result and saved no file in dir.
func assertNoOutcome(t testing.TB, stdout, dir string) {
	t.Helper()
	if stdout != "" {
		t.Errorf("it printed %q", stdout)
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		t.Errorf("it saved %v", files)
	}
}
