package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"slotwise/models"
	"slotwise/models/learn"
)

// The action spaces.
const (
	Wait     = "wait"     // fill cycle by cycle, and perhaps leave a ready op idle
	NoWait   = "no-wait"  // the same, but move on only when nothing fits
	Earliest = "earliest" // put each op in the first cycle that can take it
)

// Options says how a graph is shown. A model works only with those that it was trained with, so its file records them.
type Options struct {
	Actions   string
	BottomUp  bool
	Occupancy bool // whether anything but the action mask may depend on the reservations
	Pressure  bool // whether registers are counted; not with BottomUp, nor for an episode that teaches
}

// The keys of a model's metadata.
const (
	bottomUpKey = "bottom_up"
	pressureKey = "register_pressure"
)

var knownMetadata = map[string][]string{
	bottomUpKey: {"false", "true"}, pressureKey: {"false", "true"}, learn.EncodeKey: {"once", learn.EncodeEveryStep},
}

// Describe records the options and this package's features in a network's configuration, whose Metadata must not be nil.
func (o Options) Describe(c *models.Config) {
	c.FeatureVersion, c.ActionSpace, c.ResourceEmbedding = FeatureVersion, o.Actions, o.Occupancy
	c.NodeFeatures, c.CandidateFeatures, c.GlobalFeatures = nodeFeatures, candidateFeatures, globalFeatures
	c.StageFeatures, c.EdgeTypes = stageFeatures, edgeTypes
	c.Metadata[bottomUpKey], c.Metadata[pressureKey] = strconv.FormatBool(o.BottomUp), strconv.FormatBool(o.Pressure)
}

// optionsOf reads back what Describe recorded, and refuses a network that was trained to see something else.
func optionsOf(c models.Config) (Options, error) {
	o := Options{Actions: c.ActionSpace, BottomUp: c.Metadata[bottomUpKey] == "true", Occupancy: c.ResourceEmbedding, Pressure: c.Metadata[pressureKey] == "true"}
	if !slices.Contains([]string{Wait, NoWait, Earliest}, o.Actions) {
		return o, fmt.Errorf("the model was trained for task %q, and cannot schedule a region", c.Task)
	}
	for _, key := range slices.Sorted(maps.Keys(c.Metadata)) {
		if value := c.Metadata[key]; !slices.Contains(knownMetadata[key], value) {
			return o, fmt.Errorf("the model was trained with %q set to %q, which this slotwise does not know; upgrade slotwise", key, value)
		}
	}
	switch {
	case o.BottomUp && o.Pressure:
		return o, errors.New("the model counts registers bottom-up, which slotwise cannot do")
	case c.FeatureVersion != FeatureVersion:
		return o, fmt.Errorf("the model has feature version %d, and this slotwise has version %d", c.FeatureVersion, FeatureVersion)
	case c.NodeFeatures != nodeFeatures || c.CandidateFeatures != candidateFeatures || c.GlobalFeatures != globalFeatures ||
		c.StageFeatures != stageFeatures || c.EdgeTypes != edgeTypes:
		return o, fmt.Errorf("the model's feature counts are not those of feature version %d", FeatureVersion)
	}
	return o, nil
}
