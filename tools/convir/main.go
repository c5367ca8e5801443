// Command convir compiles, runs, verifies, times and tunes convolutions. docs/tools.md describes it.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/convir/convir/tools/cli"
)

func main() {
	// Signals and closed pipes become errors, so that children are ended and temporary files removed.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second signal kills
	os.Exit(cli.Main(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}
