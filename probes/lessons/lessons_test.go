package lessons

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/runs"
)

var setups = connect.New(connect.Choices{}, lab.Lab{}).Setups()

func sample(t testing.TB) string {
	t.Helper()
	text, err := os.ReadFile("testdata/format-1.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestBuiltInLessonsAreShort(t *testing.T) {
	sentenceEnd := regexp.MustCompile(`[.?]"?( |$)`)
	for _, l := range builtIn(setups) {
		if l.Err != nil || l.BreaksDown == "" || len(l.Rounds) < 2 {
			t.Errorf("%s: %d rounds, %v", l.Name, len(l.Rounds), l.Err)
		}
		for i, round := range l.Rounds {
			if n := len(sentenceEnd.FindAllString(round.explanation, -1)); n < 2 || n > 3 {
				t.Errorf("%s explains round %d in %d sentences", l.Name, i+1, n)
			}
		}
	}
}

func TestARoundKeepsWhatItDoesNotChange(t *testing.T) {
	var l Lesson
	if err := l.parse([]byte(sample(t)), setups); err != nil {
		t.Fatal(err)
	}
	second := l.Rounds[1]
	if knobs := second.Plan.Knobs(); second.Change != "on-fail=reject" || knobs["messages"] != "10" || knobs["on-fail"] != "reject" || second.Plan.Setup().Name != "rabbitmq-quorum" {
		t.Errorf("%q gives %v", second.Change, knobs)
	}
}

func TestAMistakeNamesItsLineAndHidesNoOtherLesson(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{`title =`, `titel =`, `:1: unknown lesson key "titel"`},
		{`explains = "loops"`, `explains = "lops"`, `unknown answer "lops"`},
		{`"looping"`, `"loping"`, `"loping"`},
		{`on-fail = "reject"`, `on-fail = "term"`, `on-fail`},
		{`"rabbitmq-quorum"`, `"rabbitmq-superstream"`, `no stand-in`},
		{`stand-in = "4.3"`, `stand-in = "3.13"`, `it has 4.3 and 4.2`},
		{`name = "dead"`, `name = "loops"`, `two answers have the name`},
		{`experiment = "poison"`, `experiment = "gone.toml"`, `gone.toml`},
	} {
		dir := t.TempDir()
		for name, text := range map[string]string{"a.toml": strings.Replace(sample(t), c.old, c.new, 1), "b.toml": sample(t)} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		own, err := readFolder(dir, setups)
		if err != nil || len(own) != 2 || own[1].Err != nil || own[0].Err == nil || !strings.Contains(own[0].Err.Error(), c.want) {
			t.Errorf("with %s: %v, %v", c.new, err, own[0].Err)
		}
	}
}

func TestARunThatBrokeOffJudgesNothing(t *testing.T) {
	var l Lesson
	if err := l.parse([]byte(sample(t)), setups); err != nil {
		t.Fatal(err)
	}
	for ended, want := range map[runs.Ending]int{runs.Budget: 1, runs.Cancelled: 1, runs.Errored: -1} {
		run := runs.Run{Ended: ended, Result: runs.Result{Failing: &runs.Failing{Fate: runs.Looping}}}
		if got := l.Judge(0, run); got.Observed != want || (got.Explanation == "") != (want < 0) {
			t.Errorf("a run that ended as %s gives %+v", ended, got)
		}
	}
}

func TestADamagedDiaryIsLeftAlone(t *testing.T) {
	diary := Diary{filepath.Join(t.TempDir(), "progress.json")}
	if err := os.WriteFile(diary.Path, []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := diary.Note(Lesson{Name: "poison"}, 0, true)
	if kept, _ := os.ReadFile(diary.Path); err == nil || !strings.Contains(err.Error(), "--reset") || string(kept) != "{" {
		t.Errorf("%v, and the file holds %q", err, kept)
	}
}

func FuzzLesson(f *testing.F) {
	f.Add(sample(f))
	f.Fuzz(func(t *testing.T, text string) {
		l := Lesson{Path: filepath.Join(t.TempDir(), "lesson.toml")}
		if l.parse([]byte(text), setups) != nil {
			return
		}
		if len(l.Answers) < 2 || len(l.Rounds) == 0 {
			t.Fatalf("it takes %d answers and %d rounds", len(l.Answers), len(l.Rounds))
		}
		l.Judge(0, runs.Run{})
	})
}
