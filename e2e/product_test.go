package e2e

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"ackscope/runs"
)

// overlayWithToy returns the flag by which the Go tool sees the list of products with one more line,
// and the import that goes with it. The toy itself is one folder, which nothing else in the repository names.
func overlayWithToy(t *testing.T) (flag string) {
	list := must(filepath.Abs("../internal/products/products.go"))
	longer := strings.NewReplacer(
		"import (\n", "import (\n\"ackscope/brokers/testdata/toy\"\n",
		"sqs.Describe(),\n", "sqs.Describe(),\ntoy.Describe(),\n",
	).Replace(string(must(os.ReadFile(list))))

	overlay := struct{ Replace map[string]string }{map[string]string{list: writeFile(t, "products.go", longer)}}
	return "-overlay=" + writeFile(t, "overlay.json", string(must(json.Marshal(overlay))))
}

// goTool runs the go command, with the race detector if the tests have it, since those packages are already compiled.
func goTool(t *testing.T, command string, args ...string) (output string) {
	t.Helper()
	if hasRaceDetector() {
		args = append([]string{"-race"}, args...)
	}
	stdout, stderr, code := finish(t, exec.Command("go", append([]string{command}, args...)...))
	if code != 0 {
		t.Fatalf("go %s exits %d:\n%s%s", command, code, stdout, stderr)
	}
	return stdout
}

func TestAProductIsOneFolderAndOneLine(t *testing.T) {
	overlay := overlayWithToy(t)
	program := filepath.Join(t.TempDir(), "ackscope")
	goTool(t, "build", overlay, "-o", program, "ackscope")
	withToy := func(args ...string) *exec.Cmd {
		cmd := ackscope(append([]string{"--runs-dir", t.TempDir()}, args...)...)
		cmd.Path = program
		return cmd
	}

	ownFile := writeFile(t, "mine.toml", `setup = "toy-stack"`, "knobs.Take = 'Oldest'", "expect.in_order = true")
	for _, c := range []struct {
		args, variable string
		code           int
		prints         string
	}{
		{args: "--help", prints: "Toy to use: a toy URL, or embedded (or ACKSCOPE_TOY)"},
		{args: "run order toy-stack --dry-run --toy toy://mine", prints: "Toy (remote) at toy://mine"},
		{args: "run order toy-stack --dry-run", variable: "ACKSCOPE_TOY=toy://theirs", prints: "at toy://theirs"},
		{args: "run order toy-stack --toy nonsense", code: 2, prints: "--toy: not a Toy address"},
		{args: "run order toy-stack --toy lab", code: 2, prints: "the lab runs no Toy; name a broker with --toy"},
		{args: "run order toy-stack --set take=olbest", code: 2, prints: "newest or oldest (did you mean oldest?)"},
		{args: "run order nats-core --set take=oldest", code: 2, prints: `nats-core has no knob "take"`},
		{args: "run " + ownFile, prints: "take=oldest"},
		{args: "list", prints: "toy-stack: a stack: the newest message comes first"},
		{args: "list --json", prints: `{"name":"take","default":"newest","meaning":"which waiting message is delivered`},
		{args: "doctor toy", prints: "works      toy-stack"},
	} {
		t.Run(c.args, func(t *testing.T) {
			cmd := withToy(strings.Fields(c.args)...)
			cmd.Env = append(cmd.Env, strings.Fields(c.variable)...)
			stdout, stderr, code := finish(t, cmd)
			if code != c.code || !strings.Contains(stdout+stderr, c.prints) {
				t.Errorf("exit %d, want %d and %q:\n%s%s", code, c.code, c.prints, stdout, stderr)
			}
		})
	}

	t.Run("its knob reaches its adapter", func(t *testing.T) {
		for take, want := range map[string][]int{"newest": {2, 1, 0}, "oldest": {0, 1, 2}} {
			settings := setFlags("messages=3 fail-on=none take=" + take)
			stdout, stderr, _ := finish(t, withToy(append(settings, "run", "poison", "toy-stack", "--json")...))
			var run runs.Run
			if err := json.Unmarshal([]byte(stdout), &run); err != nil || !slices.Equal(run.Result.Order, want) {
				t.Errorf("take=%s gives the order %v: %v %s", take, run.Result.Order, err, stderr)
			}
		}
	})

	t.Run("the picker has it, with its knob", func(t *testing.T) {
		picker := startOnTerminal(t, withToy())
		if !picker.readUntil("What would you like") {
			t.Fatal(picker.output.String())
		}
		_, _ = picker.WriteString("\tG\tG") // to the last of the setups, and then of its knobs
		if !picker.readUntil("toy-stack", "toy.take") {
			t.Fatalf("it shows\n%s", picker.emulator.String())
		}
	})

	t.Run("the conformance suite runs on it", func(t *testing.T) {
		output := goTool(t, "test", overlay, "-count=1", "-v", "-run", "Conforms/toy", "ackscope/brokers/connect")
		const check = "--- PASS: TestEveryEmbeddedBrokerConforms/toy-stack_on_stand-in_for_Toy_1.0/delivers_what_it"
		if !strings.Contains(output, check) {
			t.Error(output)
		}
	})
}
