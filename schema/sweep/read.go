// Package sweep reads sweep files, whose keys are those of Weights & Biases sweeps.
package sweep

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"slotwise/internal/files"
	"slotwise/schema"
)

const (
	maxSweepBytes    = 1 << 20
	maxNameLength    = 200
	defaultLookahead = 4
	defaultRunCap    = 20   // of a search that would otherwise never end
	targetRunCap     = 1000 // the same, where a target may end it
	leastEta         = 1.1
)

// sweepKeys are the top-level keys that count, and ignoredKeys the rest of Weights & Biases'.
var (
	sweepKeys = []string{
		"name", "description", "method", "metric", "seeds", "parameters",
		"run_cap", "early_terminate", "lookahead", "search_seed",
	}
	ignoredKeys = []string{
		"program", "command", "project", "entity", "controller", "job", "image_uri",
		"docker_image_uri", "apiVersion", "kind",
	}
)

// reader fills in a sweep from its file.
type reader struct{ *schema.Sweep }

// Read reads and checks a sweep file. The files that it names are checked when a configuration is frozen.
func Read(path string) (*schema.Sweep, error) {
	text, err := files.ReadText(path, maxSweepBytes)
	if err != nil {
		return nil, err
	}
	return Parse(path, text)
}

// Parse checks the text of a sweep file. It opens no file: path is for messages and the default name.
func Parse(path string, text []byte) (*schema.Sweep, error) {
	root, err := files.ParseYAML(path, text)
	if err != nil {
		return nil, err
	}
	s := reader{&schema.Sweep{
		Path: path, Method: schema.Grid, Defaults: schema.DefaultParams(), Lines: map[string]int{},
	}}
	for _, entry := range root.Entries() {
		if key := entry.Key.Text(); schema.Param(key) != nil {
			entry.Key.Failf(`%q is a parameter; indent it under "parameters"`, key)
		}
	}
	keys := root.Fields(slices.Concat(sweepKeys, ignoredKeys)...)
	for _, key := range sweepKeys {
		if keys[key].Present() {
			s.Lines[key] = keys[key].Line()
		}
	}
	s.ignore(keys, ignoredKeys...)
	s.readName(keys["name"])
	if keys["description"].Present() {
		s.Description = readText(keys["description"])
	}
	if keys["method"].Present() {
		s.Method = readWord(keys["method"], "method", schema.Grid, schema.Random, schema.Bayes)
	}
	s.readMetric(keys["metric"])
	s.readSeeds(keys["seeds"])
	s.Lookahead = keys["lookahead"].IntOr(defaultLookahead, 1, schema.MaxTrials)
	s.SearchSeed = keys["search_seed"].IntOr(0, 0, schema.MaxWhole)
	s.readParameters(keys["parameters"], "")
	if root.Err() == nil { // these build on what is above
		s.readTaskDefaults()
		s.noticeIdleParameters()
		s.noticeOtherMachines()
		s.checkMetricIsLogged(keys["metric"])
		s.readRunCap(keys["run_cap"], keys["parameters"])
		s.readEarlyTerminate(keys["early_terminate"])
	}
	if err := root.Err(); err != nil {
		return nil, err
	}
	return s.Sweep, nil
}

func (s reader) notice(at files.YAML, format string, args ...any) {
	s.Notices = append(s.Notices, files.Errorf(s.Path, at.Line(), format, args...).Error())
}

func (s reader) ignore(fields map[string]files.YAML, keys ...string) {
	for _, key := range keys {
		if fields[key].Present() {
			s.notice(fields[key], "%q means nothing to slotwise, and is ignored", key)
		}
	}
}

func needMapping(y files.YAML, example string) {
	if !y.IsMapping() {
		y.Failf("this must be a mapping of keys to values, such as %q", example)
	}
}

func readWord(y files.YAML, noun string, known ...string) string {
	return known[max(0, y.OneOf(noun, known))]
}

// readText refuses what Postgres cannot store.
func readText(y files.YAML) string {
	text := y.Text()
	if strings.ContainsRune(text, 0) {
		y.Failf("%q holds a NUL character", text)
	}
	return text
}

func (s reader) readName(y files.YAML) {
	s.Name = strings.TrimSuffix(filepath.Base(s.Path), filepath.Ext(s.Path))
	if y.Present() {
		s.Name = y.Text()
	}
	s.Name = strings.TrimSpace(s.Name)
	if s.Name == "" || utf8.RuneCountInString(s.Name) > maxNameLength || !utf8.ValidString(s.Name) ||
		strings.ContainsFunc(s.Name, unicode.IsControl) {
		y.Failf(`"name" must be one line of 1 to %d characters, with no control character`, maxNameLength)
	}
}

