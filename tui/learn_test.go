package tui

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/probes/lessons"
)

// rightAnswers are those of each lesson's questions, by the numbers on the screen.
var rightAnswers = []string{"2314", "312", "231", "13", "2431", "121", "213", "12", "21", "32", "21"}

// words matches a text however it is wrapped.
func words(text string) string {
	return strings.Join(strings.Fields(regexp.QuoteMeta(text)), `[\s┃│]+`)
}

func (u *user) opensLesson(index int) {
	u.Helper()
	u.presses("t")
	u.sees(`of \d+ done`)
	u.presses("home", strings.Repeat("j", index), "enter")
}

func TestEveryLessonJudgesARightAndAWrongPrediction(t *testing.T) {
	all, err := lessons.All("", connect.New(connect.Choices{}, lab.Lab{}).Setups())
	if err != nil || len(all) != len(rightAnswers) {
		t.Fatalf("%d lessons, %v", len(all), err)
	}
	for index, lesson := range all {
		t.Run(lesson.Name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t, connect.Choices{})
			u.opensLesson(index)
			if len(lesson.Rounds) != len(rightAnswers[index]) {
				t.Fatalf("it has %d questions", len(lesson.Rounds))
			}
			var marks []string
			for round, digit := range rightAnswers[index] {
				// Even questions get the right prediction, and odd ones the answer after it.
				right := int(digit - '1')
				predicted := (right + round%2) % len(lesson.Answers)
				u.sees(fmt.Sprintf("question %d of", round+1), words(lesson.Picture), words(lesson.BreaksDown), words(lesson.Rounds[round].Question))
				u.presses(fmt.Sprint(predicted+1), "enter")

				screen := u.sees("what happened")
				judgement, mark := `✓ RIGHT +`+words(lesson.Answers[right].Text), "✓"
				if predicted != right {
					judgement, mark = `✗ NOT SO +`+words(lesson.Answers[predicted].Text)+`\s+the run says +`+words(lesson.Answers[right].Text), "✗"
				}
				if !regexp.MustCompile(judgement).MatchString(screen) || !strings.Contains(screen, " Why ") || strings.Contains(screen, "for more") {
					t.Fatalf("question %d ends with:\n%s", round+1, screen)
				}
				marks = append(marks, mark)
				u.presses("enter")
			}
			if index < len(all)-1 {
				u.sees(fmt.Sprintf("lesson %d ", index+2))
				u.presses("esc")
			}
			u.sees(regexp.QuoteMeta(lesson.Title)+" +"+strings.Join(marks, " "), "1 of 11 done")
		})
	}
}

const teachersLesson = `title = "Mine"
picture = "A radio."
answer = [{name = "all", text = "All.", when = {handled = 10}}, {name = "none", text = "None.", when = {handled = 0}}]
[[round]]
experiment = "order"
setup = "nats-limits"
question = "How many?"
explains = "none"
explanation = "The teacher is mistaken."
[[round]]
knobs = {work = "1h"}
question = "And slowly?"
explains = "all"
explanation = "It takes a while."
`

func TestATeachersLessonIsJudgedByTheRunAndRemembered(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"1-bad.toml": "titel = 1", "2-mine.toml": teachersLesson} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	app := App{Runner: probes.Runner{Connector: connect.New(connect.Choices{}, lab.Lab{})}, Lessons: dir, Diary: lessons.Diary{Path: filepath.Join(dir, "progress.json")}}
	u := newUserWith(t, app)
	u.opensLesson(11)
	u.sees(`bad +✗ unreadable`, words(`unknown lesson key "titel"`))
	u.presses("down", "enter", "enter")
	if screen := u.sees("✓ RIGHT +All", "went otherwise"); strings.Contains(screen, "mistaken") {
		t.Errorf("it explains what did not happen:\n%s", screen)
	}
	u.presses("enter", "enter")
	u.sees("you predict +All", "running")
	u.presses("s")
	u.sees("NOT JUDGED +The run ended before", "Try this question again")

	again := newUserWith(t, app)
	again.presses("t")
	again.sees("Mine +✓ ·")
	again.presses("end", "enter")
	again.sees("And slowly")
}

func TestALessonOffersTheRealBrokersRecording(t *testing.T) {
	u := newUser(t, connect.Choices{})
	u.opensLesson(5)
	u.presses("enter")
	u.sees("RIGHT", `stand-in for RabbitMQ 4\.2`, "r real broker")
	u.presses("r")
	u.sees(`RabbitMQ 4\.2\.\d+ \(lab\)`, "DEAD-LETTERED")
	u.presses("esc")
	u.sees("RIGHT")

	u.presses("enter")
	u.sees("upgraded to 4.3")
	u.presses("down", "enter")
	u.sees("RIGHT", `stand-in for RabbitMQ 4\.3`, "r real broker")
	u.presses("r")
	u.sees(`RabbitMQ 4\.3\.5 \(lab\)`, "LOOP +#10 has come back")
}
