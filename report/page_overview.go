package report

import (
	"context"

	"slotwise/store"
)

type overviewPage struct {
	frame
	Sweeps      []store.SweepSummary
	SweepPager  pager
	Workers     []store.Worker
	WorkerPager pager
	Slots, Jobs int
	Failures    failures
}

func overview(ctx context.Context, reader *store.Reader, r request) (any, error) {
	page := overviewPage{frame: frame{Title: "Sweeps", Live: true}}
	sweeps, err := reader.Sweeps(ctx, r.number("sweeps"), pageRows+1)
	if err != nil {
		return nil, err
	}
	page.Sweeps = sweeps[:min(len(sweeps), pageRows)]
	page.SweepPager = r.page("sweeps", pageRows, len(page.Sweeps), 0, len(sweeps) > pageRows)

	workers, err := reader.Workers(ctx)
	if err != nil {
		return nil, err
	}
	for _, worker := range workers {
		page.Slots, page.Jobs = page.Slots+worker.Slots, page.Jobs+min(worker.Jobs, worker.Slots)
	}
	page.Workers, page.WorkerPager = pageOf(r, "workers", workers, pageRows)
	page.Failures.Runs, err = reader.Failures(ctx, nil, failuresShown)
	return page, err
}
