// Package report shows results to people: as tables in a terminal, as the dashboard, and as one HTML file.
//
// Pages are made on the server, with figures as inline SVG. To add a page, write a function that
// returns its data, a template of the same name in web/, and a route in NewDashboard.
package report

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"sync"

	"slotwise/schema"
	"slotwise/store"
)

var (
	//go:embed web/*.html
	templateFiles embed.FS
	//go:embed web/style.css
	style string
	//go:embed web/live.js
	script string
)

const (
	figureWidth = 1080.0
	plotted     = 6 // the leaders that get a colour and a curve
	pageRows    = 25
	boardRows   = 10 // few enough that the curves show beneath them
)

func colourOf(place int) string {
	if place < plotted {
		return palette[place]
	}
	return palette[len(palette)-1]
}

var templateFunctions = template.FuncMap{
	"style":     func() template.CSS { return template.CSS(style) },
	"script":    func() template.JS { return template.JS(script) },
	"score":     score,
	"interval":  interval,
	"optional":  optional,
	"duration":  duration,
	"thousands": thousands,
	"counted":   counted,
	"settings":  settings,
	"value":     schema.FormatValue,
	"digits":    func(number float64) string { return digits(number, 6) },
	"join":      strings.Join,
	"meaning":   func(metric string) string { return schema.MetricNamed(metric).Doc },
	"sweepLink": sweepLink,
}

// templates are parsed on first use, or every command would pay for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(templateFunctions).ParseFS(templateFiles, "web/*.html"))
})

// frame is what every page has.
type frame struct {
	Title  string
	Live   bool // it may change, so the browser fetches it again
	Static bool // it is a file, so it has no links or script
}

func render(name string, data any) ([]byte, error) {
	var page bytes.Buffer
	err := templates().ExecuteTemplate(&page, name+".html", data)
	return page.Bytes(), err
}

func sweepLink(name string) string { return "sweep?name=" + url.QueryEscape(name) }

// request is a page's address, from which its links to itself are made.
type request struct{ url.Values }

// with returns a link to this page with one argument changed.
func (r request) with(key string, value any) string {
	changed := url.Values{}
	for name := range r.Values {
		changed.Set(name, r.Get(name))
	}
	changed.Del(tokenKey)
	changed.Set(key, fmt.Sprint(value))
	return "?" + changed.Encode()
}

// number returns an argument, or 0 if it is no count.
func (r request) number(key string) int {
	number, _ := strconv.ParseUint(r.Get(key), 10, 48)
	return int(number)
}

// pager leads through a table that is too long for one page.
type pager struct {
	First, Last, Total int // Total is 0 if it is unknown
	Previous, Next     string
}

// page returns the pager of a table with so many rows a page, whose first is the argument key.
// more says whether any row follows those shown.
func (r request) page(key string, rows, shown, total int, more bool) pager {
	offset := r.number(key)
	p := pager{First: offset + 1, Last: offset + shown, Total: total}
	if offset > 0 {
		p.Previous = r.with(key, max(offset-rows, 0)) + "#" + key
	}
	if more {
		p.Next = r.with(key, offset+shown) + "#" + key
	}
	return p
}

// pageOf returns the rows that the request asks for, out of all.
func pageOf[T any](r request, key string, all []T, rows int) ([]T, pager) {
	rest := all[min(r.number(key), len(all)):]
	shown := rest[:min(rows, len(rest))]
	return shown, r.page(key, rows, len(shown), len(all), len(rest) > rows)
}

// failures is a table of failed runs.
type failures struct {
	Runs   []store.RunSummary
	Static bool
}

const failuresShown = 10
