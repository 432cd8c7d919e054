package own

import (
	"context"
	"fmt"
	"strings"

	"ackscope/internal/hosting"
	"ackscope/internal/parse"
	"ackscope/probes"
	"ackscope/probes/internal/appcheck"
	"ackscope/probes/internal/knobs"
	"ackscope/probes/internal/lifecycle"
	"ackscope/runs"
)

// AppCheck is a test of an app that brings its own queues: of what it does with a poison message, or when it is killed.
type AppCheck struct {
	appcheck.Config
	// Product is the key of one, such as "kafka".
	Product       string
	AllowsPublish bool
	Command       *Command
}

// Knobs gives the settings that the check runs with. Its payloads and their envelope are not among them.
func (c AppCheck) Knobs() runs.Knobs {
	values := runs.Knobs{knobs.Budget: runs.KnobValue(parse.Spell(c.Budget))}
	if c.KillAfter > 0 {
		values["kill-after"] = runs.KnobValue(parse.Spell(c.KillAfter))
	}
	if c.AcceptsLost {
		values["accept"] = runs.FindingLost
	}
	if c.Queue != "" {
		values["queue"] = runs.KnobValue(c.Queue)
	}
	return values
}

// Start opens the broker, which may mean starting the lab's, and then runs the app and judges it in the background.
func (c AppCheck) Start(
	ctx context.Context, store runs.Store, open hosting.Opener, progress func(stage string),
) (*probes.Live, error) {
	if err := store.Check(); err != nil {
		return nil, err
	}
	header := newHeader(runs.Check, c.Product, c.Knobs(), runs.Broker{})
	host, err := open(ctx, hosting.Request{
		Product:       c.Product,
		AllowsPublish: c.AllowsPublish,
		Name:          strings.Join([]string{"ackscope", runs.Check, header.ID}, "-"),
		Progress:      progress,
	})
	if err != nil {
		return nil, err
	}
	header.Broker = host.Broker()
	journal := runs.NewJournal()
	check := appcheck.New(ctx, c.Config, host, commandAsApp{c.Command}, journal)

	play := func(ctx context.Context) (lifecycle.Ending, error) {
		c.Command.keepRunning([]string{urlVariable + "=" + host.URL()}, func(news string) {
			check.Notice("the app " + news)
		})
		ended, err := check.Play(ctx)
		return lifecycle.Ending{Ended: ended}, err
	}
	cleanUp := func(ctx context.Context) error {
		c.Command.stop()
		check.Close()
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpTimeout)
		defer cancel()
		if err := host.Close(ctx); err != nil {
			return fmt.Errorf("could not clean up: %w", err)
		}
		return nil
	}
	job := lifecycle.Job{Header: header, Journal: journal, Play: play, CleanUp: cleanUp, CreatesResources: true}
	return start(ctx, store, job)
}

// commandAsApp keeps these methods out of Command's exported ones.
type commandAsApp struct{ command *Command }

func (a commandAsApp) Kill()                  { a.command.kill() }
func (a commandAsApp) Exits() []appcheck.Exit { return a.command.allExits() }
