package connect

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"
)

// DefaultLedger is the user's own.
func DefaultLedger() string { return filepath.Join(xdg.StateHome, "ackscope", "ledger") }

// ledger is a folder with a page for each run that may have something on a broker.
type ledger struct{ dir string }

// page is locked for as long as its run lives. The system frees the lock however the process ends.
type page struct {
	path string
	lock *flock.Flock
}

// take gives nil if the page's run is alive.
func (l ledger) take(run string) (*page, error) {
	p := &page{path: filepath.Join(l.dir, run+".json"), lock: flock.New(filepath.Join(l.dir, run+".lock"))}
	if free, err := p.lock.TryLock(); !free {
		return nil, err
	}
	return p, nil
}

// write returns once the names are on the disk. It gives nil if there is nothing to note, or no ledger.
func (l ledger) write(entry Leftover) (*page, error) {
	if l.dir == "" || len(entry.Resources) == 0 {
		return nil, nil
	}
	if err := os.MkdirAll(l.dir, 0o700); err != nil {
		return nil, err
	}
	p, err := l.take(entry.Run)
	if p == nil {
		return nil, err
	}
	file, err := os.OpenFile(p.path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = errors.Join(json.NewEncoder(file).Encode(entry), file.Sync(), file.Close())
	}
	if err != nil {
		_ = p.erase()
		return nil, err
	}
	return p, nil
}

// runs lists those that have a page.
func (l ledger) runs() (names []string, _ error) {
	files, err := os.ReadDir(l.dir)
	for _, file := range files {
		if name, isPage := strings.CutSuffix(file.Name(), ".json"); isPage {
			names = append(names, name)
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return names, err
}

func (p *page) release() { _ = p.lock.Close() }

func (p *page) erase() error {
	err := os.Remove(p.path)
	p.release()
	_ = os.Remove(p.lock.Path())
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
