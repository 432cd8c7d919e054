//go:build lab

package e2e

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"syscall"
	"time"
)

// fault is something that is done to a run. The zero value does nothing.
type fault struct {
	faultKind
	// atRequest is the number of the request, over all the run's connections, that it comes with.
	atRequest int
	length    time.Duration // of a stall or a pause
}

type faultKind struct {
	name string
	// onLink is true if connections suffer, and cutsOff if the broker may then be out of reach.
	onLink, cutsOff bool
	// lasts is true if the connections that it hits never work again, and stay open.
	lasts  bool
	signal syscall.Signal
	strike func(n *network, from *link, length time.Duration)
}

var faultKinds = []faultKind{
	{name: "reset", onLink: true, strike: func(n *network, _ *link, _ time.Duration) { n.reset() }},
	{name: "reset of one connection", onLink: true, strike: func(_ *network, from *link, _ time.Duration) { from.reset() }},
	{name: "cut", onLink: true, cutsOff: true, lasts: true, strike: func(n *network, _ *link, _ time.Duration) { n.cut() }},
	{name: "black hole", onLink: true, cutsOff: true, lasts: true, strike: func(n *network, _ *link, _ time.Duration) { n.blackHole() }},
	{name: "black hole for one connection", onLink: true, lasts: true, strike: func(n *network, from *link, _ time.Duration) { n.silence(from) }},
	{name: "short stall", onLink: true, strike: func(n *network, _ *link, length time.Duration) { n.stall(length) }},
	{name: "long stall", onLink: true, cutsOff: true, strike: func(n *network, _ *link, length time.Duration) { n.stall(10 * length) }},
	{name: "SIGINT", signal: syscall.SIGINT},
	{name: "SIGTERM", signal: syscall.SIGTERM},
	{name: "SIGHUP", signal: syscall.SIGHUP},
	{name: "SIGKILL", signal: syscall.SIGKILL},
	{name: "SIGSTOP", signal: syscall.SIGSTOP},
}

// drawFault takes early requests oftener than late ones, since most runs make few.
func drawFault(r *rand.Rand) fault {
	const earliest, latest = 3.0, 300.0
	return fault{
		faultKind: faultKinds[r.IntN(len(faultKinds))],
		atRequest: int(earliest * math.Pow(latest/earliest, r.Float64())),
		length:    time.Duration(300+r.IntN(1700)) * time.Millisecond,
	}
}

func (f fault) String() string {
	if f.name == "" {
		return "no fault"
	}
	return fmt.Sprintf("%s at request %d (%s)", f.name, f.atRequest, f.length)
}

func (f fault) bringAbout(n *network, from *link, program *os.Process) {
	if f.strike != nil {
		f.strike(n, from, f.length)
		return
	}
	_ = program.Signal(f.signal)
	if f.signal == syscall.SIGSTOP {
		time.AfterFunc(f.length, func() { _ = program.Signal(syscall.SIGCONT) })
	}
}

func (f fault) interrupts() bool {
	return f.signal == syscall.SIGINT || f.signal == syscall.SIGTERM || f.signal == syscall.SIGHUP
}
