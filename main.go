// Ackscope shows what a message broker really does when a consumer fails.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"ackscope/cli"
)

func main() { os.Exit(run()) }

func run() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// A closed pipe must come back as a write error, or `ackscope run | head` would die before it cleans up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	collectSoonerOnceLarge()
	return cli.Main(ctx, os.Args[1:])
}
