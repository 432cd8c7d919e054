package document

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// MaxSize is that of the largest file that is read.
const MaxSize = 1 << 20

// ErrTooLarge is for a file past MaxSize.
var ErrTooLarge = errors.New("the file may be at most 1 MiB")

// ReadFile reads no further than it must to refuse a file. Its errors leave out the path.
func ReadFile(path string) (data []byte, err error) {
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		data, err = io.ReadAll(io.LimitReader(file, MaxSize+1))
	}
	if cause, failed := errors.AsType[*fs.PathError](err); failed {
		return nil, cause.Err
	}
	if len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	return data, err
}

// IsTOML goes by the name.
func IsTOML(name string) bool { return strings.EqualFold(filepath.Ext(name), ".toml") }

// Files lists the TOML files directly in a folder, in the order of their names.
func Files(dir string) (paths []string, _ error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		path := filepath.Join(dir, file.Name())
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && IsTOML(path) && !strings.HasPrefix(file.Name(), ".") {
			paths = append(paths, path)
		}
	}
	return paths, err
}
