package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"slotwise/internal/files"
	"slotwise/sim"
)

// Feature returns a number for each op of a graph, best between -1 and 1.
// It is given the graph as it is scheduled, which for BottomUp is reversed.
type Feature func(g *sim.Graph) []float32

var extraFeatures = map[string]Feature{}

// RegisterFeature lets the parameter extra_features name a feature. Call it before cli.Main.
// A model file records the name, so a feature that changes needs a new one.
func RegisterFeature(name string, feature Feature) {
	if extraFeatures[name] != nil {
		panic("two features are named " + name)
	}
	extraFeatures[name] = feature
}

func (o Options) extraNames() []string {
	return strings.FieldsFunc(o.Extra, func(r rune) bool { return r == ',' || r == ' ' })
}

// CheckExtra refuses a feature that is not registered.
func (o Options) CheckExtra() error {
	for _, name := range o.extraNames() {
		if extraFeatures[name] != nil {
			continue
		}
		hint := "; a program adds one with agent.RegisterFeature"
		if len(extraFeatures) > 0 {
			hint = files.Suggest(name, slices.Sorted(maps.Keys(extraFeatures)))
		}
		return fmt.Errorf("extra_features names the unknown feature %q%s", name, hint)
	}
	return nil
}

// extraColumns computes the extra features: one column for each, with a row for each op.
func (p *Problem) extraColumns() [][]float32 {
	var columns [][]float32
	for _, name := range p.extraNames() {
		columns = append(columns, extraFeatures[name](p.g))
	}
	return columns
}
