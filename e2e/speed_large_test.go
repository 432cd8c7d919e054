//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"ackscope/brokers/connect"
	"ackscope/runs"
)

// largeRun makes a run with that many messages and no failure. It gives the finished process, and the run's file.
func largeRun(b *testing.B, setup, messages string) (_ *exec.Cmd, path string) {
	dir := b.TempDir()
	args := []string{"run", writeFile(b, "empty.toml"), setup, "--plain", "--runs-dir", dir}
	cmd := runQuietly(b, slices.Concat(args, setFlags("budget=1h messages="+messages), embedded)...)
	path = must(filepath.Glob(filepath.Join(dir, "*.json")))[0]
	if run := must(runs.LoadResult(path)); run.Ended != runs.Settled {
		b.Fatalf("it ended as %s", run.Ended)
	}
	return cmd, path
}

// runQuietly discards the program's output, which would add to this process's memory.
func runQuietly(b *testing.B, args ...string) *exec.Cmd {
	cmd := ackscope(args...)
	if err := cmd.Run(); err != nil {
		b.Fatal(err)
	}
	return cmd
}

func BenchmarkALargeRun(b *testing.B) {
	for b.Loop() {
		run, path := largeRun(b, "nats-core", "300000")
		b.ReportMetric(peakMegabytes(run), "run-MB")
		b.ReportMetric(peakMegabytes(runQuietly(b, "summary", path)), "summary-MB")
		page := filepath.Join(b.TempDir(), "page.html")
		b.ReportMetric(peakMegabytes(runQuietly(b, "export", path, "--html", page)), "export-MB")
		b.ReportMetric(float64(must(os.Stat(path)).Size())/1e6, "file-MB")
	}
}

// One process makes the run with the screen on, and plays it back from its result. Another plays its file.
func BenchmarkTheLargestRun(b *testing.B) {
	// playToTheEnd presses keys once the player shows, and quits when the end does.
	playToTheEnd := func(term *terminal) float64 {
		if !term.readUntil("step") {
			b.Fatal(term.emulator.String())
		}
		_, _ = term.WriteString("G")
		if !term.readUntil("1,000,000 handled") {
			b.Fatal(term.emulator.String())
		}
		_, _ = term.WriteString("q")
		term.readToTheEnd()
		_ = term.cmd.Wait()
		return peakMegabytes(term.cmd)
	}
	for b.Loop() {
		dir := b.TempDir()
		args := []string{"run", writeFile(b, "empty.toml"), "nats-core", "--runs-dir", dir}
		term := openTerminal(b, slices.Concat(args, setFlags("budget=1h messages=1000000"))...)
		if !term.readUntil("saved") {
			b.Fatal(term.emulator.String())
		}
		_, _ = term.WriteString("p")
		b.ReportMetric(playToTheEnd(term), "run-and-play-MB")
		path := must(filepath.Glob(filepath.Join(dir, "*.json")))[0]
		b.ReportMetric(playToTheEnd(openTerminal(b, "play", path)), "play-MB")
	}
}

// This shows whether the CPU time of a message grows with their number.
func BenchmarkTenTimesTheMessages(b *testing.B) {
	for _, setup := range connect.Open(connect.Config{}).Setups() {
		if setup.RealOnly {
			continue
		}
		b.Run(setup.Name, func(b *testing.B) {
			cpuFor := func(messages string) time.Duration {
				cmd, _ := largeRun(b, setup.Name, messages)
				return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
			}
			var small, large time.Duration
			for b.Loop() {
				small += cpuFor("10000")
				large += cpuFor("100000")
			}
			b.ReportMetric(float64(large.Microseconds())/float64(b.N)/100_000, "µs/message")
			b.ReportMetric(float64(large)/float64(small)/10, "times")
		})
	}
}
