// Package report shows results to people: as tables in a terminal, as the dashboard, and as one HTML file.
//
// Pages are made on the server, and a page's address holds all of its state. The scripts in web/ only change the
// address, merge the server's answer into the page, and draw the curves. A report is made of the same parts.
//
// To add a page, write a pageFunc, a template in web/, and a route in Dashboard.Handler.
package report

import (
	"bytes"
	"encoding/json"
	"html/template"
	"strings"
	"sync"
)

var templateFunctions = template.FuncMap{
	"style":        func() template.CSS { return template.CSS(style) },
	"assets":       assetFolder,
	"modules":      scriptModules,
	"score":        score,
	"optional":     optional,
	"duration":     duration,
	"moment":       moment,
	"thousands":    thousands,
	"counted":      counted,
	"join":         strings.Join,
	"shellWord":    ShellWord,
	"meaning":      meaning,
	"sweepLink":    sweepLink,
	"trialLink":    trialLink,
	"runLink":      runLink,
	"failuresLink": failuresLink,
	"json": func(value any) (string, error) {
		text, err := json.Marshal(value)
		return string(text), err
	},
}

// templates are parsed on first use, or every command would pay for them.
var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(templateFunctions).ParseFS(templateFiles, "web/*.html"))
})

// page is a template and what it shows.
type page struct {
	template string
	subject  string // begins the names of its downloads
	Title    string
	Content  any

	Static bool // it is a file, so it has no links or script
	Host   Host
	Root   string // the way to the overview
	Query  string // of its address, less any token
}

func (p *page) render() ([]byte, error) {
	var text bytes.Buffer
	err := templates().ExecuteTemplate(&text, p.template+".html", p)
	return text.Bytes(), err
}
