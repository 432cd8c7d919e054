package runs

import (
	"bufio"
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

// maxUnzipped is above the size of the largest run, and keeps a small gzip file from filling the memory.
const maxUnzipped = 2<<30 - 1

// gzipMagic is how every gzip file starts.
var gzipMagic = []byte{0x1f, 0x8b}

// Entry is one run file in a listing of a folder.
type Entry struct {
	Path string
	// Run has no events, so that a long listing stays small. Open reads them.
	Run Run
	// Err says why the file cannot be read. Run is then empty.
	Err error

	folder fs.FS // holds the file
}

// Open reads the whole run, with its events.
func (e Entry) Open() (Run, error) {
	run, err := e.OpenPacked()
	return run.Unpacked(), err
}

// OpenPacked is Open, and leaves the events packed.
func (e Entry) OpenPacked() (Run, error) { return e.read(true) }

func (e Entry) read(keepsEvents bool) (Run, error) {
	file, err := e.folder.Open(filepath.Base(e.Path))
	if err != nil {
		return Run{}, withPath(e.Path, err)
	}
	defer file.Close()
	return decodeFile(e.Path, file, keepsEvents)
}

// Load reads a run file, which may be gzipped, or the partial file of a run that was killed.
// Its errors start with the path.
func Load(path string) (Run, error) {
	run, err := LoadPacked(path)
	return run.Unpacked(), err
}

// LoadPacked is Load, and leaves the events packed.
func LoadPacked(path string) (Run, error) { return loadFile(path, true) }

// LoadResult is Load, and leaves the events out.
func LoadResult(path string) (Run, error) { return loadFile(path, false) }

func loadFile(path string, keepsEvents bool) (Run, error) {
	file, err := os.Open(path)
	if err != nil {
		return Run{}, withPath(path, err)
	}
	defer file.Close()
	return decodeFile(path, file, keepsEvents)
}

// List reads the run files directly in a folder, whose path is dir. The newest run comes first, and
// unreadable files last. The partial file of a run that is still going on is left out.
func List(folder fs.FS, dir string) ([]Entry, error) {
	files, err := fs.ReadDir(folder, ".")
	if err != nil {
		return nil, withPath(dir, err)
	}
	var entries []Entry
	for _, file := range files {
		entry := Entry{Path: filepath.Join(dir, file.Name()), folder: folder}
		if file.IsDir() || !hasRunExtension(file.Name()) || isBeingWritten(entry.Path) {
			continue
		}
		entry.Run, entry.Err = entry.read(false)
		entries = append(entries, entry)
	}
	slices.SortFunc(entries, func(a, b Entry) int {
		if newestFirst := b.Run.Started.Compare(a.Run.Started); newestFirst != 0 {
			return newestFirst
		}
		return cmp.Compare(a.Path, b.Path)
	})
	return entries, nil
}

// hasRunExtension reports whether a file is named like a run file or a partial file, gzipped or not.
func hasRunExtension(name string) bool {
	unzipped := strings.TrimSuffix(strings.ToLower(name), ".gz")
	extension := filepath.Ext(unzipped)
	return extension == runExtension || extension == partialExtension
}

// decodeFile decodes a file, which may be gzipped. The path is only for errors.
func decodeFile(path string, file io.Reader, keepsEvents bool) (Run, error) {
	in := bufio.NewReader(file)
	file = in
	if start, _ := in.Peek(len(gzipMagic)); bytes.Equal(start, gzipMagic) {
		unzipped, err := gzip.NewReader(in)
		if err != nil {
			return Run{}, withPath(path, gzipError{err})
		}
		file = io.LimitReader(gzipReader{unzipped}, maxUnzipped)
	}
	run, err := decode(file, keepsEvents)
	if err != nil {
		return Run{}, withPath(path, err)
	}
	return run, nil
}

// gzipError tells a fault of the compression from one of the JSON inside.
type gzipError struct{ error }

func (e gzipError) Error() string { return "the gzip file is damaged or cut short: " + e.error.Error() }
func (e gzipError) Unwrap() error { return e.error }

// gzipReader gives a gzipError for any fault.
type gzipReader struct{ *gzip.Reader }

func (r gzipReader) Read(buffer []byte) (int, error) {
	n, err := r.Reader.Read(buffer)
	if err != nil && !errors.Is(err, io.EOF) {
		return n, gzipError{err}
	}
	return n, err
}

// withPath puts the path that the user knows in front of an error, in the place of any path that it had.
func withPath(path string, err error) error { return fmt.Errorf("%s: %w", path, withoutPath(err)) }

// withoutPath returns the cause of an *fs.PathError, and any other error as it is.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
