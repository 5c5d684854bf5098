package view_test

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"slotwise/internal/simtest"
	"slotwise/sim"
	"slotwise/sim/sched"
	"slotwise/sim/view"
)

func TestAnyScheduleDraws(t *testing.T) {
	const hostile = "<script>\"&\x1b[2J\t\n\xff"
	rapid.Check(t, func(t *rapid.T) {
		c := simtest.Draw(t, 20)
		for i := range c.Region.Ops {
			c.Region.Ops[i].Text = hostile
		}
		s, decisions := sched.Explain(c.Graph, sched.Lookup(rapid.SampledFrom(sched.Names()).Draw(t, "scheduler"))(c.Graph))
		p := view.Picture{Title: hostile, Machine: c.Machine, Region: c.Region, Graph: c.Graph, Schedule: s}
		for _, text := range []string{p.Table(), p.ExplanationTable(p.Explain(decisions))} {
			if strings.Count(text, "<script>") != len(s.Issue) || strings.Contains(text, "\x1b") {
				t.Fatalf("each op should show once, as plain text:\n%s", text)
			}
		}
		svg, err := view.SVG(p, p)
		for decoder := xml.NewDecoder(bytes.NewReader(svg)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || bytes.Contains(svg, []byte("<script")) {
			t.Fatalf("%v\n%s", err, svg)
		}
	})
}

// What an explanation says of the cycle before must agree with the checker.
func TestExplanationsAreTrue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := simtest.Draw(t, 20)
		s := sched.Lookup("lifo").Schedule(c.Graph)
		for _, e := range (view.Picture{Machine: c.Machine, Region: c.Region, Graph: c.Graph, Schedule: s}).Explain(nil) {
			movable := false
			for choice := range c.Graph.Patterns[c.Graph.Nodes[e.Op].Class] {
				moved := s.Clone()
				moved.Set(e.Op, e.Cycle-1, choice)
				_, err := sim.Check(c.Machine, c.Region, moved)
				movable = movable || err == nil
			}
			if movable != strings.Contains(e.HeldBy, "choice") {
				t.Fatalf("%+v, but movable is %v", e, movable)
			}
		}
	})
}
