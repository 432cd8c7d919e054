//go:build lab

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"ackscope/internal/checker"
)

// trial is one run of the program in the campaign. It has a network, a prefix and a state folder
// of its own, so that trials side by side do not disturb or clean up after each other.
type trial struct {
	campaign *campaign
	scenario scenario
	fault    fault
	dir      string // holds its scenario, its runs folder and the program's state
	prefix   string
	network  *network
	flags    []string

	stderr   bytes.Buffer
	exitCode int

	// mu guards these, which the network's goroutines use while the program runs.
	mu        sync.Mutex
	exitedAt  time.Time
	requests  int
	created   bool      // whether the broker has been sent one of the run's names
	faultAt   time.Time // zero if the fault has not come
	faultLink *link     // the link on which the fault's request came
}

// outcome is what a trial came to.
type outcome struct {
	violations []string // the invariants that it broke
	faulted    bool     // whether its fault came before the run's end
	ended      string   // the run's ending, or "no run"
	// exitAfterCutOff is how long the program went on after the broker was cut off for good.
	exitAfterCutOff time.Duration
	dir             string
}

func (o outcome) failed() bool { return len(o.violations) > 0 }

// try runs a scenario with a fault, and judges the run.
func (c *campaign) try(s scenario, f fault) outcome {
	tr := &trial{
		campaign: c,
		scenario: s,
		fault:    f,
		dir:      must(os.MkdirTemp(c.dir, "trial-")),
		prefix:   "c" + strings.ToLower(rand.Text()[:8]),
		network:  new(network),
	}
	defer tr.network.close()
	tr.flags = append(c.brokerFlags(s.setup, tr.network), "--prefix", tr.prefix, "--runs-dir", tr.runsDir())
	tr.run()
	return tr.judge()
}

func (tr *trial) runsDir() string { return filepath.Join(tr.dir, "runs") }

// command prepares the program with the trial's flags and state folder.
func (tr *trial) command(args ...string) *exec.Cmd {
	cmd := ackscope(append(args, tr.flags...)...)
	cmd.Env = append(cmd.Env, "XDG_STATE_HOME="+tr.dir)
	return cmd
}

// run runs the program to its end, and injects the fault on the way.
func (tr *trial) run() {
	path := filepath.Join(tr.dir, "scenario.toml")
	must(0, os.WriteFile(path, []byte(tr.scenario.text()), 0o600))
	cmd := tr.command("run", path, "--json")
	cmd.Stderr = &tr.stderr
	onRequest := func(from *link, data []byte) { tr.countRequest(cmd, from, data) }
	tr.network.change(func() { tr.network.onRequest = onRequest })

	// Start sets cmd.Process, which countRequest reads.
	tr.mu.Lock()
	must(0, cmd.Start())
	tr.mu.Unlock()
	// SIGQUIT ends a program that hangs with its goroutines on stderr, which checkExit takes for a crash.
	watchdog := time.AfterFunc(patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	tr.exitCode = awaitExit(cmd)
	watchdog.Stop()
	tr.network.change(func() { tr.network.onRequest = nil })

	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.exitedAt = time.Now()
	must(0, os.WriteFile(filepath.Join(tr.dir, "stderr"), tr.stderr.Bytes(), 0o600))
}

// countRequest sees each request of the program, and injects the fault when its number has come.
func (tr *trial) countRequest(cmd *exec.Cmd, from *link, data []byte) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.requests++
	if bytes.Contains(data, []byte(tr.prefix)) {
		tr.created = true
	}
	if tr.requests == tr.fault.atRequest && tr.exitedAt.IsZero() {
		tr.faultAt = time.Now()
		tr.faultLink = from
		tr.fault.inject(tr.network, from, cmd.Process)
	}
}

// judge holds a trial that has ended to every invariant.
func (tr *trial) judge() outcome {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	o := outcome{faulted: !tr.faultAt.IsZero(), dir: tr.dir, ended: "no run"}
	if !o.faulted {
		tr.fault = fault{} // a fault that never came excuses nothing
	}
	if tr.fault.cutsOff && tr.fault.permanent {
		o.exitAfterCutOff = tr.exitedAt.Sub(tr.faultAt)
	}

	file, violations := tr.readRunFile()
	o.violations = slices.Concat(violations, tr.checkExit(file))
	if file != nil {
		var head struct{ Ended string }
		_ = json.Unmarshal(file, &head)
		o.ended = head.Ended
	}
	if file != nil && !tr.fault.kills() {
		o.violations = append(o.violations, checker.Check(file, tr.circumstances())...)
	}
	o.violations = append(o.violations, tr.checkLeftovers()...)
	return o
}

