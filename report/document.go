package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"slices"

	"slotwise/store"
)

// Document is a sweep's report.
type Document struct {
	HTML    []byte            // needs no other file
	Figures map[string][]byte // its figures again, as SVG files by name
}

// reportRows bounds each ranking in a report. SQL has the rest.
const reportRows = 200

// Write makes the report of a sweep, or of the newest if the name is empty.
func Write(ctx context.Context, reader *store.Reader, name string) (*Document, error) {
	page, all, err := newSweepPage(ctx, reader, name)
	if err != nil {
		return nil, err
	}
	page.Static, page.Failures.Static = true, true
	document := &Document{Figures: map[string][]byte{}}
	for i, b := range all {
		section, err := newBoardSection(ctx, reader, page.SweepSummary, b, request{}, reportRows)
		if err != nil {
			return nil, err
		}
		if section.Example, err = section.example(ctx, reader, page.Definition.Metric.Loss); err != nil {
			return nil, err
		}
		page.Boards = append(page.Boards, section)
		figures := map[string]template.HTML{"curves": section.Curves, "parallel": section.Parallel}
		if section.Example != nil {
			figures["schedules"] = section.Example.Figure
		}
		for name, figure := range figures {
			if len(all) > 1 {
				name += fmt.Sprint("-", i+1)
			}
			if figure != "" {
				document.Figures[name+".svg"] = []byte(figure)
			}
		}
	}
	document.HTML, err = render("sweep", page)
	return document, err
}

// example compares schedules where the winner's best seed gains most, among regions that fit on a page.
func (s *boardSection) example(ctx context.Context, reader *store.Reader, loss func(float64) float64) (*comparison, error) {
	const mostCycles = 34
	seeds := slices.DeleteFunc(slices.Clone(s.leaders), func(run store.RunSummary) bool {
		return run.Trial != s.Trials[0].Trial || run.BestMetric == nil || !drawable(&run)
	})
	if len(seeds) == 0 {
		return nil, nil
	}
	best := slices.MinFunc(seeds, func(a, b store.RunSummary) int { return cmp.Compare(loss(*a.BestMetric), loss(*b.BestMetric)) })
	scored, err := reader.BestEvaluation(ctx, best.ID)
	if errors.Is(err, store.ErrNoResult) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	rows := regionRows(&best, scored)
	short := slices.IndexFunc(rows, func(row regionRow) bool { return row.Heuristic <= mostCycles })
	return compare(ctx, reader, &best, scored, rows[max(short, 0)].index)
}
