package runs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// ErrUnwritable marks a runs folder that cannot take a file.
var ErrUnwritable = errors.New("cannot save runs")

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Store is a folder of run files.
type Store struct {
	Dir string
}

// Check makes the folder if need be, and proves that a run can be saved there.
func (s Store) Check() error {
	draft, err := s.draft()
	if err != nil {
		return err
	}
	return errors.Join(draft.Close(), os.Remove(draft.Name()))
}

func (s Store) draft() (*os.File, error) {
	var file *os.File
	err := os.MkdirAll(s.Dir, 0o777)
	if err == nil {
		file, err = os.CreateTemp(s.Dir, ".saving-*")
	}
	if err != nil {
		return nil, s.unwritable(err)
	}
	return file, nil
}

func (s Store) unwritable(err error) error {
	return fmt.Errorf("%w in %q: %w; name another folder with --runs-dir", ErrUnwritable, s.Dir, withoutPath(err))
}

// stem is the path of a run's file, without its ending.
func (s Store) stem(run Header) string {
	name := strings.Join([]string{run.Started.UTC().Format("20060102-150405"), run.Experiment, run.Setup, run.ID}, "-")
	return filepath.Join(s.Dir, unsafeInName.ReplaceAllString(name, "_"))
}

// Save writes a run and returns its path. The file appears whole or not at all,
// and never takes the place of another.
func (s Store) Save(run Run) (string, error) {
	draft, err := s.draft()
	if err != nil {
		return "", err
	}
	defer os.Remove(draft.Name())
	_ = draft.Chmod(0o644) // some file systems have no modes, and the run matters more
	if err := cmp.Or(encode(draft, run), draft.Sync(), draft.Close()); err != nil {
		return "", fmt.Errorf("saving the run in %q: %w; make room there, or name another folder with --runs-dir", s.Dir, withoutPath(err))
	}

	stem := s.stem(run.Header)
	path := stem + ".json"
	for twin := 2; ; twin++ {
		switch err := claim(draft.Name(), path); {
		case err == nil:
			return path, nil
		case !errors.Is(err, fs.ErrExist):
			return "", fmt.Errorf("saving the run in %q: %w", s.Dir, err)
		}
		path = fmt.Sprintf("%s-%d.json", stem, twin)
	}
}

// claim gives a draft its name, unless that name is taken.
func claim(draft, path string) error {
	err := os.Link(draft, path)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// FAT and some network shares have no hard links: reserve the name, then move in.
	reserved, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(reserved.Close(), os.Rename(draft, path))
}

// List reads the run files directly in the folder. A folder that does not exist yet is empty.
func (s Store) List() ([]Entry, error) {
	entries, err := List(os.DirFS(cmp.Or(s.Dir, ".")), s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
