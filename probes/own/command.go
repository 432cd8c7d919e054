package own

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"ackscope/brokers"
)

const (
	restartPause = 200 * time.Millisecond
	// stopPatience is how long the command gets to end by itself.
	stopPatience = 3 * time.Second
	keptOutput   = 4 << 10
)

// Command is the user's consumer. Its output is kept off the screen and out of the run file.
type Command struct {
	args    []string
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	output  []byte // the end of it
	ended   int
	how     string // it ended last
	secrets []string
}

// NewCommand checks that there is such a program.
func NewCommand(args []string) (*Command, error) {
	if _, err := exec.LookPath(args[0]); err != nil {
		fix := "check its name, its path and that it is executable"
		if strings.Contains(args[0], " ") {
			fix = "give the program and its arguments after --, as separate words"
		}
		return nil, brokers.Invalid("cannot run the command: %w; %s", err, fix)
	}
	return &Command{args: args, cancel: func() {}}, nil
}

// keepRunning starts it again whenever it ends, and tells how it did.
func (c *Command) keepRunning(environment []string, tell func(how string)) {
	var ctx context.Context
	ctx, c.cancel = context.WithCancel(context.Background())
	c.noteSecrets(environment)
	c.running.Go(func() {
		for {
			cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
			cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = append(os.Environ(), environment...), c, c, stopPatience
			err := runAsGroup(cmd)
			if ctx.Err() != nil {
				return
			}
			how := howItEnded(err)
			if tell("ended, and is started again: " + how); !c.rest(ctx, how) {
				return
			}
		}
	})
}

func howItEnded(err error) string {
	if err == nil {
		return "exit status 0"
	}
	return err.Error()
}

func (c *Command) rest(ctx context.Context, how string) bool {
	c.mu.Lock()
	c.ended, c.how = c.ended+1, how
	c.mu.Unlock()
	select {
	case <-ctx.Done():
		return false
	case <-time.After(restartPause):
		return true
	}
}

func (c *Command) endings() (times int, last string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.ended, c.how
}

func (c *Command) stop() {
	c.cancel()
	c.running.Wait()
}

// noteSecrets finds the password or the token of the address that the command is given, in both spellings.
func (c *Command) noteSecrets(environment []string) {
	for _, variable := range environment {
		_, value, _ := strings.Cut(variable, "=")
		if address, err := url.Parse(value); err == nil && address.User != nil {
			secret, isPassword := address.User.Password()
			if !isPassword {
				secret = address.User.Username()
			}
			login := address.User.String()
			c.secrets = append(c.secrets, login, login[strings.Index(login, ":")+1:], secret)
		}
	}
}

func (c *Command) Write(data []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.output = append(c.output, data...)
	if len(c.output) > 2*keptOutput {
		// The cut is made at a line's start, or it could fall inside a secret and leave half of that.
		_, c.output, _ = bytes.Cut(c.output[len(c.output)-keptOutput:], []byte("\n"))
	}
	return len(data), nil
}

// LastWords is the end of what it has printed, without the secret that it was given.
func (c *Command) LastWords() string {
	const keptLines = 15
	c.mu.Lock()
	defer c.mu.Unlock()
	text := string(c.output)
	for _, secret := range c.secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(len(lines)-keptLines, 0):], "\n")
}
