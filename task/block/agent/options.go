package agent

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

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
	Occupancy bool   // whether anything but the action mask may depend on the reservations
	Pressure  bool   // whether registers are counted; not with BottomUp, nor for an episode that teaches
	Extra     string // the names of registered features that each op also has, with commas between them
}

// The keys of a model's metadata.
const (
	bottomUpKey = "bottom_up"
	pressureKey = "register_pressure"
	extraKey    = "extra_features"
)

var knownMetadata = map[string][]string{
	bottomUpKey: {"false", "true"}, pressureKey: {"false", "true"}, learn.EncodeKey: {"once", learn.EncodeEveryStep},
}

// Describe records the options and this package's features in a network's configuration,
// whose Metadata must not be nil.
func (o Options) Describe(c *models.Config) {
	c.FeatureVersion = FeatureVersion
	c.ActionSpace = o.Actions
	c.ResourceEmbedding = o.Occupancy
	c.NodeFeatures = nodeFeatures + len(o.extraNames())
	c.CandidateFeatures = candidateFeatures
	c.GlobalFeatures = globalFeatures
	c.StageFeatures, c.EdgeTypes = stageFeatures, edgeTypes
	c.Metadata[bottomUpKey], c.Metadata[pressureKey] = strconv.FormatBool(o.BottomUp), strconv.FormatBool(o.Pressure)
	if o.Extra != "" {
		c.Metadata[extraKey] = strings.Join(o.extraNames(), ",")
	}
}

// Recorded reads back the options that Describe recorded.
func Recorded(c models.Config) Options {
	return Options{
		Actions: c.ActionSpace, Occupancy: c.ResourceEmbedding, Extra: c.Metadata[extraKey],
		BottomUp: c.Metadata[bottomUpKey] == "true", Pressure: c.Metadata[pressureKey] == "true",
	}
}

// optionsOf refuses a network that was trained with options that this build cannot give it.
func optionsOf(c models.Config) (Options, error) {
	o := Recorded(c)
	for _, key := range slices.Sorted(maps.Keys(c.Metadata)) {
		if value := c.Metadata[key]; key != extraKey && !slices.Contains(knownMetadata[key], value) {
			const format = "the model was trained with %q set to %q, which this slotwise does not know; " +
				"upgrade slotwise"
			return o, fmt.Errorf(format, key, value)
		}
	}
	if o.BottomUp && o.Pressure {
		return o, errors.New("the model counts registers bottom-up, which slotwise cannot do")
	}
	if err := o.CheckExtra(); err != nil {
		return o, fmt.Errorf("the model was trained by another program: %w", err)
	}
	return o, nil
}
