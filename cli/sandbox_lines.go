package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/charmbracelet/x/term"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"ackscope/brokers"
	"ackscope/internal/picture"
	"ackscope/internal/sandbox"
	"ackscope/runs"
)

// This file is the sandbox with no screen, which reads one step a line.

// reactionTime is how long the broker gets to react to a step before that is told of.
const reactionTime = 60 * time.Millisecond

// steerByLines takes the steps on standard input, and then lets the runs settle, as a scenario does. After an
// answer or a hold it ends them as they stand.
func (o output) steerByLines(ctx context.Context, box *sandbox.Sandbox) error {
	err := o.takeLines(ctx, box)
	hasResults := !errors.Is(err, brokers.ErrInvalid) // those of half a script would only hide the error
	for _, outcome := range box.Close() {
		if outcome.Ran() && hasResults && !o.json {
			err = errors.Join(err, printBlank(os.Stdout), printHeader(os.Stdout, outcome.Run.Header))
		}
		if outcome.Ran() && hasResults {
			err = errors.Join(err, o.printRun(outcome.Run))
		}
		printSaved(outcome)
		err = errors.Join(err, outcome.Err)
	}
	return cmp.Or(err, ctx.Err())
}

func (o output) takeLines(ctx context.Context, box *sandbox.Sandbox) error {
	isTyped := term.IsTerminal(os.Stdin.Fd())
	if isTyped {
		printNotes([]string{"type one step a line, such as publish, answer, crash or start; Ctrl-D ends"})
	}
	lines := readLines(ctx)
	for number := 1; ; number++ {
		var next inputLine
		var more bool
		select {
		case next, more = <-lines:
		case <-ctx.Done():
			return nil
		}
		switch {
		case !more && endsAsItStands(box):
			return nil
		case !more:
			return o.takeLine(box, "settle")
		case next.err != nil:
			return brokers.Invalid("cannot read line %d: %w", number, next.err)
		}
		err := o.takeLine(box, next.text)
		switch {
		case errors.Is(err, brokers.ErrInvalid) && isTyped:
			printError(err)
		case errors.Is(err, brokers.ErrInvalid):
			return brokers.Invalid("line %d: %w", number, err)
		case err != nil:
			return err
		}
	}
}

type inputLine struct {
	text string
	err  error
}

// readLines reads on a goroutine, since a read of standard input cannot be interrupted.
func readLines(ctx context.Context) <-chan inputLine {
	lines := make(chan inputLine)
	send := func(line inputLine) {
		select {
		case lines <- line:
		case <-ctx.Done():
		}
	}
	go func() {
		defer close(lines)
		scanner := bufio.NewScanner(transform.NewReader(os.Stdin, unicode.BOMOverride(transform.Nop)))
		for ctx.Err() == nil && scanner.Scan() {
			send(inputLine{text: scanner.Text()})
		}
		if err := scanner.Err(); err != nil {
			send(inputLine{err: err})
		}
	}()
	return lines
}

// takeLine gives every side a step, and tells what came of it. One that a setup cannot take is no error.
func (o output) takeLine(box *sandbox.Sandbox, line string) error {
	line, _, _ = strings.Cut(line, " #")
	if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "#") {
		return nil
	}
	replies, err := box.Send(sandbox.Line(line))
	if err != nil {
		return err
	}
	errs := make([]error, len(replies))
	for i, reply := range replies {
		errs[i] = <-reply
	}
	if errors.Is(errs[0], brokers.ErrInvalid) {
		return errs[0]
	}

	if !o.json {
		printLine(os.Stdout, "> %s", line)
		time.Sleep(reactionTime)
	}
	for i, side := range box.Sides {
		switch {
		case errs[i] != nil && o.json:
			printNotes([]string{side.Header.Setup + ": " + errs[i].Error()})
		case errs[i] != nil:
			printHanging(os.Stdout, "  "+side.Header.Setup+": ", "Not taken: "+errs[i].Error()+".")
		case !o.json:
			printStory(side)
		}
	}
	return nil
}

func printStory(side *sandbox.Side) {
	events := side.Since(0)
	story := picture.Tell(picture.Run{Header: side.Header, Events: events, Tally: runs.Fold(events), Now: side.Elapsed()})
	printHanging(os.Stdout, "  "+side.Header.Setup+": ", strings.TrimSpace(story.What+" "+story.Why))
}

// endsAsItStands is true if the last step that was taken leaves nothing to settle, or says that the user is the one
// who lets the handlers answer.
func endsAsItStands(box *sandbox.Sandbox) bool {
	for _, e := range runs.EventsOf(box.Sides[0]).Backward() {
		if e.Kind == runs.KindCommand {
			return e.Name == "answer" || e.Name == "hold" || e.Name == "settle"
		}
	}
	return true
}
