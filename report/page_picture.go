package report

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"slotwise/store"
)

// picture is what a policy did with one region. SVG is empty if that is too large to draw.
type picture struct{ Caption, SVG string }

type pictureKey struct {
	evaluation int64
	region     int
}

// pictureSection shows a picture.
type pictureSection struct {
	Region, Caption string
	Key             string // changes when the picture does
	Figure          *figure
}

func newPictureSection(r *request, run *store.RunSummary, scored *store.ScoredRegions, index int, p *picture) *pictureSection {
	section := &pictureSection{Region: scored.Regions[index], Key: fmt.Sprint(scored.Evaluation, "-", index)}
	section.Caption = fmt.Sprintf("On machine %s, by run %d's model of iteration %d. %s",
		scored.Machine, run.ID, scored.Iteration, p.Caption)
	above := caption{run.Sweep + ": " + section.Region, section.Caption}
	section.Figure = newFigure(r, "schedules", above, []byte(p.SVG))
	return section
}

type picturePage struct {
	*pictureSection
	Run            *store.RunSummary
	Magnification  int
	Previous, Next string // by the order of the run's table
}

const mostMagnification = 256

func (d *Dashboard) schedule(ctx context.Context, r *request) (*page, error) {
	run, err := d.findRun(ctx, r, "run")
	if err != nil {
		return nil, err
	}
	content := picturePage{Run: run, Magnification: max(r.count("magnify"), 1)}
	if content.Magnification > mostMagnification {
		r.refuse("magnify", "the most is %d", mostMagnification)
	}
	index := r.count("region")
	back := link{Text: fmt.Sprint("Run ", run.ID), URL: runLink(run.ID)}
	scored, err := d.Reader.BestEvaluation(ctx, run.ID)
	switch {
	case errors.Is(err, store.ErrNoResult):
		return nil, notFound(fmt.Sprintf("Run %d has not been evaluated yet.", run.ID), back)
	case err != nil:
		return nil, err
	case !drawable(run):
		return nil, notFound(fmt.Sprintf("The task %s draws no pictures.", run.Params["task"]), back)
	case index >= len(scored.Regions):
		return nil, notFound(fmt.Sprintf("There is no region %d: the run has %d, numbered from 0.", index, len(scored.Regions)), back)
	}
	drawn, err := d.pictures.at(pictureKey{scored.Evaluation, index}).get(func() (*picture, error) {
		return drawPicture(ctx, d.Reader, run, scored, index)
	})
	if err != nil {
		return nil, err
	}
	content.pictureSection = newPictureSection(r, run, scored, index, drawn)
	rows := regionRows(scored)
	for i := 1; i < len(rows); i++ {
		if rows[i].index == index {
			content.Previous = r.with("region", strconv.Itoa(rows[i-1].index))
		} else if rows[i-1].index == index {
			content.Next = r.with("region", strconv.Itoa(rows[i].index))
		}
	}
	subject := fmt.Sprintf("%s-run-%d-region-%d", run.Sweep, run.ID, index)
	return &page{template: "schedule", subject: subject, Title: content.Region, Content: content}, nil
}
