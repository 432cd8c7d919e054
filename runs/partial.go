package runs

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"
)

const (
	// partialExtension ends the name of a partial file: the JSON Lines file that is written while a run
	// goes on. It is left behind only if the process is killed, or the run cannot be saved anywhere.
	partialExtension = ".jsonl"

	// flushInterval is how often new events are written to a partial file.
	flushInterval = 250 * time.Millisecond

	// killedError is the Error of a run whose partial file has no end event.
	killedError = "ackscope was killed before the run ended, so these are its events up to the last second"

	// hasAdvisoryLocks is false on Windows, where a lock on a file would keep its own writer out.
	hasAdvisoryLocks = runtime.GOOS != "windows"
)

// partialHeader is the first line of a partial file. Each further line is an event.
type partialHeader struct {
	Partial bool `json:"partial"`
	Header
}

// partialMagic is how every partial file starts.
var partialMagic = []byte(`{"partial":true,`)

// Recording writes the events of a live run to a partial file in the background, so that a killed
// process loses only its last moment.
type Recording struct {
	store   Store
	file    *os.File
	lock    *flock.Flock  // on the file; it tells other processes that the run is alive
	stop    chan struct{} // closed to stop the writing goroutine
	stopped chan struct{} // closed once it has stopped
}

// Record creates a run's partial file and starts to copy the source's events to it. The caller must
// end the recording with one call of Save or Discard.
func (s Store) Record(header Header, source Source) (*Recording, error) {
	if err := s.Check(); err != nil {
		return nil, err
	}
	file, err := createExclusive(s.basePath(header) + partialExtension)
	if err != nil {
		return nil, s.unwritable(err)
	}
	recording := &Recording{
		store:   s,
		file:    file,
		lock:    flock.New(file.Name()),
		stop:    make(chan struct{}),
		stopped: make(chan struct{}),
	}
	if hasAdvisoryLocks {
		// If this fails, the only harm is that a listing takes the run for a killed one.
		_, _ = recording.lock.TryLock()
	}
	err = json.NewEncoder(file).Encode(partialHeader{Partial: true, Header: header})
	// The goroutine starts even after an error, since Discard waits for it.
	go func() {
		defer close(recording.stopped)
		// A disk that has filled up must not stop the run. Save will report it.
		_ = recording.writeEvents(source)
	}()
	if err != nil {
		recording.Discard()
		return nil, s.unwritable(err)
	}
	return recording, nil
}

// writeEvents appends the source's new events every flushInterval, until it is stopped or a write fails.
func (r *Recording) writeEvents(source Source) error {
	ticker := time.NewTicker(flushInterval)
	defer ticker.Stop()
	out := bufio.NewWriter(r.file)
	encoder := json.NewEncoder(out)
	written := 0
	var e Event // one variable for all, since what is encoded goes to the heap
	for {
		select {
		case <-r.stop:
			return nil
		case <-ticker.C:
		}
		events := eventsFrom(source, written)
		for _, e = range events.All() {
			if err := encoder.Encode(&e); err != nil {
				return err
			}
		}
		if err := out.Flush(); err != nil {
			return err
		}
		written += events.Len()
	}
}

// Save saves the whole run, removes the partial file, and returns the path of the run file.
//
// If the runs folder has gone or filled up, it saves the run in the temporary folder, and returns that
// path together with an error that says so. If that fails too, it keeps the partial file.
func (r *Recording) Save(run Run) (path string, err error) {
	path, err = r.store.Save(run)
	if err == nil {
		r.Discard()
		return path, nil
	}
	path, fallbackErr := Store{Dir: os.TempDir()}.Save(run)
	if fallbackErr != nil {
		r.close()
		return "", fmt.Errorf("%w; the start of the run is in %s", err, r.file.Name())
	}
	r.Discard()
	return path, fmt.Errorf("%w; the run is in %s instead", err, path)
}

// Discard stops the recording and removes the partial file.
func (r *Recording) Discard() {
	r.close()
	_ = os.Remove(r.file.Name())
}

// close stops the writing goroutine, and releases the file and its lock.
func (r *Recording) close() {
	close(r.stop)
	<-r.stopped
	_ = r.file.Close()
	_ = r.lock.Close()
}

// isBeingWritten reports whether path is the partial file of a live run, which holds a lock on it.
// It also reports true for one that has gone since it was listed: that run has just ended.
func isBeingWritten(path string) bool {
	if !hasAdvisoryLocks || filepath.Ext(path) != partialExtension {
		return false
	}
	lock := flock.New(path, flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	acquired, err := lock.TryRLock()
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	return !acquired
}

// decodePartial reads a partial file up to the first line that is not a whole event, and computes the
// result. If there is no end event by then, it adds one that ends the run in an error.
func decodePartial(in *bufio.Reader) (Run, error) {
	firstLine, err := in.ReadBytes('\n')
	if err != nil && !json.Valid(firstLine) {
		return Run{}, errCutShort
	}
	if err := checkFormat(firstLine); err != nil {
		return Run{}, err
	}
	var first partialHeader
	if err := json.Unmarshal(firstLine, &first); err != nil {
		return Run{}, err
	}
	var events packer
	var size sizeCheck
	var last Event
	for {
		line, err := in.ReadBytes('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return Run{}, err
		}
		var e Event
		if json.Unmarshal(line, &e) != nil {
			break
		}
		size.add(e)
		events.add(e)
		last = e
	}
	if size.err != nil {
		return Run{}, size.err
	}
	if last.Kind != KindEnd {
		last = Event{Micros: last.Micros, Kind: KindEnd, Ended: Errored, Text: killedError}
		events.add(last)
	}
	run := Run{Header: first.Header, Ended: last.Ended, Error: last.Text, Result: events.list.Fold().Result()}
	return run.With(events.list), nil
}
