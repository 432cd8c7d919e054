package runs

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxUnpacked is above the largest run, and keeps a small gzip file from filling the memory.
const maxUnpacked = 2<<30 - 1

var gzipMagic = []byte{0x1f, 0x8b}

// Entry is one file of a folder: its run without the events, or why it cannot be read.
type Entry struct {
	Path string
	Run  Run
	Err  error

	folder fs.FS
}

// Open reads the whole run.
func (e Entry) Open() (Run, error) {
	data, err := fs.ReadFile(e.folder, filepath.Base(e.Path))
	return parse(e.Path, data, err)
}

// Load reads a run file, which may be gzipped.
func Load(path string) (Run, error) {
	data, err := os.ReadFile(path)
	return parse(path, data, err)
}

// List reads the run files directly in a folder, whose path is dir: the newest
// run first, the unreadable files last.
func List(folder fs.FS, dir string) ([]Entry, error) {
	files, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, located(dir, err)
	}
	var entries []Entry
	for _, file := range files {
		entry := Entry{Path: filepath.Join(dir, file.Name()), folder: folder}
		ending := filepath.Ext(strings.TrimSuffix(strings.ToLower(file.Name()), ".gz"))
		if file.IsDir() || ending != ".json" && ending != partialEnding || isBeingWritten(entry.Path) {
			continue
		}
		entry.Run, entry.Err = entry.Open()
		entry.Run.Events = nil
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		return cmp.Or(b.Run.Started.Compare(a.Run.Started), cmp.Compare(a.Path, b.Path))
	})
	return entries, nil
}

func parse(path string, data []byte, err error) (run Run, _ error) {
	if err == nil && bytes.HasPrefix(data, gzipMagic) {
		data, err = unpack(data)
	}
	if err == nil {
		run, err = decode(data)
	}
	if err != nil {
		return Run{}, located(path, err)
	}
	return run, nil
}

func unpack(packed []byte) (data []byte, err error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(reader, maxUnpacked))
	}
	if err != nil {
		return nil, fmt.Errorf("the gzip file is damaged or cut short: %w", err)
	}
	return data, nil
}

// located puts the path that the user knows in front of an error.
func located(path string, err error) error { return fmt.Errorf("%s: %w", path, withoutPath(err)) }

func withoutPath(err error) error {
	if inner, ok := errors.AsType[*fs.PathError](err); ok {
		return inner.Err
	}
	return err
}
