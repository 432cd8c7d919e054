package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/charmbracelet/x/term"
	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/internal/debuglog"
	"ackscope/internal/products"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui"
)

// release is set by scripts/release.
var release string

// debugVariable names the file of the debug log.
const debugVariable = "ACKSCOPE_DEBUG"

// app holds the flags that every command shares.
type app struct {
	brokerFlags []*brokerFlag
	runsDir     string
	prefix      string
	ascii       bool
	theme       themeFlag
	fps         int

	// accepted is set once cobra has found the command line well formed.
	accepted bool
	// closeDebugLog is nil unless the debug log is open.
	closeDebugLog func() error
}

func (a *app) rootCommand() *cobra.Command {
	var productNames []string
	for _, p := range products.All() {
		productNames = append(productNames, p.Name)
	}
	root := &cobra.Command{
		Use:   "ackscope",
		Short: "Watch what a message broker really does when a consumer fails",
		Long: "ackscope runs a failure against " + listOf(productNames, "or") + ", shows every delivery and\n" +
			"every answer as it happens, and keeps the run as JSON. Alone, it opens the picker.",
		Example: examples(
			"ackscope",
			"ackscope sandbox",
			"ackscope run poison rabbitmq-quorum",
			"ackscope check rabbitmq --env AMQP_URL -- python worker.py",
		),
		Version: version(),

		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.prepare(cmd) },
		RunE: func(cmd *cobra.Command, _ []string) error {
			if isDumbTerminal() && term.IsTerminal(os.Stdout.Fd()) {
				return cmd.Help()
			}
			if !onTerminal() {
				return brokers.Invalid(
					"the picker needs a terminal; without one, use `ackscope list` and `ackscope run EXPERIMENT SETUP`")
			}
			return printSavedRuns(a.screens().Pick(cmd.Context()))
		},
	}
	a.addFlags(root)
	addGroup(root, "Teach", a.sandboxCommand(), a.learnCommand(), a.playCommand(), a.exportCommand())
	addGroup(root, "Explain a surprise", a.runCommand(), a.listCommand(), showCommand(), a.suiteCommand(),
		a.summaryCommand(), a.diffCommand(), a.chooseCommand(), labCommand())
	addGroup(root, "Check your own app", a.checkCommand(), a.tapCommand(), a.watchCommand(),
		a.doctorCommand(), a.cleanCommand())
	return root
}

// addGroup adds the commands of one use, which --help lists together.
func addGroup(root *cobra.Command, use string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: use, Title: use + ":"})
	for _, cmd := range commands {
		cmd.GroupID = use
		root.AddCommand(cmd)
	}
}

func (a *app) addFlags(root *cobra.Command) {
	a.brokerFlags = addBrokerFlags(root)
	flags := root.PersistentFlags()
	flags.StringVar(&a.prefix, "prefix", "", fmt.Sprintf(
		"`TEXT` at the start of every name that a run creates (or ACKSCOPE_PREFIX; default %q)", probes.DefaultPrefix))
	flags.StringVar(&a.runsDir, "runs-dir", "runs", "`FOLDER` in which runs are saved")
	flags.BoolVar(&a.ascii, "ascii", false, "draw the screens in ASCII only")
	flags.Var(&a.theme, "theme", "the terminal's background, `dark|light`, if it does not say so itself")
	flags.IntVar(&a.fps, "fps", tui.DefaultFPS, "redraw a run `N` times a second; 2 suits a slow link")
}

// prepare runs before every command, once its command line is parsed. It checks the shared flags.
func (a *app) prepare(cmd *cobra.Command) error {
	a.accepted = true
	if err := a.openDebugLog(cmd); err != nil {
		return err
	}
	if a.fps < 1 || a.fps > tui.MostFPS {
		return brokers.Invalid("--fps is %d, but must be from 1 to %d", a.fps, tui.MostFPS)
	}
	a.prefix = cmp.Or(a.prefix, os.Getenv("ACKSCOPE_PREFIX"))
	return probes.CheckPrefix(cmp.Or(a.prefix, probes.DefaultPrefix))
}

// openDebugLog does nothing unless the variable is set. It logs no argument, since one may hold a secret.
func (a *app) openDebugLog(cmd *cobra.Command) error {
	path := os.Getenv(debugVariable)
	if path == "" {
		return nil
	}
	closeLog, err := debuglog.Open(path)
	if err != nil {
		return brokers.Invalid("%s: %w; set it to a file that can be written, or unset it", debugVariable, err)
	}
	a.closeDebugLog = closeLog
	debuglog.For("cli").Debug("started", "command", cmd.CommandPath(), "version", version())
	return nil
}

func (a *app) connector() *connect.Connector {
	commandLine, environment := readBrokerFlags(a.brokerFlags)
	return connect.Open(connect.Config{
		Flags:       commandLine,
		Environment: environment,
		Lab:         lab.Default(),
		Ledger:      connect.DefaultLedger(),
	})
}

func (a *app) runner() probes.Runner {
	return probes.Runner{Connector: a.connector(), Store: runs.Store{Dir: a.runsDir}, Prefix: a.prefix}
}

func version() string {
	name := release
	if built, known := debug.ReadBuildInfo(); known {
		name = cmp.Or(name, built.Main.Version)
	}
	return fmt.Sprintf("%s, %s/%s, %s", name, runtime.GOOS, runtime.GOARCH, runtime.Version())
}

// examples lays out command lines for a command's help.
func examples(lines ...string) string { return "  " + strings.Join(lines, "\n  ") }

// listOf joins words as a sentence does: "a, b or c".
func listOf(words []string, conjunction string) string {
	last := len(words) - 1
	if last < 1 {
		return strings.Join(words, "")
	}
	return strings.Join(words[:last], ", ") + " " + conjunction + " " + words[last]
}
