package node

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gomodule/redigo/redis"

	"ackscope/brokers"
	"ackscope/brokers/bullmq/internal/layout"
	"ackscope/brokers/bullmq/internal/library"
	"ackscope/internal/debuglog"
)

// request is a line that the script reads. Its action decides which other fields are set.
type request struct {
	ID int64  `json:"id"`
	Do string `json:"do"`

	Address layout.Address        `json:"address,omitzero"`
	Queue   string                `json:"queue,omitempty"`
	Worker  library.WorkerOptions `json:"worker,omitzero"`
	Blocks  bool                  `json:"blocks,omitempty"`
	Jobs    []newJob              `json:"jobs,omitempty"`
	Options library.JobOptions    `json:"options"`
	Token   string                `json:"token,omitempty"`
	Outcome library.Outcome       `json:"outcome,omitempty"`
	Reason  string                `json:"reason,omitempty"`
}

type newJob struct {
	ID     string `json:"id"`
	Number int    `json:"number"`
}

// report is a line that the script writes: the reply to a request, a handler's start, or its last words.
type report struct {
	ID      int64        `json:"id"`
	Error   string       `json:"error"`
	Refused string       `json:"refused"`
	Started *library.Job `json:"started"`
	Lost    string       `json:"lost"`
}

// process is one run of the script. Any goroutine may make a request.
type process struct {
	cmd    *exec.Cmd
	stderr bytes.Buffer
	lastID atomic.Int64
	killed atomic.Bool

	// ended is closed once it has exited, and cause is set.
	ended chan struct{}
	cause error

	sending sync.Mutex
	stdin   *json.Encoder

	mu      sync.Mutex
	awaited map[int64]chan report
}

// start runs the script, and makes its first request. The login goes over stdin, where other users cannot read it.
func start(
	ctx context.Context, cmd *exec.Cmd, first request, started func(library.Job), lost func(error),
) (*process, error) {
	p := &process{cmd: cmd, ended: make(chan struct{}), awaited: map[int64]chan report{}}
	cmd.Stderr = &p.stderr
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.stdin = json.NewEncoder(stdin)
	go func() {
		defer close(p.ended)
		p.cause = p.follow(stdout, started)
		if !p.killed.Load() {
			lost(p.cause)
		}
	}()
	if err := p.ask(ctx, first); err != nil {
		p.Kill()
		return nil, err
	}
	return p, nil
}

// follow passes each report on until the process exits, and says why it did.
func (p *process) follow(stdout io.Reader, started func(library.Job)) (cause error) {
	for lines := json.NewDecoder(stdout); cause == nil; {
		var line report
		switch err := lines.Decode(&line); {
		case err != nil:
			cause = err
		case line.Lost != "":
			cause = explain(line.Lost, true)
		case line.Started != nil:
			started(*line.Started)
		default:
			p.passReply(line)
		}
	}
	isSilent := errors.Is(cause, io.EOF) && !errors.As(cause, new(lostConnection))
	_ = p.cmd.Process.Kill() // in case only its output is at fault
	exit := p.cmd.Wait()
	debuglog.For("bullmq").Debug("node has exited", "status", exit, "stderr", p.stderr.String())
	if isSilent {
		return fmt.Errorf("its Node process ended (%s); ACKSCOPE_DEBUG=FILE logs its output", p.cmd.ProcessState)
	}
	return cause
}

func (p *process) passReply(reply report) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if to := p.awaited[reply.ID]; to != nil {
		to <- reply
		delete(p.awaited, reply.ID)
	}
}

// ask sends a request, and waits for its reply.
func (p *process) ask(ctx context.Context, r request) error {
	r.ID = p.lastID.Add(1)
	replied := make(chan report, 1)
	p.mu.Lock()
	p.awaited[r.ID] = replied
	p.mu.Unlock()

	p.sending.Lock()
	_ = p.stdin.Encode(r) // if the process has ended, its cause says more
	p.sending.Unlock()

	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-p.ended:
		return p.cause
	case reply := <-replied:
		return reply.err()
	}
}

func (r report) err() error {
	switch {
	case r.Error != "":
		return explain(r.Error, false)
	case r.Refused != "":
		return brokers.Refused("%s", r.Refused)
	}
	return nil
}

// explain gives an error of the script the fix that the same error of the server has in Go.
func explain(text string, isFatal bool) error {
	err := layout.Explain(redis.Error(text))
	hasFix := !errors.Is(err, redis.Error(text)) || errors.Is(err, brokers.ErrDenied)
	switch {
	case hasFix:
		return err
	case strings.Contains(text, "certificate"):
		return brokers.Denied("Node says: %s; for a private CA, name its file in NODE_EXTRA_CA_CERTS too", text)
	case isFatal:
		return lostConnection(text)
	}
	return errors.New(text)
}

// lostConnection is the last words of a process. It matches io.EOF, as a lost connection of a Go client does.
type lostConnection string

func (l lostConnection) Error() string { return string(l) }
func (l lostConnection) Unwrap() error { return io.EOF }

// Kill ends the process with SIGKILL, and waits until its last report has been passed on.
func (p *process) Kill() {
	p.killed.Store(true)
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.ended
}
