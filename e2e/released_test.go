//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var writeSnapshot = flag.Bool("write-released", false, "rewrite testdata/released from the program in E2E_PROGRAM")

// surface is a part of what users can name. It maps a name, such as "ackscope run --repeat",
// to what must stay true of it, such as "takes a value, default 1".
type surface map[string]string

// TestAllThatWasReleasedStillExists holds the program to the snapshot in testdata/released, which has
// one "name: description" a line. A new name passes. A name that is gone, or whose description has
// changed, fails.
//
// The snapshot is of commit 54f9895, and changes only with a release. To take it, build that release and run
//
//	E2E_PROGRAM=/absolute/path/of/ackscope go test ./e2e -run TestAllThatWasReleased -write-released
func TestAllThatWasReleasedStillExists(t *testing.T) {
	if *writeSnapshot && os.Getenv("E2E_PROGRAM") == "" {
		t.Fatal("-write-released needs a released binary in E2E_PROGRAM")
	}
	parts := map[string]func(*testing.T) surface{
		"commands":    commandSurface,
		"setups":      setupSurface,
		"experiments": experimentSurface,
		"lessons":     lessonSurface,
		"check":       checkSurface,
		"environment": environmentSurface,
	}
	for part, describe := range parts {
		t.Run(part, func(t *testing.T) {
			t.Parallel()
			path := filepath.Join("testdata", "released", part+".txt")
			current := describe(t)
			if *writeSnapshot {
				current.write(t, path)
			}
			current.requireAllOf(t, path)
		})
	}
}

func (s surface) write(t *testing.T, path string) {
	t.Helper()
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(s)) {
		lines = append(lines, name+": "+s[name])
	}
	writeFile(t, must(filepath.Abs(path)), lines...)
}

// requireAllOf reports each line of a snapshot file that does not hold for the surface.
func (s surface) requireAllOf(t *testing.T, path string) {
	t.Helper()
	snapshot := strings.TrimSpace(string(must(os.ReadFile(path))))
	if snapshot == "" {
		t.Fatalf("%s is empty", path)
	}
	for line := range strings.SplitSeq(snapshot, "\n") {
		name, released, _ := strings.Cut(line, ": ")
		current, exists := s[name]
		switch {
		case !exists:
			t.Errorf("%q was released, and is gone", name)
		case current != released:
			t.Errorf("%q has changed\nreleased: %s\n current: %s", name, released, current)
		}
	}
}

// runWithNoLab runs the program with a state folder of its own, so that no lab changes its answers.
func runWithNoLab(t *testing.T, environment []string, args ...string) (stdout, stderr string, code int) {
	t.Helper()
	cmd := ackscope(args...)
	cmd.Env = append(cmd.Env, "XDG_STATE_HOME="+t.TempDir())
	cmd.Env = append(cmd.Env, environment...)
	return finish(t, cmd)
}

// outputWithNoLab returns the standard output of a command that must succeed.
func outputWithNoLab(t *testing.T, args ...string) string {
	t.Helper()
	stdout, stderr, code := runWithNoLab(t, nil, args...)
	if code != 0 {
		t.Fatalf("%v exits %d: %s", args, code, stderr)
	}
	return stdout
}

var (
	// helpCommands matches each list of subcommands in a help text.
	helpCommands = regexp.MustCompile(`(?m)^(?:\w+ Commands|Teach|Explain a surprise|Check your own app):\n((?:  .*\n)+)`)
	// helpFlag matches a flag's line: its shorthand, its name, the placeholder of its value, and its usage.
	helpFlag = regexp.MustCompile(`(?m)^  (?:(-\w),|   ) (--[\w-]+)( \S+)?  +(.*)$`)
	// helpDefault matches the default at the end of a flag's usage.
	helpDefault = regexp.MustCompile(`\bdefault:? (.*)\)$`)
)

// commandSurface describes every command and its flags, the global ones included, from --help.
func commandSurface(t *testing.T) surface {
	found := surface{}
	found.addCommand(t)
	return found
}

// addCommand adds the command that the words name, and all below it.
func (s surface) addCommand(t *testing.T, words ...string) {
	command := strings.TrimSpace("ackscope " + strings.Join(words, " "))
	help := outputWithNoLab(t, slices.Concat(words, []string{"--help"})...)
	s[command] = "a command"

	for _, match := range helpFlag.FindAllStringSubmatch(help, -1) {
		shorthand, name, placeholder, usage := match[1], match[2], match[3], match[4]
		description := "takes no value"
		if placeholder != "" {
			description = "takes a value"
		}
		if byDefault := helpDefault.FindStringSubmatch(usage); byDefault != nil {
			description += ", default " + byDefault[1]
		}
		s[command+" "+name] = description
		if shorthand != "" {
			s[command+" "+shorthand] = "short for " + name
		}
	}

	for _, list := range helpCommands.FindAllStringSubmatch(help, -1) {
		for line := range strings.Lines(list[1]) {
			subcommand := strings.Fields(line)[0]
			s.addCommand(t, slices.Concat(words, []string{subcommand})...)
		}
	}
}

// listOutput is what these tests read of `ackscope list --json`.
type listOutput struct {
	Setups []struct {
		Name  string
		Verbs []string
		Knobs []struct {
			Name    string
			Default json.RawMessage
		}
	}
	Experiments []struct{ Name string }
}

func readListOutput(t *testing.T) listOutput {
	t.Helper()
	var list listOutput
	if err := json.Unmarshal([]byte(outputWithNoLab(t, "list", "--json")), &list); err != nil {
		t.Fatal(err)
	}
	return list
}

