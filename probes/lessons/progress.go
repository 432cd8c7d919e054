package lessons

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/adrg/xdg"
	"github.com/google/renameio/v2/maybe"
)

// Progress is, for each lesson, whether the latest prediction of each round was right.
type Progress map[string]map[int]bool

func (l Lesson) progressKey() string {
	if l.Path == "" {
		return l.Name
	}
	return filepath.Base(l.Path)
}

// Of gives the rounds of a lesson that have been predicted.
func (p Progress) Of(l Lesson) map[int]bool { return p[l.progressKey()] }

// Note remembers a prediction.
func (p Progress) Note(l Lesson, round int, right bool) {
	if p.Of(l) == nil {
		p[l.progressKey()] = map[int]bool{}
	}
	p.Of(l)[round] = right
}

// Diary is the file in which progress is kept.
type Diary struct {
	Path string
}

// DefaultDiary is the user's own.
func DefaultDiary() Diary { return Diary{filepath.Join(xdg.StateHome, "ackscope", "progress.json")} }

// Read gives no progress, and no error, where there is no file yet.
func (d Diary) Read() (Progress, error) {
	var progress Progress
	data, err := os.ReadFile(d.Path)
	if err == nil {
		err = json.Unmarshal(data, &progress)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return Progress{}, fmt.Errorf("cannot read your progress in %s: %w; `ackscope learn --reset` starts afresh", d.Path, err)
	}
	if progress == nil {
		progress = Progress{}
	}
	return progress, nil
}

// Note adds a prediction to what the file holds now, and leaves a file that it cannot read alone.
func (d Diary) Note(l Lesson, round int, right bool) error {
	progress, err := d.Read()
	if err != nil {
		return err
	}
	progress.Note(l, round, right)
	data, err := json.Marshal(progress)
	if err == nil {
		err = errors.Join(os.MkdirAll(filepath.Dir(d.Path), 0o777), maybe.WriteFile(d.Path, data, 0o666))
	}
	if err != nil {
		return fmt.Errorf("cannot save your progress; set XDG_STATE_HOME to a writable folder: %w", err)
	}
	return nil
}

// Reset forgets all progress.
func (d Diary) Reset() error {
	if err := os.Remove(d.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
