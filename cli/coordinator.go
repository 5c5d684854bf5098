package cli

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"slotwise/coordinator"
	"slotwise/internal/natsserver"
	"slotwise/internal/services"
	"slotwise/report"
	"slotwise/store"
	"slotwise/task"
)

func newCoordinatorCommand(s *settings) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "coordinator",
		Short: "Hand a cluster's jobs to its workers, and commit their results",
		Long: `Hand a cluster's jobs to its workers, and commit their results.
It uses the NATS at SLOTWISE_NATS_URL, or with --listen serves one itself.
A second coordinator on the same database stands by, and takes over when the first dies.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			switch {
			case s.listen == "" && s.nats.URL == "":
				return errors.New("no worker could reach this coordinator: set SLOTWISE_NATS_URL, or serve NATS with --listen ADDR; on one machine, `slotwise run` needs neither")
			case s.listen != "" && s.nats.URL != "":
				return errors.New("--listen serves a NATS of its own; leave it out, or unset SLOTWISE_NATS_URL")
			case s.listen != "" && s.database.Home == "":
				return errors.New("--listen keeps its keys in the home folder; set SLOTWISE_HOME")
			}
			ctx, refused := context.WithCancelCause(cmd.Context())
			defer refused(nil)
			return unlessStopped(ctx, s.coordinate(ctx, refused))
		},
	}
	addSettingFlags(cmd.Flags(), "listen", "join", "lease", "attempts", "keep_every", "grain", "ui")
	addSettingFlags(cmd.Flags(), daemonSettings...)
	return cmd
}

func (s *settings) coordinate(ctx context.Context, refused func(error)) error {
	var st *store.Store
	var release func()
	if err := services.Await(ctx, s.patience, s.logger(), func() (err error) {
		st, release, err = s.openStore(ctx)
		return err
	}); err != nil {
		return err
	}
	defer release()

	var conn *nats.Conn
	var err error
	if s.listen == "" {
		conn, err = s.awaitNATS(ctx, "coordinator", refused)
	} else {
		var server *natsserver.Server
		if server, err = natsserver.Listen(ctx, filepath.Join(s.database.Home, "nats"), s.listen, s.nats.JoinFile, s.logger()); err != nil {
			return err
		}
		defer server.Close()
		s.logger().Info("serving NATS; workers need only the join file", "join", s.nats.JoinFile)
		conn, err = server.Connect()
	}
	if err != nil {
		return err
	}
	defer conn.Close()

	c := coordinator.New(st, conn, s.coordinatorConfig())
	stop, err := services.Monitor(s.http, services.Subject{Healthy: c.Healthy, Metrics: func() []services.Metric { return coordinatorMetrics(c.Stats()) }})
	if err != nil {
		return err
	}
	defer stop()
	pages := &report.Dashboard{Reader: st.Reader(), Host: report.Coordinator}
	stopDashboard, err := s.serveDashboard(pages, func(server *report.Server) {
		s.logger().Info("serving the dashboard", "url", server.URL)
	})
	if err != nil {
		return err
	}
	defer stopDashboard()
	return c.Run(ctx)
}

func (s *settings) coordinatorConfig() coordinator.Config {
	config := s.coordinator
	config.Numerics, config.Version, config.Logger = task.Numerics, version(), s.logger()
	config.Check = task.Check
	config.Restore = func(sources map[string][]byte) coordinator.Freeze { return task.RestoreFreezer(sources).Freeze }
	return config
}

func coordinatorMetrics(stats coordinator.Stats) []services.Metric {
	leading := 0.0
	if stats.Leading {
		leading = 1
	}
	return []services.Metric{
		{Name: "coordinator_leading", Value: leading, Help: "1 if this coordinator leads, 0 if it stands by."},
		{Name: "coordinator_workers", Value: float64(stats.Workers), Help: "Workers present."},
		{Name: "coordinator_slots", Value: float64(stats.Slots), Help: "The slots of those workers."},
		{Name: "coordinator_active_runs", Value: float64(stats.ActiveRuns), Help: "Runs that have jobs."},
		{Name: "coordinator_jobs", Value: float64(stats.Jobs), Help: "Jobs that await a result."},
		{Name: "coordinator_sent_jobs", Value: float64(stats.Sent), Help: "Those of them that are in NATS or with a worker."},
		{Name: "coordinator_results_total", Value: float64(stats.Results), Help: "Results committed."},
		{Name: "coordinator_spans_total", Value: float64(stats.Spans), Help: "Those of them that were spans."},
		{Name: "coordinator_failures_total", Value: float64(stats.Failures), Help: "Attempts that failed."},
		{Name: "coordinator_replays_total", Value: float64(stats.Replays), Help: "Iterations begun again because NATS lost a blob."},
		{Name: "coordinator_resent_jobs_total", Value: float64(stats.Resent), Help: "Jobs sent again because NATS lost them."},
		{Name: "coordinator_duplicates_total", Value: float64(stats.Duplicates), Help: "Results ignored as already committed."},
		{Name: "coordinator_commits_total", Value: float64(stats.Commits), Help: "Transactions."},
		{Name: "coordinator_restarts_total", Value: float64(stats.Restarts), Help: "Recoveries from an error of Postgres or NATS."},
		{Name: "coordinator_compute_seconds_total", Value: stats.ComputeSeconds, Help: "The workers' time on committed results."},
		{Name: "coordinator_commit_seconds_total", Value: stats.CommitSeconds, Help: "Time spent in transactions."},
	}
}
