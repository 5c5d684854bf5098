package report

import (
	"context"
	"net/url"

	"slotwise/schema"
	"slotwise/store"
)

type parametersPage struct {
	sweepHead
	Boards     []link
	Importance *importanceSection
	Parameters parameterList
	Provenance []store.Ingredient
}

func (d *Dashboard) parameters(ctx context.Context, r *request) (*page, error) {
	sweep, err := d.snapshot(ctx, r, r.text("sweep"))
	if err != nil {
		return nil, err
	}
	content := parametersPage{sweepHead: d.sweepHead(sweep, "Parameters"), Parameters: sweepParameters(r, sweep)}
	if content.Provenance, err = sweep.provenance(ctx); err != nil {
		return nil, err
	}
	var b *board
	if b, content.Boards, err = chooseBoard(ctx, r, sweep, "parameters?sweep="+url.QueryEscape(sweep.Name)); b != nil {
		content.Importance, err = newImportanceSection(ctx, r, sweep, *b)
	}
	return &page{
		template: "parameters",
		subject:  sweep.Name,
		Title:    "Parameters of " + sweep.Name,
		Content:  content,
	}, err
}

type importanceSection struct {
	Heading, Note string
	Figure        *figure
	CSV           string
}

func newImportanceSection(ctx context.Context, r *request, sweep *snapshot, b board) (*importanceSection, error) {
	found, err := sweep.importancesOf(ctx, b)
	if err != nil {
		return nil, err
	}
	table := dataTable[importanceRow]{columns: []column[importanceRow]{
		textColumn("parameter", "", func(row importanceRow) string { return row.Parameter }),
		numberColumn("importance", "", func(row importanceRow) float64 { return row.Importance }),
		numberColumn("ci_low", "", func(row importanceRow) float64 { return row.Low }),
		numberColumn("ci_high", "", func(row importanceRow) float64 { return row.High }),
	}}
	return &importanceSection{
		Heading: b.Heading(),
		Note:    found.Note,
		Figure:  newFigure(r, "importance", b.caption(sweep.Name, "parameter importance"), found.drawing(b.Metric)),
		CSV:     r.offer("importance.csv", func() ([]byte, error) { return table.csv(found.Rows) }),
	}, nil
}

// parameterList is every parameter: those that the sweep file gives, and the rest.
type parameterList struct {
	Given, Defaults []parameterRow
	Static          bool
}

type parameterRow struct{ Name, Value, Doc string }

// listParameters leaves out the defaults that none of the tasks has.
func listParameters(r *request, sweep *schema.Sweep, tasks []string, value func(name string) string) parameterList {
	list := parameterList{Static: r.static}
	listed := map[string]bool{}
	for _, parameter := range sweep.Parameters {
		listed[parameter.Name] = true
		list.Given = append(list.Given, parameterRow{parameter.Name, value(parameter.Name), parameter.Info().Doc})
	}
	for _, task := range tasks {
		for _, info := range schema.TaskNamed(task).Parameters() {
			if !listed[info.Name] {
				listed[info.Name] = true
				list.Defaults = append(list.Defaults, parameterRow{info.Name, value(info.Name), info.Doc})
			}
		}
	}
	return list
}

func sweepParameters(r *request, sweep *snapshot) parameterList {
	return listParameters(r, &sweep.Definition, sweep.Definition.Tasks(), func(name string) string {
		described := sweep.Definition.Parameter(name).String()
		if extended := sweep.Definition.Extended; name == "iterations" && extended > 0 {
			described += ", extended to " + thousands(extended)
		}
		return described
	})
}

func (s *snapshot) provenance(ctx context.Context) ([]store.Ingredient, error) {
	return s.ingredients.get(func() ([]store.Ingredient, error) { return s.reader.Provenance(ctx, s.ID) })
}
