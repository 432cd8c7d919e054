//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"ackscope/runs"
)

// watched is how long a screen or a loop is measured for.
const watched = 5 * time.Second

// endlessLoop are the arguments of a run whose poison message comes again and again.
var endlessLoop = append([]string{"run", "poison", "nats-limits"}, setFlags("limit=none in-flight=10 budget=1h")...)

func BenchmarkTerminalOutputInALoop(b *testing.B) {
	for _, fps := range []string{"10", "2"} {
		b.Run("fps="+fps, func(b *testing.B) {
			args := append([]string{"--fps", fps, "--runs-dir", b.TempDir()}, endlessLoop...)
			term := openTerminal(b, args...)
			term.readUntil("LOOP")
			go term.readToTheEnd()
			before := term.received()
			for b.Loop() {
				time.Sleep(watched)
			}
			b.ReportMetric(float64(term.received()-before)/b.Elapsed().Seconds(), "bytes/s")
			_, _ = term.WriteString("q")
			_ = term.cmd.Wait()
		})
	}
}

// cpuTime adds up the time that the threads of a process have run, from the scheduler's own figures.
func cpuTime(pid int) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	for _, thread := range threads {
		figures, _ := os.ReadFile(thread)
		first, _, _ := strings.Cut(string(figures), " ")
		nanos, _ := strconv.ParseInt(first, 10, 64)
		total += time.Duration(nanos)
	}
	return total
}

func openSockets(pid int) (count int) {
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, file := range files {
		if target, _ := os.Readlink(file); strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}

func BenchmarkIdlePicker(b *testing.B) {
	term := openTerminal(b)
	term.readUntil("quit")
	go term.readToTheEnd()
	time.Sleep(time.Second) // so that the start is not measured

	pid := term.cmd.Process.Pid
	bytesBefore := term.received()
	cpuBefore := cpuTime(pid)
	for b.Loop() {
		time.Sleep(watched)
	}
	b.ReportMetric(float64(term.received()-bytesBefore), "bytes")
	b.ReportMetric(100*float64(cpuTime(pid)-cpuBefore)/float64(b.Elapsed()), "%-of-a-core")
	b.ReportMetric(float64(openSockets(pid)), "sockets")
}

// This terminal answers none of the program's queries, which is the slower case.
func BenchmarkFirstFrame(b *testing.B) {
	for b.Loop() {
		term := openTerminal(b)
		if !term.readUntil("quit") {
			b.Fatal("no frame came")
		}
		_ = term.cmd.Process.Kill()
	}
}

func BenchmarkAMillionAttempts(b *testing.B) {
	for b.Loop() {
		dir := b.TempDir()
		args := append([]string{"--runs-dir", dir, "--set", "max-attempts=1000000"}, endlessLoop...)
		term := openTerminal(b, args...)
		term.readUntil("saved")
		_, _ = term.WriteString("q")
		term.readToTheEnd()
		_ = term.cmd.Wait()

		saved, _ := runs.Store{Dir: dir}.List()
		if len(saved) != 1 || saved[0].Run.Result.Failing.Attempts != 1_000_000 {
			b.Fatalf("saved %+v", saved)
		}
		file := must(os.Stat(saved[0].Path))
		b.ReportMetric(peakMegabytes(term.cmd), "peak-MB")
		b.ReportMetric(float64(file.Size())/1e6, "file-MB")
	}
}
