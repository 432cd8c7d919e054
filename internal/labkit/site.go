package labkit

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/adrg/xdg"
	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

// progressInterval is how often a slow tool is reported to be still running.
const progressInterval = 15 * time.Second

// completeMark is the file that is written last into a download's folder.
const completeMark = ".complete"

// Site is where one broker is being started, and what the user has asked of it.
type Site struct {
	// Dir takes the broker's configuration, data and logs. It is deleted when the broker is taken down.
	Dir string
	// CacheDir takes downloads, and outlasts the broker.
	CacheDir string
	// Version is the one to fetch. If it is empty, the recipe chooses.
	Version string
	// Config holds further lines for the broker's configuration file.
	Config []string
	// Progress is told of each stage.
	Progress func(stage string)
}

// DefaultCacheDir is where the user's downloads are kept.
func DefaultCacheDir() string { return filepath.Join(xdg.CacheHome, "ackscope") }

// Path gives the place of a file in the broker's folder.
func (s Site) Path(name string) string { return filepath.Join(s.Dir, name) }

// Write puts lines into a file of the broker's folder.
func (s Site) Write(name string, lines ...string) error {
	return maybe.WriteFile(s.Path(name), []byte(strings.Join(lines, "\n")+"\n"), 0o600)
}

// Launch starts one of the servers that the recipe names.
func (s Site) Launch(name string, cmd *exec.Cmd) error {
	return Process{Dir: s.Dir, Name: name}.Start(cmd)
}

// Install returns a folder of the cache, and calls download to fill it unless that has been done before.
// A download that was cut off is thrown away and started again.
func (s Site) Install(ctx context.Context, name string, download func(dir string) error) (dir string, err error) {
	dir = filepath.Join(s.CacheDir, name)
	unlock, err := Lock(ctx, dir)
	if err != nil {
		return "", err
	}
	defer unlock()

	if s.Has(name) {
		return dir, nil
	}
	if err := os.RemoveAll(dir); err != nil {
		return "", err
	}
	if err := download(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(filepath.Join(dir, completeMark), nil, 0o600)
}

// Has reports whether Install has filled a folder of the cache.
func (s Site) Has(name string) bool {
	_, err := os.Stat(filepath.Join(s.CacheDir, name, completeMark))
	return err == nil
}

// RunTool runs a command such as mvn to its end, and reports now and then that it is still running.
// If the command fails, the error has the end of its output.
func (s Site) RunTool(stage string, cmd *exec.Cmd) error {
	s.Progress(stage)
	log, err := os.Create(s.Path("setup.log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd.Stdout = log
	cmd.Stderr = log

	started := time.Now()
	finished := make(chan error, 1)
	go func() { finished <- cmd.Run() }()
	for {
		select {
		case <-time.After(progressInterval):
			s.Progress(fmt.Sprintf("%s (%s so far)", stage, time.Since(started).Round(time.Second)))
		case err := <-finished:
			if err == nil {
				return nil
			}
			err = fmt.Errorf("%s: %s failed: %w", stage, filepath.Base(cmd.Path), err)
			return WithLogTail(err, log.Name())
		}
	}
}

// Lock keeps two ackscope commands from working on one folder at once. It waits for the other to finish.
func Lock(ctx context.Context, dir string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, fmt.Errorf("%w; point XDG_STATE_HOME and XDG_CACHE_HOME at writable folders", err)
	}
	file := flock.New(dir + ".lock")
	if _, err := file.TryLockContext(ctx, PollInterval); err != nil {
		return nil, err
	}
	return func() { _ = file.Close() }, nil
}
