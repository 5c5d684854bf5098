package report

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"mime"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"slotwise/store"
	"slotwise/task"
)

const (
	pageTimeout = 30 * time.Second
	// pagesAtOnce leaves connections for a coordinator that shares the pool.
	pagesAtOnce = 2
)

// Host is the kind of process that serves a dashboard. It tells a page what that process's silence means.
type Host string

// The hosts.
const (
	Viewer      Host = "viewer"  // it trains nothing
	Trainer     Host = "trainer" // it does all of a sweep's work
	Coordinator Host = "coordinator"
)

// Dashboard makes the pages. They only read, and check nobody's right to: see Listen.
type Dashboard struct {
	Reader     *store.Reader
	Log        *slog.Logger
	Forecaster *Forecaster // optional
	Host       Host

	turns     chan struct{}
	snapshots recent[string, atomic.Pointer[snapshot]] // by the sweep's name
	pictures  recent[pictureKey, memo[task.Picture]]
	leaders   leaderCache
}

// A pageFunc reads what a page shows.
type pageFunc func(context.Context, *request) (*page, error)

// Handler returns the pages and their scripts. Call it once.
func (d *Dashboard) Handler() http.Handler {
	d.turns = make(chan struct{}, pagesAtOnce)
	d.Forecaster = cmp.Or(d.Forecaster, &Forecaster{})
	mux := http.NewServeMux()
	for pattern, read := range map[string]pageFunc{
		"/{$}":        d.overview,
		"/sweep":      d.sweep,
		"/runs":       d.runs,
		"/parameters": d.parameters,
		"/compare":    d.compare,
		"/trial":      d.trial,
		"/run":        d.run,
		"/schedule":   d.schedule,
	} {
		mux.Handle("GET "+pattern, d.serve(read))
	}
	mux.HandleFunc("GET /assets/{version}/{file...}", serveAsset)
	mux.HandleFunc("GET /", func(w http.ResponseWriter, r *http.Request) { d.refuse(w, r, noSuchPage(r.URL.Path)) })
	return mux
}

// ReadAhead reads what the overview and the newest sweep's pages need, so that a first visit to a large one is quick.
// Call it after Handler. Any failure is left for that visit to report.
func (d *Dashboard) ReadAhead(ctx context.Context) {
	newest, err := d.Reader.Sweep(ctx, "")
	if err != nil {
		return
	}
	query := "sweep=" + url.QueryEscape(newest.Name)
	_, _ = d.read(ctx, d.overview, newRequest(""))
	_, _ = d.read(ctx, d.parameters, newRequest(query)) // which needs the ranking too
	_, _ = d.read(ctx, d.runs, newRequest(query))
}

func (d *Dashboard) serve(read pageFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, incoming *http.Request) {
		ctx, cancel := context.WithTimeout(incoming.Context(), pageTimeout)
		defer cancel()
		r := newRequest(incoming.URL.RawQuery)
		r.mayReuse = incoming.Header.Get("Slotwise-Reuse") != ""
		download := r.text(downloadKey)
		page, err := d.read(ctx, read, r)
		switch {
		case err != nil:
		case download != "":
			err = sendFile(w, r, page.subject, download)
		default:
			err = d.send(w, incoming, http.StatusOK, page)
		}
		if err != nil {
			d.refuse(w, incoming, err)
		}
	}
}

func (d *Dashboard) read(ctx context.Context, read pageFunc, r *request) (*page, error) {
	if r.mistake != nil {
		return nil, r.mistake
	}
	select {
	case d.turns <- struct{}{}:
		defer func() { <-d.turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	page, err := read(ctx, r)
	if r.mistake != nil || err == nil && r.check() != nil {
		return nil, r.mistake
	}
	return page, err
}

// refuse shows why there is no page.
func (d *Dashboard) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refusal, known := errors.AsType[*problem](err)
	switch {
	case known:
	case errors.Is(err, store.ErrNoResult), errors.Is(err, store.ErrNoSweep):
		refusal = notFound(err.Error())
	case r.Context().Err() != nil:
		return
	default:
		d.Log.Warn("a page of the dashboard failed", "page", r.URL.Path, "error", err)
		refusal = &problem{http.StatusServiceUnavailable, "The log of the process that serves this page says why.", nil}
	}
	title := map[int]string{
		http.StatusNotFound:           "Not found",
		http.StatusBadRequest:         "The address has a mistake",
		http.StatusServiceUnavailable: "The results cannot be read",
	}[refusal.status]
	if err := d.send(w, r, refusal.status, &page{template: "error", Title: title, Content: refusal}); err != nil {
		http.Error(w, refusal.Message, refusal.status)
	}
}

// guessedPath matches addresses that other dashboards have taught people to type.
var guessedPath = regexp.MustCompile(`^/(?:(?:runs?/(\d+))|sweeps?/([^/]+))/?$`)

func noSuchPage(path string) *problem {
	refusal := notFound(fmt.Sprintf("There is no page at %s.", Printable(strings.ToValidUTF8(path, "?"))))
	switch match := guessedPath.FindStringSubmatch(path); {
	case match == nil:
	case match[1] != "":
		refusal.Ways = []link{{Text: "Run " + match[1], URL: rootOf(path) + "run?id=" + match[1]}}
	default:
		refusal.Ways = []link{{Text: "The sweep " + match[2], URL: rootOf(path) + sweepLink(match[2])}}
	}
	return refusal
}

// rootOf returns the way from a page to the overview. Links are relative, so a proxy may serve them under any path.
func rootOf(path string) string {
	return "./" + strings.Repeat("../", max(strings.Count(path, "/")-1, 0))
}

func (d *Dashboard) send(w http.ResponseWriter, r *http.Request, status int, page *page) error {
	page.Host, page.Root, page.Query = d.Host, rootOf(r.URL.EscapedPath()), r.URL.RawQuery
	body, err := page.render()
	if err != nil {
		return err
	}
	setHeaders(w, "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = w.Write(body) // the browser has gone
	return nil
}

var fileTypes = map[string]string{".csv": "text/csv", ".svg": "image/svg+xml", ".tex": "application/x-tex"}

func sendFile(w http.ResponseWriter, r *request, subject, name string) error {
	content := r.downloads[name]
	if content == nil {
		r.refuse(downloadKey, "this page has no such file")
		return r.mistake
	}
	body, err := content()
	if err != nil {
		return err
	}
	setHeaders(w, fileTypes[path.Ext(name)]+"; charset=utf-8")
	disposition := mime.FormatMediaType("attachment", map[string]string{"filename": fileName(subject, name)})
	w.Header().Set("Content-Disposition", disposition)
	_, _ = w.Write(body) // the browser has gone
	return nil
}

func setHeaders(w http.ResponseWriter, contentType string) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Content-Security-Policy", contentPolicy())
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-store")
}
