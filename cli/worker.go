package cli

import (
	"cmp"
	"context"
	"runtime"

	"github.com/spf13/cobra"

	"slotwise/internal/services"
	"slotwise/task"
	"slotwise/worker"
)

func newWorkerCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Compute a cluster's jobs",
		Long: `Compute a cluster's jobs. A worker needs only NATS: a URL, or the join file of "coordinator --listen".
It may join and leave at any time, and hands its jobs back on SIGTERM.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return s.work(cmd.Context()) },
	}
	addSettingFlags(cmd.Flags(), "slots", "join", "job_timeout", "exit_when_idle")
	addSettingFlags(cmd.Flags(), daemonSettings...)
	return cmd
}

func (s *settings) work(ctx context.Context) error {
	ctx, refused := context.WithCancelCause(ctx)
	defer refused(nil)
	conn, err := s.awaitNATS(ctx, "worker", refused)
	if err != nil {
		return unlessStopped(ctx, err)
	}
	defer conn.Close()
	w := worker.New(conn, s.workerConfig())
	stop, err := services.Monitor(s.http, services.Subject{Healthy: w.Healthy, Metrics: func() []services.Metric { return workerMetrics(w.Stats()) }})
	if err != nil {
		return err
	}
	defer stop()
	return unlessStopped(ctx, w.Run(ctx))
}

// spareThreads carry messages while every slot computes. Without them each waits 10 ms for Go's scheduler.
const spareThreads = 2

// workerConfig completes the settings of a worker, and gives the process threads enough for it.
func (s *settings) workerConfig() worker.Config {
	config := s.worker
	config.Slots = cmp.Or(config.Slots, services.AllottedCPUs())
	runtime.GOMAXPROCS(config.Slots + spareThreads)
	config.Numerics, config.Tools = task.Numerics, task.Tools(context.Background())
	config.NewDo = func() worker.Do { return task.NewRunner().Do }
	config.Memory = services.AllottedMemory()
	config.Logger = s.logger()
	return config
}

func workerMetrics(stats worker.Stats) []services.Metric {
	return []services.Metric{
		{Name: "worker_slots", Value: float64(stats.Slots), Help: "Jobs that can be computed at once."},
		{Name: "worker_held_jobs", Value: float64(stats.Held), Help: "Jobs being fetched, computed or reported."},
		{Name: "worker_finished_jobs_total", Value: float64(stats.Finished), Help: "Jobs reported with a result."},
		{Name: "worker_failed_jobs_total", Value: float64(stats.Failed), Help: "Attempts reported as failed."},
		{Name: "worker_handed_back_jobs_total", Value: float64(stats.HandedBack), Help: "Jobs given up unfinished."},
		{Name: "worker_compute_seconds_total", Value: stats.ComputeSeconds, Help: "Time spent computing, summed over the slots."},
	}
}
