package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slotwise/store"
)

// Document is a sweep's report.
type Document struct {
	HTML    []byte            // needs no other file
	Figures map[string][]byte // its figures again, as SVG files by name; each name begins with the sweep's
}

// reportRows bounds each table in a report. SQL has the rest.
const reportRows = 200

type reportPage struct {
	sweepHead
	Boards     []reportBoard
	Failures   *tableView
	Parameters parameterList
	Provenance []store.Ingredient
}

type reportBoard struct {
	*boardSection
	Importance *importanceSection
	Example    *pictureSection // where the winner gains most
}

func staticRequest() *request {
	r := newRequest("")
	r.static = true
	return r
}

// Write makes the report of a sweep, or of the newest if the name is empty.
func Write(ctx context.Context, reader *store.Reader, name string) (*Document, error) {
	sweep, err := takeSnapshot(ctx, reader, name)
	if err != nil {
		return nil, err
	}
	content, err := newReportPage(ctx, sweep)
	if err != nil {
		return nil, err
	}
	all, err := sweep.boards(ctx)
	if err != nil {
		return nil, err
	}
	document := &Document{Figures: map[string][]byte{}}
	for i, b := range all {
		r := staticRequest()
		section, err := newReportBoard(ctx, r, sweep, b)
		if err != nil {
			return nil, err
		}
		content.Boards = append(content.Boards, section)
		for file, draw := range r.downloads {
			stem, isFigure := strings.CutSuffix(file, ".svg")
			if !isFigure {
				continue
			}
			if len(all) > 1 {
				file = fmt.Sprintf("%s-%d.svg", stem, i+1)
			}
			if document.Figures[fileName(sweep.Name, file)], err = draw(); err != nil {
				return nil, err
			}
		}
	}
	document.HTML, err = (&page{template: "report", Title: sweep.Name, Static: true, Content: content}).render()
	return document, err
}

// newReportPage reads all but the boards.
func newReportPage(ctx context.Context, sweep *snapshot) (*reportPage, error) {
	r := staticRequest()
	content := &reportPage{
		sweepHead:  sweepHead{SweepSummary: sweep.SweepSummary, Static: true},
		Parameters: sweepParameters(r, sweep),
	}
	if sweep.Failed > 0 {
		runs, err := sweep.runs(ctx)
		if err != nil {
			return nil, err
		}
		failed := slices.DeleteFunc(slices.Clone(runs), func(run store.RunRow) bool { return run.State != "failed" })
		content.Failures = runTable(r, sweep.SweepSummary, sweep.Definition.Varied()).of(r, failed)
	}
	var err error
	content.Provenance, err = sweep.provenance(ctx)
	return content, err
}

func newReportBoard(ctx context.Context, r *request, sweep *snapshot, b board) (section reportBoard, err error) {
	if section.boardSection, err = newBoardSection(ctx, r, sweep, b); err != nil {
		return section, err
	}
	if section.Importance, err = newImportanceSection(ctx, r, sweep, b); err != nil {
		return section, err
	}
	section.Example, err = section.example(ctx, r, sweep)
	return section, err
}

// example shows what the winner's best seed does where it gains most, among the regions that are short enough to read.
func (s *boardSection) example(ctx context.Context, r *request, sweep *snapshot) (*pictureSection, error) {
	const mostCycles = 42
	seeds := slices.DeleteFunc(slices.Clone(s.plottedRuns), func(run store.RunSummary) bool {
		return run.Trial != s.Trials[0].Trial || run.BestMetric == nil || !drawable(&run)
	})
	if len(seeds) == 0 {
		return nil, nil
	}
	loss := sweep.Definition.Metric.Loss
	best := slices.MinFunc(seeds, func(a, b store.RunSummary) int {
		return cmp.Compare(loss(*a.BestMetric), loss(*b.BestMetric))
	})
	scored, err := sweep.reader.BestEvaluation(ctx, best.ID)
	if errors.Is(err, store.ErrNoResult) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	rows := regionRows(scored)
	short := slices.IndexFunc(rows, func(row regionRow) bool { return row.baseline <= mostCycles && row.saved() > 0 })
	index := rows[max(short, 0)].index
	drawn, err := drawPicture(ctx, sweep.reader, &best, scored, index)
	if refusal, ok := errors.AsType[*problem](err); ok { // the rest of the report stands without it
		return &pictureSection{Region: scored.Regions[index], Caption: refusal.Message}, nil
	} else if err != nil {
		return nil, err
	}
	return newPictureSection(r, &best, scored, index, drawn), nil
}
