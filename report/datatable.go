package report

import (
	"bytes"
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"slotwise/internal/files"
	"slotwise/store"
)

const pageRows = 25

// dataTable describes a page's table, which sorts, filters, pages and downloads as CSV.
// For the id "runs", the address holds its first row in runs, and the rest in runs.sort and runs.filter.
type dataTable[T any] struct {
	id      string
	noun    string // for one row
	rows    int    // on a page; pageRows if 0
	columns []column[T]
	key     func(T) string // tells rows apart, so that a page keeps focus and selection as they move
	faint   func(T) bool   // optional
}

type column[T any] struct {
	key     string // in addresses and in CSV
	title   string // empty for a column that only CSV has
	hint    string
	numeric bool
	value   func(T) value // nil for a column that only the page has
	show    func(T) cell  // nil to show the value as it is
}

// cell is what a table shows of a value.
type cell struct {
	Text, Link, Class string
	Note, NoteClass   string // follows the text, in another colour
	State             string
	Figure            template.HTML
	Check             *checkbox
}

// checkbox adds a value to an argument of the address, or takes it away.
type checkbox struct {
	Key, Value, Label string
	Checked           bool
}

func textColumn[T any](key, title string, of func(T) string) column[T] {
	return column[T]{key: key, title: title, value: func(row T) value { return text(of(row)) }}
}

func numberColumn[T any, N int | int64 | float64](key, title string, of func(T) N) column[T] {
	return column[T]{key: key, title: title, numeric: true, value: func(row T) value { return number(of(row)) }}
}

func scoreColumn[T any](key, title string, of func(T) *float64) column[T] {
	return column[T]{
		key: key, title: title, numeric: true,
		value: func(row T) value { return optionalNumber(of(row)) },
		show:  func(row T) cell { return cell{Text: score(of(row))} },
	}
}

func stateColumn[T any](of func(T) string) column[T] {
	return textColumn("state", "State", of).shownAs(func(row T) cell { return cell{State: of(row)} })
}

func computeColumn[T any](seconds func(T) float64) column[T] {
	return numberColumn("seconds", "Compute", seconds).shownAs(func(row T) cell {
		return cell{Text: duration(seconds(row))}
	})
}

func (c column[T]) shownAs(show func(T) cell) column[T] {
	c.show = show
	return c
}

func (c column[T]) linkedTo(address func(T) string) column[T] {
	return c.shownAs(func(row T) cell { return cell{Text: c.value(row).String(), Link: address(row)} })
}

// wide makes a column take the spare width, and wrap.
func (c column[T]) wide() column[T] {
	return c.shownAs(func(row T) cell {
		shown := c.cell(row)
		shown.Class += " wide"
		return shown
	})
}

func (c column[T]) cell(row T) cell {
	if c.show != nil {
		return c.show(row)
	}
	return cell{Text: c.value(row).String()}
}

// selection is the rows that an address asks for.
type selection[T any] struct {
	total    int
	terms    []term
	refusal  error // of the filter
	matching []T   // in the order given
	sorted   []T
	offset   int
	shown    []T
}

func (t *dataTable[T]) pageRows(r *request) int {
	if r.static {
		return reportRows
	}
	return cmp.Or(t.rows, pageRows)
}

// find returns the column with that key, or else with that title.
func (t *dataTable[T]) find(name string) (column[T], error) {
	var keys []string
	var titled column[T]
	for _, c := range t.columns {
		switch {
		case c.value == nil:
			continue
		case c.key == name:
			return c, nil
		case strings.EqualFold(c.title, name):
			titled = c
		}
		keys = append(keys, c.key)
	}
	if titled.value == nil {
		return titled, fmt.Errorf("there is no column %q%s", name, files.Suggest(name, keys))
	}
	return titled, nil
}

func (t *dataTable[T]) choose(r *request, all []T) selection[T] {
	s := selection[T]{total: len(all), offset: r.count(t.id)}
	if s.terms, s.refusal = parseFilter(r.text(t.id + ".filter")); s.refusal == nil {
		s.matching, s.refusal = t.filter(all, s.terms)
	}
	s.sorted = t.sort(r, s.matching)
	s.shown = s.sorted[min(s.offset, len(s.sorted)):]
	s.shown = s.shown[:min(t.pageRows(r), len(s.shown))]
	return s
}

func (t *dataTable[T]) filter(all []T, terms []term) ([]T, error) {
	if len(terms) == 0 {
		return all, nil
	}
	rows := slices.Clone(all)
	for i, term := range terms {
		columns := slices.DeleteFunc(slices.Clone(t.columns), func(c column[T]) bool {
			return c.value == nil || c.numeric && len(term.numbers) == 0
		})
		if term.column != "" {
			c, err := t.find(term.column)
			if err != nil {
				return nil, err
			}
			columns, terms[i].column = []column[T]{c}, c.key
		}
		rows = slices.DeleteFunc(rows, func(row T) bool {
			return !slices.ContainsFunc(columns, func(c column[T]) bool { return term.admits(c.value(row)) })
		})
	}
	return rows, nil
}