// setupSurface describes every setup, its knobs with their defaults, and its verbs: the values of on-fail.
func setupSurface(t *testing.T) surface {
	found := surface{}
	for _, setup := range readListOutput(t).Setups {
		found[setup.Name] = "a setup"
		for _, knob := range setup.Knobs {
			found[setup.Name+" knob "+knob.Name] = "default " + string(knob.Default)
		}
		for _, verb := range setup.Verbs {
			found[setup.Name+" verb "+verb] = "a value of on-fail"
		}
	}
	return found
}

func experimentSurface(t *testing.T) surface {
	found := surface{}
	for _, experiment := range readListOutput(t).Experiments {
		found[experiment.Name] = "an experiment"
	}
	return found
}

func lessonSurface(t *testing.T) surface {
	found := surface{}
	for line := range strings.Lines(outputWithNoLab(t, "learn", "--list")) {
		// A line begins with the lesson's number and its name.
		if fields := strings.Fields(line); len(fields) >= 2 {
			found[fields[1]] = "a lesson"
		}
	}
	return found
}

// checkSurface describes the setups that `check` runs on, and the knobs that it takes on each.
// A dry run also shows knobs that cannot be set, so each is tried with --set.
func checkSurface(t *testing.T) surface {
	found := surface{}
	poison := writeFile(t, "bad", "poison")
	dryRun := func(setup, settings string) (stdout string, accepted bool) {
		args := []string{"check", setup, "--poison", poison, "--dry-run", "--json"}
		args = append(args, setFlags(settings)...)
		args = append(args, "--", "true")
		stdout, _, code := runWithNoLab(t, nil, args...)
		return stdout, code == 0
	}
	for _, setup := range readListOutput(t).Setups {
		stdout, accepted := dryRun(setup.Name, "")
		if !accepted {
			continue
		}
		var plan struct{ Knobs map[string]json.RawMessage }
		if err := json.Unmarshal([]byte(stdout), &plan); err != nil {
			t.Fatal(err)
		}
		found["check "+setup.Name] = "a setup of check"
		for knob, value := range plan.Knobs {
			setting := knob + "=" + strings.Trim(string(value), `"`)
			if _, accepted := dryRun(setup.Name, setting); accepted {
				found["check "+setup.Name+" knob "+knob] = "default " + string(value)
			}
		}
	}
	return found
}

// environmentSurface describes the ACKSCOPE_ variables that the program reads, and those that it sets.
func environmentSurface(t *testing.T) surface {
	found := surface{}
	for _, name := range variablesThatAreRead(t) {
		found[name] = "is read"
	}
	for _, name := range variablesThatCheckSets(t) {
		found[name] = "is set for the command of check"
	}
	return found
}

// variablesThatAreRead returns the variables that change the output of a dry run, which dials nothing.
func variablesThatAreRead(t *testing.T) (names []string) {
	const address = "127.0.0.1:1"
	properties := writeFile(t, "kafka.properties", "bootstrap.servers="+address)
	cases := []struct {
		name, value   string
		setupAndFlags string
		// effect is printed with the variable, and not without it.
		effect string
	}{
		{"ACKSCOPE_KAFKA", address, "kafka-group", "at " + address},
		{"ACKSCOPE_KAFKA_CONFIG", properties, "kafka-group", "at " + address},
		{"ACKSCOPE_RABBITMQ", "amqp://" + address, "rabbitmq-quorum", "at amqp://" + address},
		{"ACKSCOPE_RABBITMQ_MANAGEMENT", "http://127.0.0.1:port", "rabbitmq-quorum --rabbitmq " + address, "no address"},
		{"ACKSCOPE_NATS", address, "nats-limits", "at " + address},
		{"ACKSCOPE_NATS_CONTEXT", "no-such-context", "nats-limits", `no NATS context "no-such-context"`},
		{"ACKSCOPE_PREFIX", "team-a.", "kafka-group", "topic team-a.ID"},
	}
	for _, c := range cases {
		args := strings.Fields("run poison --dry-run " + c.setupAndFlags)
		dryRun := func(value string) string {
			environment := []string{c.name + "=" + value, "XDG_CONFIG_HOME=" + t.TempDir()}
			stdout, stderr, _ := runWithNoLab(t, environment, args...)
			return stdout + stderr
		}
		if without := dryRun(""); strings.Contains(without, c.effect) {
			t.Errorf("%q proves nothing, since it is printed without %s too:\n%s", c.effect, c.name, without)
		}
		with := dryRun(c.value)
		if !strings.Contains(with, c.effect) {
			t.Logf("with %s, a dry run does not print %q:\n%s", c.name, c.effect, with)
			continue
		}
		names = append(names, c.name)
	}
	return names
}

// variablesThatCheckSets runs a check on the embedded NATS, with a command that only writes its variables down.
func variablesThatCheckSets(t *testing.T) (names []string) {
	file := filepath.Join(t.TempDir(), "variables")
	// It appends, because check starts a command again when it has ended.
	script := fmt.Sprintf("env | grep '^ACKSCOPE_.*=.' >> '%s'", file)
	_, stderr, _ := runWithNoLab(t, nil, "check", "nats-limits", "--nats", "embedded",
		"--poison", writeFile(t, "bad", "poison"), "--runs-dir", t.TempDir(), "--", "sh", "-c", script)
	written, err := os.ReadFile(file)
	if err != nil {
		t.Fatalf("the command did not run: %v\n%s", err, stderr)
	}
	for line := range strings.Lines(string(written)) {
		name, _, _ := strings.Cut(line, "=")
		if os.Getenv(name) == "" { // otherwise it may only have been inherited
			names = append(names, name)
		}
	}
	return names
}