func (s reader) readMetric(y files.YAML) {
	s.Metric = schema.Objective{Name: "speedup", Goal: "maximize"}
	if !y.Present() {
		return
	}
	needMapping(y, "metric: {name: speedup, goal: maximize}")
	fields := y.Fields("name", "goal", "target", "impute", "impute_while_running")
	s.ignore(fields, "impute", "impute_while_running")
	s.Metric.Name = readWord(fields["name"], "metric", schema.MetricNames()...)
	switch {
	case fields["goal"].Present():
		s.Metric.Goal = readWord(fields["goal"], "goal", "maximize", "minimize")
	case schema.MetricNamed(s.Metric.Name).Higher:
		y.Failf(`"goal" is missing, and its default, minimize, would look for the worst %s; add "goal: maximize"`,
			s.Metric.Name)
	default:
		s.Metric.Goal = "minimize"
	}
	if fields["target"].Present() {
		s.Metric.Target = new(fields["target"].Float())
	}
}

func (s reader) readSeeds(y files.YAML) {
	if !y.Present() {
		s.Seeds = []int64{1}
		return
	}
	items := y.Items()
	if !y.IsList() || len(items) == 0 || len(items) > schema.MaxSeeds {
		// A bare 3 could be three seeds or the seed 3.
		y.Failf(`"seeds" must be a list of 1 to %d whole numbers, such as [1, 2, 3]`, schema.MaxSeeds)
		return
	}
	for _, item := range items {
		seed := int64(item.Int(-schema.MaxWhole, schema.MaxWhole))
		if slices.Contains(s.Seeds, seed) {
			item.Failf("seed %d is given twice", seed)
		}
		s.Seeds = append(s.Seeds, seed)
	}
}

func (s reader) readRunCap(y, parameters files.YAML) {
	size := s.SpaceSize()
	switch {
	case y.Present():
		s.RunCap = y.Int(1, schema.MaxTrials)
	case s.Method == schema.Grid && size > schema.MaxTrials:
		parameters.Failf(`the grid has more than %d configurations; list fewer values, or set "run_cap"`,
			schema.MaxTrials)
	case s.Method == schema.Grid:
		s.RunCap = schema.MaxTrials
	default:
		s.RunCap = defaultRunCap
		if s.Metric.Target != nil {
			s.RunCap = targetRunCap
		}
		if size > s.RunCap {
			s.notice(y, `there is no "run_cap", so the search ends after %d configurations; `+
				`set a higher one at any time to go on`, s.RunCap)
		}
	}
	if runs := s.MostRuns(); runs > schema.MaxRuns {
		y.Failf("the sweep has %d runs, and the limit is %d", runs, schema.MaxRuns)
	}
}

func (s reader) readEarlyTerminate(y files.YAML) {
	if !y.Present() {
		return
	}
	needMapping(y, "early_terminate: {type: halving, min_iter: 3}")
	fields := y.Fields("type", "min_iter", "max_iter", "s", "eta", "strict")
	most := int(schema.Param("iterations").Max)
	stop := &schema.EarlyTerminate{
		Type:    readWord(fields["type"], "type", schema.Hyperband, schema.Halving),
		MinIter: fields["min_iter"].IntOr(0, 1, most),
		MaxIter: fields["max_iter"].IntOr(0, 1, most),
		S:       fields["s"].IntOr(0, 1, 100),
		Eta:     3,
		Strict:  fields["strict"].Present() && fields["strict"].Bool(),
	}
	if fields["eta"].Present() {
		stop.Eta = fields["eta"].Float()
		if stop.Eta < leastEta {
			fields["eta"].Failf(`"eta" must be at least %v, not %v`, leastEta, stop.Eta)
		}
	}
	switch {
	case stop.MinIter == 0 && stop.S == 0, stop.MinIter == 0 && stop.MaxIter == 0:
		y.Failf(`"early_terminate" needs "min_iter", or "max_iter" and "s"`)
	case stop.MaxIter == 0 || stop.S == 0:
		s.unused(fields, "min_iter", "max_iter", "s")
		stop.MaxIter, stop.S = 0, 0
	default:
		s.unused(fields, "max_iter", "min_iter")
		stop.MinIter = 0
	}
	if stop.Type == schema.Halving {
		s.ignore(fields, "strict")
	}
	if y.Err() != nil {
		return
	}
	s.EarlyTerminate = stop
	if last := s.Base().Iterations; !s.Parameter("iterations").Varies() && len(s.Rungs(last)) == 0 {
		s.notice(y, "no trial will stop early: none is compared before its last iteration, %d", last)
	}
}

// unused notes which keys lost to the one that sets the rungs.
func (s reader) unused(fields map[string]files.YAML, winner string, keys ...string) {
	for _, key := range keys {
		if fields[key].Present() {
			s.notice(fields[key], "%q is ignored, because %q sets where trials are compared", key, winner)
		}
	}
}
