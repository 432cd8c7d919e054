//go:build linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"ackscope/runs"
)

// watched is how long a screen or a loop is measured for.
const watched = 5 * time.Second

var endlessLoop = append([]string{"run", "poison", "nats-limits"}, setFlags("limit=none in-flight=10 budget=1h")...)

func BenchmarkTerminalOutputInALoop(b *testing.B) {
	for _, fps := range []string{"10", "2"} {
		b.Run("fps="+fps, func(b *testing.B) {
			term := openTerminal(b, append([]string{"--fps", fps, "--runs-dir", b.TempDir()}, endlessLoop...)...)
			term.readUntil("LOOP")
			go term.readUntil("")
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

// cpuTime adds up the threads of a process, from the scheduler's own figures.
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

func BenchmarkIdlePicker(b *testing.B) {
	term := openTerminal(b)
	term.readUntil("embedded")
	go term.readUntil("")
	time.Sleep(time.Second)
	pid := term.cmd.Process.Pid
	bytes, used := term.received(), cpuTime(pid)
	for b.Loop() {
		time.Sleep(watched)
	}
	b.ReportMetric(float64(term.received()-bytes), "bytes")
	b.ReportMetric(100*float64(cpuTime(pid)-used)/float64(b.Elapsed()), "%-of-a-core")
	sockets := 0
	files, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, file := range files {
		if target, _ := os.Readlink(file); strings.HasPrefix(target, "socket:") {
			sockets++
		}
	}
	b.ReportMetric(float64(sockets), "sockets")
}

// The terminal answers no query here, which is the worse case.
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
		term := openTerminal(b, append([]string{"--runs-dir", dir, "--set", "max-attempts=1000000"}, endlessLoop...)...)
		term.readUntil("saved")
		_, _ = term.WriteString("q")
		term.readUntil("")
		_ = term.cmd.Wait()
		saved, _ := runs.Store{Dir: dir}.List()
		if len(saved) != 1 || saved[0].Run.Result.Failing.Attempts != 1_000_000 {
			b.Fatalf("saved %+v", saved)
		}
		file, _ := os.Stat(saved[0].Path)
		b.ReportMetric(float64(term.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)*1024/1e6, "peak-MB")
		b.ReportMetric(float64(file.Size())/1e6, "file-MB")
	}
}

func BenchmarkTenTimesTheMessages(b *testing.B) {
	for _, setup := range []string{"nats-limits", "rabbitmq-quorum", "kafka-group"} {
		b.Run(setup, func(b *testing.B) {
			var took [2]time.Duration
			for b.Loop() {
				for i, messages := range []string{"10000", "100000"} {
					dir, start := b.TempDir(), time.Now()
					args := append([]string{"run", "order", setup, "--json", "--runs-dir", dir}, setFlags("budget=1h messages="+messages)...)
					if err := ackscope(append(args, embedded...)...).Run(); err != nil {
						b.Fatal(err)
					}
					took[i] += time.Since(start)
				}
			}
			b.ReportMetric(took[1].Seconds()/float64(b.N), "s-for-100000")
			b.ReportMetric(float64(took[1])/float64(took[0]), "times")
		})
	}
}
