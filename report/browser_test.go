package report

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"flag"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

var screenshots = flag.String("screenshots", "", "a folder to save a picture of each page in")

type browser struct {
	*results
	tab context.Context
}

func newBrowser(t *testing.T) *browser {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("this test needs chromium")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox,
		chromedp.WindowSize(1200, 800), chromedp.StartTimeout(2*time.Minute), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	return &browser{newResults(t), ctx}
}

func (b *browser) eval(expression string) string {
	b.Helper()
	value, err := chromedp.Run(b.tab, chromedp.Evaluate[string]("String("+expression+")"))
	b.must(err)
	return value
}

func (b *browser) expect(expression, want string) {
	b.Helper()
	if got := b.eval(expression); got != want {
		b.Errorf("at %s, %s is %q, want %q", b.eval("location"), expression, got, want)
	}
}

func (b *browser) count(selector string, want int) {
	b.Helper()
	b.expect(fmt.Sprintf("document.querySelectorAll(%q).length", selector), fmt.Sprint(want))
}

// visit opens a page that must show the given texts, and checks what holds for every page.
func (b *browser) visit(name, url string, texts ...string) {
	b.Helper()
	b.must(chromedp.Do(b.tab, chromedp.Navigate(url)))
	shown := b.eval("document.querySelector('main').textContent")
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			b.Errorf("%s lacks %q:\n%.1000s", name, text, shown)
		}
	}
	b.count("main :is(img, script, b)", 0)
	b.expect("window.injected", "undefined")
	b.expect("getComputedStyle(document.body).margin", "0px") // the content policy admits the style
	b.expect("document.documentElement.scrollWidth <= innerWidth", "true")
	b.expect("performance.getEntriesByType('resource').filter(entry => entry.initiatorType != 'fetch').length", "0")
	b.expect("/NaN|Inf|%!/.test([...document.querySelectorAll('svg')].map(svg => svg.innerHTML))", "false")
	if *screenshots != "" {
		picture, err := chromedp.Run(b.tab, chromedp.FullScreenshot(100))
		b.must(err)
		b.must(os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}

// link returns where the first link that a selector finds leads.
func (b *browser) link(selector string) string {
	b.Helper()
	return b.eval(fmt.Sprintf("document.querySelector(%q).href", selector))
}

func TestDashboardInChromium(t *testing.T) {
	const awkward = `../"it's" <b>a.b</b> & ?#% 調度 <img src=x onerror=injected=1>`
	const file = `<b>k "1".jsonl`
	quoted, _ := json.Marshal(awkward)
	b := newBrowser(t)
	home := listen(t, "", b.dashboard()).URL
	b.visit("empty", home, "No sweeps yet", "No worker is connected")

	var regions strings.Builder
	for i := range 3 {
		fmt.Fprintf(&regions, `{"name": %s, "ops": [{"class": "load", "def": [%s]}%s]}`+"\n", fmt.Sprintf(`%s%d"`, quoted[:len(quoted)-1], i), quoted,
			strings.Repeat(fmt.Sprintf(`, {"class": "mac", "use": [%s]}`, quoted), i+2))
	}
	b.write(file, regions.String())
	b.train(fmt.Sprintf("name: %s\ndescription: %[1]s\nseeds: [1, 2]\nparameters:\n  network: {values: [gcn, gat]}\n  eval: {values: [%q, builtin]}\n"+
		"  iterations: {value: 4}\n  eval_every: {value: 1}\n  held_out_regions: {value: 4}%s", quoted, file, tiny))
	for b.eval("document.querySelector('#sweeps a')?.textContent") != awkward { // with no reload
		time.Sleep(100 * time.Millisecond)
	}

	sweep := b.link("#sweeps a")
	b.visit("sweep", sweep, awkward, file, "95% interval")
	b.expect("document.title", awkward+" · slotwise")
	b.count(".leaderboard tbody tr", 2)
	b.count("#curves .series", 2)
	b.count("path.trial", 2)
	b.visit("entropy", b.link("#curves a[href*=entropy]"))
	b.count("#curves .band", 2)
	b.visit("trial", b.link(".leaderboard a"), awkward, "explained_variance")
	b.visit("run", b.link("#runs a"), awkward+"2", file, "gains first")
	b.visit("schedule", b.link("#regions td a"), awkward, "policy: ", "critical-path: ")
	b.visit("missing", home+"sweep?name=<b>nothing", `"<b>nothing"`)

	b.exec("UPDATE store.run SET error = $1 WHERE id IN (2, 5, 6)", "iteration 5: "+awkward)
	b.exec("UPDATE store.sweep SET tally = NULL")
	b.exec("INSERT INTO store.worker VALUES ('w', $1, 4, '{}', '{1,2}', now(), now() + '1 hour')", awkward)
	b.fill("thousand", 500, 2, 10)
	b.visit("overview", home, "Latest failures", "iteration 5: "+awkward, "2 of 4 slots busy", "1,000")
	b.expect("document.querySelector('#sweeps .error').innerText", "3")
	b.visit("failed-run", b.link("#failures a"), "failed", "iteration 5: "+awkward)
	b.visit("failed-sweep", sweep, "+ 1 failed", "+ 2 failed")
	b.visit("thousand", home+"sweep?name=thousand", "1 to 10 of 500", "1 to 25 of 1,000", "the best 200 of 500")
	b.visit("thousand-next", b.link("#ranks a[rel=next]"), "11 to 20 of 500")

	document, err := Write(t.Context(), b.reader, awkward)
	b.must(err)
	b.visit("report", "file://"+b.write("report.html", string(document.HTML)), awkward, file, "regions builtin", "critical-path: ")
	b.count("script, a[href]:not([href^='#'])", 0)
	if len(document.Figures) != 5 { // one board has a single scored trial, and so no parallel coordinates
		t.Errorf("%d figures", len(document.Figures))
	}
	for name, figure := range document.Figures {
		if err := xml.Unmarshal(figure, new(struct{})); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestOddRequests(t *testing.T) {
	r := newResults(t)
	r.submit("name: s\nparameters:\n  held_out_regions: {value: 2}" + tiny)
	pages := r.dashboard()
	for path, want := range map[string]int{
		"/sweep": 200, "/run?id=1": 200, "/trial?sweep=s": 200, "/?sweeps=99&workers=-1": 200,
		"/sweep?name=s&board=7&ranks=99999999999&runs=99999999999&metric=none": 200,
		"/sweep?name=%00": 404, "/sweep?name=%ff": 404, "/run?id=x": 404, "/trial?sweep=s&trial=99999999999": 404, "/schedule?run=1": 404, "/other": 404,
	} {
		if got := get(pages, path).Code; got != want {
			t.Errorf("%s: %d, want %d", path, got, want)
		}
	}
	response, err := http.Post(listen(t, "", pages).URL, "", nil)
	r.must(err)
	if response.Body.Close(); response.StatusCode != http.StatusMethodNotAllowed {
		t.Errorf("POST: %s", response.Status)
	}
}