// readRunFile returns the one file that the run must have left. There need be none
// if a fault came before the run had created anything.
func (tr *trial) readRunFile() (file []byte, violations []string) {
	whole, _ := filepath.Glob(filepath.Join(tr.runsDir(), "2*.json")) // a run's name begins with the year
	all, _ := filepath.Glob(filepath.Join(tr.runsDir(), "*"))
	if len(whole) == 0 && !tr.created && !tr.fault.isNone() {
		return nil, nil
	}
	if len(whole) == 0 && tr.fault.kills() {
		run, err := loadPartialRun(tr.runsDir())
		if err != nil {
			return nil, []string{"the killed run is lost: " + err.Error()}
		}
		return must(json.Marshal(run)), nil
	}
	// A program that is killed while it saves may leave its partial file beside the whole one.
	hasStrayFiles := len(all) != 1 && !tr.fault.kills()
	if len(whole) != 1 || hasStrayFiles {
		return nil, []string{fmt.Sprintf("the runs folder holds %v; it said: %s", all, &tr.stderr)}
	}
	return must(os.ReadFile(whole[0])), nil
}

// checkExit wants no crash, an exit code that fits the run file, and any error of the run on stderr.
func (tr *trial) checkExit(file []byte) (violations []string) {
	said := tr.stderr.String()
	if strings.Contains(said, "goroutine ") {
		return []string{"it crashed or hung: " + said[:min(len(said), 2000)]}
	}
	if allowed := tr.allowedExitCodes(file); !slices.Contains(allowed, tr.exitCode) {
		return []string{fmt.Sprintf("it exits %d, and not one of %v; it said: %s", tr.exitCode, allowed, said)}
	}
	endedInError := bytes.Contains(file, []byte(`"ended": "error"`))
	if endedInError && !tr.fault.kills() && !strings.Contains(said, "ackscope: ") {
		return []string{"its error is not printed"}
	}
	return nil
}

// allowedExitCodes returns the exit codes that fit the run file and the fault.
func (tr *trial) allowedExitCodes(file []byte) []int {
	const interrupted, killedBySignal = 130, -1
	earned := 3
	if file != nil && !strings.Contains(tr.stderr.String(), "could not clean up") {
		earned = checker.GateExit(file)
	}
	cancelled := bytes.Contains(file, []byte(`"ended": "cancelled"`))

	// A signal can come too late to matter, or while the program exits.
	switch {
	case tr.fault.kills():
		return []int{earned, killedBySignal}
	case tr.fault.interrupts() && (cancelled || file == nil):
		return []int{interrupted}
	case tr.fault.interrupts():
		return []int{earned, interrupted, killedBySignal}
	}
	return []int{earned}
}

// circumstances tells the checker what was done to the run's connections.
func (tr *trial) circumstances() checker.Circumstances {
	c := checker.Circumstances{LinkFault: tr.fault.isOfNetwork()}
	if tr.fault.permanent && (tr.fault.cutsOff || tr.neededTheSilentLink()) {
		c.DeadSince = tr.faultAt
	}
	return c
}

// neededTheSilentLink reports whether the run could not do without the one connection that went silent.
func (tr *trial) neededTheSilentLink() bool {
	// These setups' clients have connections that a run can do without.
	setup := tr.scenario.setup
	if strings.HasPrefix(setup, "kafka") || slices.Contains([]string{superStream, bullMQ, sqsStandard, sqsFIFO}, setup) {
		return false
	}
	// A client that hung up on it before the exit has no more need of it, or has dialled again.
	var hungUp time.Time
	tr.network.change(func() { hungUp = tr.faultLink.hungUp })
	return hungUp.IsZero() || tr.exitedAt.Sub(hungUp) < 100*time.Millisecond
}

// checkLeftovers wants the broker to hold nothing of the run. Only if the broker was out of reach,
// or the program was killed, may that take an `ackscope clean`.
func (tr *trial) checkLeftovers() (violations []string) {
	asksForClean := strings.Contains(tr.stderr.String(), "ackscope clean")
	if asksForClean && !tr.fault.cutsOff {
		return []string{"it could not clean up on a broker that it could reach: " + tr.stderr.String()}
	}
	if asksForClean || tr.fault.kills() {
		tr.network.mend()
		if output, err := tr.command("clean").CombinedOutput(); err != nil {
			return []string{fmt.Sprintf("clean fails: %s", output)}
		}
	}
	if left := tr.campaign.leftovers(tr.scenario.setup, tr.prefix); len(left) > 0 {
		return []string{fmt.Sprintf("it left %v; it said: %s", left, &tr.stderr)}
	}
	return nil
}
