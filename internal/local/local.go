// Package local does a sweep's work inside one process, through the same queue as a cluster.
package local

import (
	"context"
	"errors"

	"slotwise/coordinator"
	"slotwise/internal/natsserver"
	"slotwise/store"
	"slotwise/worker"
)

// Run coordinates and computes the jobs of lead.Sweep, until it has none left or ctx ends.
func Run(ctx context.Context, st *store.Store, lead coordinator.Config, work worker.Config) error {
	server, err := natsserver.Start()
	if err != nil {
		return err
	}
	defer server.Close()
	// With a connection each, the coordinator's messages never queue behind the worker's blobs.
	leadConn, err := server.Connect()
	if err != nil {
		return err
	}
	defer leadConn.Close()
	workConn, err := server.Connect()
	if err != nil {
		return err
	}
	defer workConn.Close()

	work.ExitWhenIdle = 0
	running, stop := context.WithCancel(ctx)
	defer stop()
	workerErr := make(chan error)
	go func() {
		err := worker.New(workConn, work).Run(running)
		stop()
		workerErr <- err
	}()
	err = coordinator.New(st, leadConn, lead).Run(running)
	_ = leadConn.Flush() // until NATS knows that nobody listens, the worker's goodbye would wait for an answer
	stop()
	if err = errors.Join(<-workerErr, err); err != nil {
		return err
	}
	return ctx.Err()
}
