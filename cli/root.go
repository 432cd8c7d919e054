package cli

import (
	"cmp"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"ackscope/brokers"
	"ackscope/brokers/connect"
	"ackscope/brokers/lab"
	"ackscope/probes"
	"ackscope/runs"
	"ackscope/tui"
)

// release is set by scripts/release.
var release string

// app holds the flags that every command shares.
type app struct {
	choices connect.Choices
	runsDir string
	prefix  string
	ascii   bool
	theme   themeFlag
	fps     int
	// accepted is set once cobra has found the command line well formed.
	accepted bool
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "ackscope",
		Short: "Watch what a message broker really does when a consumer fails",
		Long: "ackscope runs a failure against Kafka, RabbitMQ or NATS, shows every delivery and\n" +
			"every answer as it happens, and keeps the run as JSON. Alone, it opens the picker.",
		Example: "  ackscope\n  ackscope run poison rabbitmq-quorum\n  ackscope suite\n  ackscope learn\n  ackscope lab up\n  ackscope tap --rabbitmq amqp://localhost",
		Version: version(),

		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.accept() },
		RunE: func(cmd *cobra.Command, _ []string) error {
			if !onTerminal() {
				return brokers.Invalid("the picker needs a terminal; without one, use `ackscope list` and `ackscope run EXPERIMENT SETUP`")
			}
			return leaveBehind(a.screens().Pick(cmd.Context()))
		},
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.choices.Kafka, "kafka", "", "Kafka to use: `HOST:PORT`[,...], lab or embedded (or ACKSCOPE_KAFKA)")
	flags.StringVar(&a.choices.KafkaConfig, "kafka-config", "", "properties `FILE` with its TLS and login, in kcat's or Java's form (or ACKSCOPE_KAFKA_CONFIG)")
	flags.StringVar(&a.choices.RabbitMQ, "rabbitmq", "", "RabbitMQ to use: an amqp or amqps `URL`, lab, embedded or embedded:4.2 (or ACKSCOPE_RABBITMQ)")
	flags.StringVar(&a.choices.RabbitMQManagement, "rabbitmq-management", "", "`URL` of its management API, which shows policies (or ACKSCOPE_RABBITMQ_MANAGEMENT)")
	flags.BoolVar(&a.choices.AllowDeadLetters, "allow-dead-letters", false, "run although a policy would pass test messages to a real dead-letter queue")
	flags.StringVar(&a.choices.NATS, "nats", "", "NATS to use: a nats or tls `URL`, or embedded (or ACKSCOPE_NATS)")
	flags.StringVar(&a.choices.NATSContext, "nats-context", "", "`NAME` of a context of the nats command (or ACKSCOPE_NATS_CONTEXT)")
	flags.StringVar(&a.choices.NATSCreds, "nats-creds", "", "creds `FILE` for it (or NATS_CREDS)")
	flags.StringVar(&a.prefix, "prefix", "", "`TEXT` at the start of every name that a run creates (or ACKSCOPE_PREFIX; default \""+probes.DefaultPrefix+"\")")
	flags.StringVar(&a.runsDir, "runs-dir", "runs", "`FOLDER` in which runs are saved")
	flags.BoolVar(&a.ascii, "ascii", false, "draw the screens in ASCII only")
	flags.Var(&a.theme, "theme", "the terminal's background, `dark|light`, if it does not say so itself")
	flags.IntVar(&a.fps, "fps", tui.DefaultFPS, "redraw a run `N` times a second; 2 suits a slow link")
	root.AddCommand(a.listCommand(), a.runCommand(), showCommand(), a.suiteCommand(), a.summaryCommand(),
		a.playCommand(), diffCommand(), a.exportCommand(), a.learnCommand(), a.chooseCommand(), labCommand(), a.doctorCommand(), a.cleanCommand(),
		a.tapCommand(), a.watchCommand(), a.checkCommand())
	return root
}

// accept reads the environment here, not as flag defaults, which --help would print with their passwords.
func (a *app) accept() error {
	a.accepted = true
	for name, flag := range map[string]*string{
		"KAFKA": &a.choices.Kafka, "KAFKA_CONFIG": &a.choices.KafkaConfig, "RABBITMQ": &a.choices.RabbitMQ,
		"RABBITMQ_MANAGEMENT": &a.choices.RabbitMQManagement, "NATS": &a.choices.NATS, "NATS_CONTEXT": &a.choices.NATSContext, "PREFIX": &a.prefix,
	} {
		*flag = cmp.Or(*flag, os.Getenv("ACKSCOPE_"+name))
	}
	a.choices.Ledger = connect.DefaultLedger()
	if a.fps < 1 || a.fps > tui.MostFPS {
		return brokers.Invalid("--fps is %d, but must be from 1 to %d", a.fps, tui.MostFPS)
	}
	return probes.CheckPrefix(cmp.Or(a.prefix, probes.DefaultPrefix))
}

func (a *app) connector() *connect.Connector { return connect.New(a.choices, lab.Default()) }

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
