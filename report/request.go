package report

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// link is a way to another view.
type link struct {
	Text, URL string
	Current   bool
}

// problem is why an address shows nothing, and where to go instead.
type problem struct {
	status  int
	Message string
	Ways    []link
}

func (p *problem) Error() string { return p.Message }

func notFound(message string, ways ...link) *problem {
	return &problem{http.StatusNotFound, message, ways}
}

// request is a page's address. It holds the whole state of the view, so that every view can be linked to.
// A mistake in it is kept for the end, so that a page reads its arguments without a check after each.
type request struct {
	values url.Values
	static bool // the page is for a file, which has no links or controls
	// mayReuse says that the user has only rearranged the page, so the results that it last showed will do.
	mayReuse bool

	read      map[string]bool
	mistake   *problem
	downloads map[string]func() ([]byte, error) // by file name
}

const downloadKey = "download"

func newRequest(query string) *request {
	r := &request{read: map[string]bool{}, downloads: map[string]func() ([]byte, error){}}
	var err error
	if r.values, err = url.ParseQuery(query); err != nil {
		r.mistake = &problem{http.StatusBadRequest, fmt.Sprintf("The address cannot be read: %v.", err), nil}
	}
	for key, texts := range r.values {
		if text := strings.Join(texts, ""); !utf8.ValidString(text) || strings.ContainsRune(text, 0) {
			r.refuse(key, "it is not text") // nor could Postgres be asked for it
		}
	}
	return r
}

// refuse notes a mistake in an argument, and offers the page without it.
func (r *request) refuse(key, format string, args ...any) {
	if r.mistake != nil {
		return
	}
	message := fmt.Sprintf("The address has %s=%s, but %s.", key, r.values.Get(key), fmt.Sprintf(format, args...))
	r.mistake = &problem{http.StatusBadRequest, Printable(strings.ToValidUTF8(message, "?")), nil}
	r.mistake.Ways = []link{{Text: "The page without it", URL: r.with(key)}}
}

// check returns the first mistake, which may be an argument that the page has not read.
func (r *request) check() *problem {
	for _, key := range slices.Sorted(maps.Keys(r.values)) {
		if !r.read[key] {
			r.refuse(key, "this page takes only %s", strings.Join(slices.Sorted(maps.Keys(r.read)), ", "))
		}
	}
	return r.mistake
}

// texts returns an argument that may be repeated.
func (r *request) texts(key string) []string {
	r.read[key] = true
	return r.values[key]
}

func (r *request) text(key string) string {
	if len(r.texts(key)) > 1 {
		r.refuse(key, "it has %s more than once", key)
	}
	return r.values.Get(key)
}

func (r *request) parseCount(key, text string) int {
	number, err := strconv.ParseUint(text, 10, 53)
	if err != nil {
		r.refuse(key, "%s must be a whole number, from 0 up", key)
		return 0
	}
	return int(number)
}

// count returns a whole number, or 0 if there is none.
func (r *request) count(key string) int {
	if text := r.text(key); text != "" {
		return r.parseCount(key, text)
	}
	return 0
}

func (r *request) counts(key string) []int {
	var numbers []int
	for _, text := range r.texts(key) {
		numbers = append(numbers, r.parseCount(key, text))
	}
	return numbers
}

// with returns a link to this page with other values for one argument. With none, the argument is left out.
func (r *request) with(key string, values ...string) string {
	return r.changed(url.Values{key: values})
}

func (r *request) changed(changes url.Values) string {
	values := url.Values{}
	maps.Copy(values, r.values)
	delete(values, downloadKey)
	maps.Copy(values, changes)
	return "?" + values.Encode()
}

// offer lets a file be downloaded from this view, and returns the link to it.
func (r *request) offer(name string, content func() ([]byte, error)) string {
	r.downloads[name] = content
	return r.with(downloadKey, name)
}

func sweepLink(name string) string { return "sweep?name=" + url.QueryEscape(name) }

func runLink(id int64) string { return fmt.Sprint("run?id=", id) }

func trialLink(sweep string, trial int) string {
	return fmt.Sprintf("trial?sweep=%s&trial=%d", url.QueryEscape(sweep), trial)
}

func runsLink(sweep string) string { return "runs?sweep=" + url.QueryEscape(sweep) }

func failuresLink(sweep string) string { return runsLink(sweep) + "&runs.filter=state%3Dfailed" }