// sort orders rows by the column that the address names, falling if "-" comes first. Empty cells go last.
func (t *dataTable[T]) sort(r *request, rows []T) []T {
	name, falling := strings.CutPrefix(r.text(t.id+".sort"), "-")
	if name == "" {
		return rows
	}
	c, err := t.find(name)
	if err != nil {
		r.refuse(t.id+".sort", "%s", strings.TrimSuffix(err.Error(), "?"))
		return rows
	}
	values, order := make([]value, len(rows)), make([]int, len(rows))
	for i, row := range rows {
		values[i], order[i] = c.value(row), i
	}
	slices.SortFunc(order, func(i, j int) int {
		switch a, b := values[i], values[j]; {
		case a.missing() && !b.missing():
			return 1
		case b.missing() && !a.missing():
			return -1
		case falling:
			return cmp.Or(b.compare(a), i-j)
		default:
			return cmp.Or(a.compare(b), i-j)
		}
	})
	sorted := make([]T, len(rows))
	for place, i := range order {
		sorted[place] = rows[i]
	}
	return sorted
}

// tableView is what the template "table" draws.
type tableView struct {
	ID, Noun       string
	Static         bool
	Filter         string
	Heads          []tableHead
	Rows           []tableRow
	Summary        string
	Empty          link // why there are no rows, and the way to some
	Previous, Next string
	Downloads      []link
}

type tableHead struct {
	Title, Hint, Link string
	Numeric           bool
	Order             string // as aria-sort has it
}

type tableRow struct {
	ID    string
	Faint bool
	Cells []cell
}

// of returns the view of the rows that the address asks for.
func (t *dataTable[T]) of(r *request, all []T) *tableView { return t.view(r, t.choose(r, all)) }

func (t *dataTable[T]) view(r *request, s selection[T]) *tableView {
	v := &tableView{ID: t.id, Noun: t.noun, Static: r.static, Filter: r.text(t.id + ".filter")}
	columns := slices.DeleteFunc(slices.Clone(t.columns), func(c column[T]) bool { return c.title == "" })
	for _, c := range columns {
		v.Heads = append(v.Heads, t.head(r, c))
	}
	for _, row := range s.shown {
		shown := tableRow{ID: t.id + "-" + url.QueryEscape(t.key(row)), Faint: t.faint != nil && t.faint(row)}
		for _, c := range columns {
			cell := c.cell(row)
			if c.numeric {
				cell.Class += " n"
			}
			if r.static {
				cell.Link = ""
			}
			shown.Cells = append(shown.Cells, cell)
		}
		v.Rows = append(v.Rows, shown)
	}
	t.describe(r, s, v)
	csv := r.offer(t.id+".csv", func() ([]byte, error) { return t.csv(s.sorted) })
	v.Downloads = []link{{Text: "CSV", URL: csv}}
	return v
}

func (t *dataTable[T]) head(r *request, c column[T]) tableHead {
	head := tableHead{Title: c.title, Hint: c.hint, Numeric: c.numeric}
	if c.value == nil || r.static {
		return head
	}
	next := []string{c.key}
	switch r.text(t.id + ".sort") {
	case c.key:
		head.Order, next = "ascending", []string{"-" + c.key}
	case "-" + c.key:
		head.Order, next = "descending", nil
	}
	head.Link = r.changed(url.Values{t.id + ".sort": next, t.id: nil})
	return head
}

// describe says which rows are shown, or why none is, and leads to the others.
func (t *dataTable[T]) describe(r *request, s selection[T], v *tableView) {
	end := s.offset + len(s.shown)
	v.Summary = counted(s.total, t.noun)
	if len(s.terms) > 0 {
		v.Summary = fmt.Sprintf("%s that match, among %s", thousands(len(s.sorted)), v.Summary)
	}
	if len(s.shown) > 0 && len(s.shown) < len(s.sorted) {
		v.Summary = fmt.Sprintf("%s to %s of %s", thousands(s.offset+1), thousands(end), v.Summary)
	}
	unfiltered := r.changed(url.Values{t.id + ".filter": nil, t.id: nil})
	switch {
	case s.refusal != nil:
		v.Empty = link{Text: strings.TrimSuffix("The filter is refused: "+s.refusal.Error()+".", "?."), URL: unfiltered}
	case s.total == 0 && s.offset == 0:
		v.Empty.Text = fmt.Sprintf("There are no %ss.", t.noun)
	case len(s.sorted) == 0 && len(s.terms) > 0:
		v.Empty = link{Text: fmt.Sprintf("No %s matches the filter.", t.noun), URL: unfiltered}
	case len(s.shown) == 0:
		message := fmt.Sprintf("The address skips %s, and the table has %s.",
			counted(s.offset, "row"), thousands(len(s.sorted)))
		v.Empty = link{Text: message, URL: r.with(t.id)}
	}
	if s.offset > 0 && len(s.shown) > 0 {
		v.Previous = r.with(t.id, strconv.Itoa(max(s.offset-t.pageRows(r), 0)))
	}
	if end < len(s.sorted) {
		v.Next = r.with(t.id, strconv.Itoa(end))
	}
}

// csv writes rows with every digit of their numbers.
func (t *dataTable[T]) csv(rows []T) ([]byte, error) {
	columns := slices.DeleteFunc(slices.Clone(t.columns), func(c column[T]) bool { return c.value == nil })
	heads := make([]store.Column, len(columns))
	for i, c := range columns {
		heads[i].Name = c.key
		if c.numeric {
			heads[i].Type = store.NumberCell
		}
	}
	var file bytes.Buffer
	out := NewCSV(&file)
	_ = out.Head(heads) // Flush reports any error
	cells := make([][]byte, len(columns))
	for _, row := range rows {
		for i, c := range columns {
			cells[i] = []byte(c.value(row).String())
		}
		_ = out.Row(cells)
	}
	err := out.Flush()
	return file.Bytes(), err
}
