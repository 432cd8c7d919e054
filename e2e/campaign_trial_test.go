//go:build lab

package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"ackscope/internal/checker"
	"ackscope/runs"
)

// trial is one run of the program in the campaign, with a network, a prefix and a ledger of its own.
type trial struct {
	*campaign
	scenario scenario
	fault    fault
	dir      string
	prefix   string
	network  *network
	flags    []string

	stderr   bytes.Buffer
	exitCode int
	exited   time.Time

	mu       sync.Mutex
	requests int
	created  bool // whether the broker has been sent one of the run's names
	struck   time.Time
	struckOn *link
}

// outcome is what a trial came to.
type outcome struct {
	broken []string
	struck bool
	ended  string
	// afterFault is how long the program went on after the broker was cut off for good.
	afterFault time.Duration
	dir        string
}

func (c *campaign) try(s scenario, f fault) outcome {
	tr := &trial{campaign: c, scenario: s, fault: f, network: new(network), prefix: "c" + strings.ToLower(rand.Text()[:8])}
	defer tr.network.close()
	tr.dir = must(os.MkdirTemp(c.dir, "trial-"))
	tr.flags = append(c.brokerFlags(s.setup, tr.network), "--prefix", tr.prefix, "--runs-dir", filepath.Join(tr.dir, "runs"))
	tr.run()

	tr.mu.Lock()
	defer tr.mu.Unlock()
	o := outcome{struck: !tr.struck.IsZero(), dir: tr.dir, ended: "no run"}
	if !o.struck {
		tr.fault = fault{}
	} else if f.cutsOff && f.lasts {
		o.afterFault = tr.exited.Sub(tr.struck)
	}
	file, problem := tr.runFile()
	o.broken = slices.Concat(problem, tr.checkExit(file))
	if file != nil {
		var head struct{ Ended string }
		_ = json.Unmarshal(file, &head)
		o.ended = head.Ended
	}
	if file != nil && tr.fault.signal != syscall.SIGKILL {
		o.broken = append(o.broken, checker.Check(file, tr.circumstances())...)
	}
	o.broken = append(o.broken, tr.checkLeftovers()...)
	return o
}

func (tr *trial) run() {
	path := filepath.Join(tr.dir, "scenario.toml")
	must(0, os.WriteFile(path, []byte(tr.scenario.text()), 0o600))
	cmd := ackscope(append([]string{"run", path, "--json"}, tr.flags...)...)
	cmd.Env, cmd.Stderr = append(cmd.Env, "XDG_STATE_HOME="+tr.dir), &tr.stderr
	tr.network.change(func() {
		tr.network.onRequest = func(from *link, data []byte) {
			tr.mu.Lock()
			defer tr.mu.Unlock()
			tr.requests++
			tr.created = tr.created || bytes.Contains(data, []byte(tr.prefix))
			if tr.requests == tr.fault.atRequest && tr.exited.IsZero() {
				tr.struck, tr.struckOn = time.Now(), from
				tr.fault.bringAbout(tr.network, from, cmd.Process)
			}
		}
	})
	tr.mu.Lock()
	must(0, cmd.Start())
	tr.mu.Unlock()
	// SIGQUIT ends it with its goroutines on stderr, which checkExit takes for a crash.
	hung := time.AfterFunc(patience, func() { _ = cmd.Process.Signal(syscall.SIGQUIT) })
	_ = cmd.Wait()
	hung.Stop()
	tr.network.change(func() { tr.network.onRequest = nil })

	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.exitCode, tr.exited = cmd.ProcessState.ExitCode(), time.Now()
	must(0, os.WriteFile(filepath.Join(tr.dir, "stderr"), tr.stderr.Bytes(), 0o600))
}

// runFile gives the one file that the run must have left, unless it never got as far as creating anything.
func (tr *trial) runFile() (file []byte, broken []string) {
	whole, _ := filepath.Glob(filepath.Join(tr.dir, "runs", "2*.json"))
	all, _ := filepath.Glob(filepath.Join(tr.dir, "runs", "*"))
	switch {
	case !tr.created && len(whole) == 0 && tr.fault.name != "":
		return nil, nil
	case tr.fault.signal == syscall.SIGKILL && len(whole) == 0:
		partial, _ := filepath.Glob(filepath.Join(tr.dir, "runs", "*.jsonl"))
		run, err := runs.Load(strings.Join(partial, ""))
		if err != nil {
			return nil, []string{"the killed run is lost: " + err.Error()}
		}
		return must(json.Marshal(run)), nil
	case len(whole) != 1 || len(all) != 1 && tr.fault.signal != syscall.SIGKILL:
		return nil, []string{fmt.Sprintf("the runs folder holds %v; it said: %s", all, &tr.stderr)}
	}
	return must(os.ReadFile(whole[0])), nil
}

func (tr *trial) checkExit(file []byte) []string {
	said := tr.stderr.String()
	if strings.Contains(said, "goroutine ") {
		return []string{"it crashed or hung: " + said[:min(len(said), 2000)]}
	}
	allowed := []int{3}
	if file != nil && !strings.Contains(said, "could not clean up") {
		allowed = []int{checker.GateExit(file)}
	}
	// A signal can come too late to matter, or while the program exits.
	switch cancelled := bytes.Contains(file, []byte(`"ended": "cancelled"`)); {
	case tr.fault.signal == syscall.SIGKILL:
		allowed = append(allowed, -1)
	case tr.fault.interrupts() && (cancelled || file == nil):
		allowed = []int{130}
	case tr.fault.interrupts():
		allowed = append(allowed, 130, -1)
	}
	if !slices.Contains(allowed, tr.exitCode) {
		return []string{fmt.Sprintf("it exits %d, and not one of %v; it said: %s", tr.exitCode, allowed, said)}
	}
	if tr.fault.signal != syscall.SIGKILL && bytes.Contains(file, []byte(`"ended": "error"`)) && !strings.Contains(said, "ackscope: ") {
		return []string{"its error is not printed"}
	}
	return nil
}

func (tr *trial) circumstances() checker.Circumstances {
	c := checker.Circumstances{LinkFault: tr.fault.onLink}
	if !tr.fault.lasts {
		return c
	}
	tr.network.change(func() {
		// A client that has hung up on a silent connection has no more need of it, or has dialled again.
		stillNeeded := tr.struckOn.hungUp.IsZero() || tr.exited.Sub(tr.struckOn.hungUp) < 100*time.Millisecond
		if tr.fault.cutsOff || stillNeeded && !strings.HasPrefix(tr.scenario.setup, "kafka") && tr.scenario.setup != "rabbitmq-superstream" {
			c.DeadSince = tr.struck
		}
	})
	return c
}

// checkLeftovers allows them only where the broker was out of reach, or the program was killed. Then clean must remove them.
func (tr *trial) checkLeftovers() []string {
	told := strings.Contains(tr.stderr.String(), "ackscope clean")
	if told && !tr.fault.cutsOff {
		return []string{"it could not clean up on a broker that it could reach: " + tr.stderr.String()}
	}
	if told || tr.fault.signal == syscall.SIGKILL {
		tr.network.mend()
		cmd := ackscope(append([]string{"clean"}, tr.flags...)...)
		cmd.Env = append(cmd.Env, "XDG_STATE_HOME="+tr.dir)
		if output, err := cmd.CombinedOutput(); err != nil {
			return []string{fmt.Sprintf("clean fails: %s", output)}
		}
	}
	if left := tr.awaitNothingNamed(tr.scenario.setup, tr.prefix); len(left) > 0 {
		return []string{fmt.Sprintf("it left %v; it said: %s", left, &tr.stderr)}
	}
	return nil
}
