package report

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestFiltersAndSorting(t *testing.T) {
	type row struct {
		name string
		rate *float64
	}
	table := &dataTable[row]{id: "t", columns: []column[row]{
		textColumn("name", "Name", func(r row) string { return r.name }),
		scoreColumn("rate", "speed", func(r row) *float64 { return r.rate }),
	}}
	rows := []row{{"gat", new(0.001)}, {"split-gat", new(-2.0)}, {"a, b", nil}, {"=GCN", new(10.0)}}
	for _, each := range [][3]string{
		{"GAT", "", "gat|split-gat"},
		{"name=gat", "", "gat"},
		{`Name = "a, b",gat`, "", "gat|a, b"},
		{"name!=gat rate<10", "", "split-gat"},
		{"rate=1e-3", "", "gat"},
		{"10", "", "=GCN"},
		{"speed=10..-2 rate>=0", "", "gat|=GCN"},
		{"", "rate", "split-gat|gat|=GCN|a, b"},
		{"", "-rate", "=GCN|gat|split-gat|a, b"},
		{"rate>fast", "", "rate>fast: > takes a number"},
		{"rate=", "", "rate=: a value must follow"},
	} {
		r := newRequest("")
		r.values.Set("t.filter", each[0])
		r.values.Set("t.sort", each[1])
		chosen := table.choose(r, rows)
		var got []string
		for _, row := range chosen.shown {
			got = append(got, row.name)
		}
		if chosen.refusal != nil {
			got = append(got, chosen.refusal.Error())
		}
		if strings.Join(got, "|") != each[2] {
			t.Errorf("%q by %q gives %q, want %s", each[0], each[1], got, each[2])
		}
	}
	if csv, _ := table.csv(rows[1:]); string(csv) != "name,rate\nsplit-gat,-2\n\"a, b\",\n'=GCN,10\n" {
		t.Errorf("the CSV is\n%s", csv)
	}
}

func TestAFilterCanNameAnyValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		texts := rapid.SliceOfNDistinct(
			rapid.StringOfN(rapid.RuneFrom([]rune("a1.調 ,=<\"\\\n")), 0, 6, -1),
			3,
			3,
			rapid.ID,
		)
		values := texts.Draw(t, "values")
		terms, err := parseFilter(fmt.Sprintf("word key=%s,%s other>1", quoteItem(values[0]), quoteItem(values[1])))
		if err != nil || len(terms) != 3 {
			t.Fatal(terms, err)
		}
		for i, each := range values {
			if terms[1].admits(text(each)) != (i < 2) {
				t.Fatalf("%s is wrong about %q", terms[1].source, each)
			}
		}
	})
}
