package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// exitInterrupted is the status that shells give a command ended by Ctrl-C.
const exitInterrupted = 130

// How long a command may go on after a signal.
const (
	leastGrace = time.Second // one that waits for input never looks at its context
	// serviceGrace covers handing jobs back and stopping the database, within the 30 s that Slurm and Kubernetes allow.
	serviceGrace = 25 * time.Second
)

var grace atomic.Int64

func allowToWindDown(limit time.Duration) { grace.Store(int64(limit)) }

// untilSignal returns a context that Ctrl-C or SIGTERM ends, and ends the process when the grace
// has passed. Further signals do nothing, because batch systems and timeout(1) send theirs twice.
func untilSignal() context.Context {
	ctx, _ := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, func() {
		time.Sleep(max(leastGrace, time.Duration(grace.Load())))
		os.Exit(exitInterrupted)
	})
	return ctx
}
