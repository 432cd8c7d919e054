package own

import (
	"bytes"
	"context"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"time"

	"ackscope/brokers"
	"ackscope/probes/internal/appcheck"
)

const (
	restartPause = 200 * time.Millisecond
	// stopTimeout is how long the command gets to end after SIGTERM.
	stopTimeout = 3 * time.Second
	// keptOutput is about how many bytes are kept of the end of its output.
	keptOutput = 4 << 10

	// urlVariable has the address that the command is to connect to, and so does urlPlaceholder in an argument.
	urlVariable    = "ACKSCOPE_URL"
	urlPlaceholder = "{{url}}"
)

// Command is the user's consumer. Its output is kept off the screen and out of the run file.
type Command struct {
	// URLVariables name further variables that get the address, as ACKSCOPE_URL does.
	URLVariables []string

	args    []string
	cancel  context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	output  []byte          // the end of what it has printed
	exits   []appcheck.Exit // how it has ended, other than by stop
	process *os.Process     // nil while it is not running
	secrets []string        // that it was given, and that LastWords masks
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

// keepRunning starts the command with these further variables, and again whenever it ends, until stop is called.
// It passes the news of each ending to tell.
func (c *Command) keepRunning(environment []string, tell func(news string)) {
	ctx, cancel := context.WithCancel(context.Background())
	c.cancel = cancel
	c.noteSecrets(environment)
	environment = c.giveURL(environment)
	c.running.Go(func() {
		for ctx.Err() == nil {
			exit := c.runOnce(ctx, environment)
			if ctx.Err() != nil {
				return
			}
			tell("ended, and is started again: " + exit.Text)
			c.noteEnding(exit)
			select {
			case <-ctx.Done():
			case <-time.After(restartPause):
			}
		}
	})
}

// giveURL puts the address from the environment into the arguments, and adds it under the further names.
func (c *Command) giveURL(environment []string) []string {
	var address string
	for _, variable := range environment {
		if value, isURL := strings.CutPrefix(variable, urlVariable+"="); isURL {
			address = value
		}
	}
	c.args = slices.Clone(c.args)
	for i, arg := range c.args {
		c.args[i] = strings.ReplaceAll(arg, urlPlaceholder, address)
	}
	for _, name := range c.URLVariables {
		environment = append(environment, name+"="+address)
	}
	return environment
}

// runOnce runs the command to its end, and says how it ended.
func (c *Command) runOnce(ctx context.Context, environment []string) appcheck.Exit {
	cmd := exec.CommandContext(ctx, c.args[0], c.args[1:]...)
	cmd.Env = append(os.Environ(), environment...)
	cmd.Stdout = c
	cmd.Stderr = c
	cmd.WaitDelay = stopTimeout
	defer c.setProcess(nil)
	if err := runAsGroup(cmd, c.setProcess); err != nil {
		return appcheck.Exit{Text: err.Error(), Failed: true}
	}
	return appcheck.Exit{Text: "exit status 0"}
}

func (c *Command) setProcess(process *os.Process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.process = process
}

// kill gives the command and its children no chance to close anything. It is then started again.
func (c *Command) kill() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.process != nil {
		killGroup(c.process)
	}
}

func (c *Command) noteEnding(exit appcheck.Exit) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.exits = append(c.exits, exit)
}

func (c *Command) allExits() []appcheck.Exit {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clip(c.exits)
}

// endings says how often the command has ended by itself, and how it last did.
func (c *Command) endings() (times int, last string) {
	exits := c.allExits()
	if len(exits) == 0 {
		return 0, ""
	}
	return len(exits), exits[len(exits)-1].Text
}

// stop ends the command, and waits until it is gone.
func (c *Command) stop() {
	c.cancel()
	c.running.Wait()
}

// noteSecrets finds the password or the token in each address that the command is given,
// both as it is and as the address spells it.
func (c *Command) noteSecrets(environment []string) {
	for _, variable := range environment {
		_, value, _ := strings.Cut(variable, "=")
		address, err := url.Parse(value)
		if err != nil || address.User == nil {
			continue
		}
		secret, hasPassword := address.User.Password()
		if !hasPassword {
			secret = address.User.Username() // a token
		}
		encodedLogin := address.User.String()
		encodedSecret := encodedLogin[strings.Index(encodedLogin, ":")+1:]
		c.secrets = append(c.secrets, encodedLogin, encodedSecret, secret)
	}
}

// Write takes the command's output.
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
