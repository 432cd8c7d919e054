package runs

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	partialEnding = ".jsonl"
	flushInterval = 250 * time.Millisecond
	cutShort      = "ackscope was killed before the run ended, so these are its events up to the last second"
)

// partialHead is the first line of a partial file. Each further line is an event.
type partialHead struct {
	Partial bool `json:"partial"`
	Header
}

var partialMagic = []byte(`{"partial":true,`)

// Recording keeps a partial file up with a run, so that a killed process loses only its last moment.
type Recording struct {
	store   Store
	file    *os.File
	lock    *flock.Flock
	stop    chan struct{}
	stopped chan struct{}
}

// Record starts a run's partial file. Save or Discard must follow.
func (s Store) Record(header Header, source Source) (*Recording, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(s.stem(header)+partialEnding, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o644)
	if err != nil {
		return nil, s.unwritable(err)
	}
	r := &Recording{store: s, file: file, lock: flock.New(file.Name()), stop: make(chan struct{}), stopped: make(chan struct{})}
	if locksAdvise {
		_, _ = r.lock.TryLock() // without it, a listing takes the run for a killed one
	}
	err = json.NewEncoder(file).Encode(partialHead{true, header})
	go func() {
		defer close(r.stopped)
		_ = r.keepUp(source) // a disk that has filled up does not stop the run, and Save tells of it
	}()
	if err != nil {
		r.Discard()
		return nil, s.unwritable(err)
	}
	return r, nil
}

// locksAdvise is false where a lock on a file would keep its own writer out.
const locksAdvise = runtime.GOOS != "windows"

func (r *Recording) keepUp(source Source) error {
	tick, out := time.NewTicker(flushInterval), bufio.NewWriter(r.file)
	defer tick.Stop()
	encoder := json.NewEncoder(out)
	for written := 0; ; {
		select {
		case <-r.stop:
			return nil
		case <-tick.C:
		}
		events := source.Since(written)
		for i := range events {
			if err := encoder.Encode(&events[i]); err != nil {
				return err
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
		written += len(events)
	}
}

// Save puts the whole run in the partial file's place. It falls back on the temporary
// folder, so that a runs folder that has gone or filled up loses no run.
func (r *Recording) Save(run Run) (path string, err error) {
	if path, err = r.store.Save(run); err != nil {
		if path, _ = (Store{Dir: os.TempDir()}).Save(run); path == "" {
			r.close()
			return "", fmt.Errorf("%w; the start of the run is in %s", err, r.file.Name())
		}
		err = fmt.Errorf("%w; the run is in %s instead", err, path)
	}
	r.Discard()
	return path, err
}

// Discard removes the partial file.
func (r *Recording) Discard() {
	r.close()
	_ = os.Remove(r.file.Name())
}

func (r *Recording) close() {
	close(r.stop)
	<-r.stopped
	_ = r.file.Close()
	_ = r.lock.Close()
}

// isBeingWritten is true of the partial file of a run that is alive.
func isBeingWritten(path string) bool {
	if !locksAdvise || filepath.Ext(path) != partialEnding {
		return false
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return !free && (err == nil || errors.Is(err, fs.ErrNotExist))
}

// decodePartial takes the events up to the first line that is not whole, and ends the run there.
func decodePartial(data []byte) (Run, error) {
	first, rest, _ := bytes.Cut(data, []byte("\n"))
	var head partialHead
	if err := cmp.Or(checkFormat(first), json.Unmarshal(first, &head)); err != nil {
		return Run{}, err
	}
	run := Run{Header: head.Header}
	for line := range bytes.Lines(rest) {
		var e Event
		if json.Unmarshal(line, &e) != nil {
			break
		}
		run.Events = append(run.Events, e)
	}
	if err := checkSize(run.Events); err != nil {
		return Run{}, err
	}
	end := itemAt(run.Events, len(run.Events)-1)
	if end.Kind != KindEnd {
		end = Event{Micros: end.Micros, Kind: KindEnd, Ended: Errored, Text: cutShort}
		run.Events = append(run.Events, end)
	}
	run.Ended, run.Error, run.Result = end.Ended, end.Text, Fold(run.Events).Result()
	return run, nil
}
