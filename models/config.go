package models

import (
	"fmt"
	"slices"
	"strings"
)

// Numerics changes whenever the same seed and inputs would give other weights. TestGolden guards it.
const Numerics = 1

// The encoders.
const (
	GCN      = "gcn"
	GAT      = "gat"
	SplitGAT = "split-gat"
)

var networks = []string{GCN, GAT, SplitGAT}

// Config is all that a model file says beside its weights.
type Config struct {
	// These are the task's own. A task refuses a model whose values it does not know.
	Task           string            `json:"task"`
	FeatureVersion int               `json:"feature_version"`
	ActionSpace    string            `json:"action_space"`
	Metadata       map[string]string `json:"metadata,omitempty"`

	Network           string `json:"network"`
	Depth             int    `json:"depth"` // graph layers
	Width             int    `json:"width"` // of a node's embedding
	Heads             int    `json:"heads"` // of attention; GCN ignores it
	DecoderWidth      int    `json:"decoder_width"`
	ResourceEmbedding bool   `json:"resource_embedding"`

	// The lengths of the rows in a Graph and an Observation.
	NodeFeatures      int `json:"node_features"`
	CandidateFeatures int `json:"candidate_features"`
	GlobalFeatures    int `json:"global_features"`
	StageFeatures     int `json:"stage_features"`
	EdgeTypes         int `json:"edge_types"`
}

const (
	maxDepth    = 16
	maxWidth    = 512
	maxFeatures = 4096
)

// Validate says why no network can be built from c, if none can.
func (c Config) Validate() error {
	if !slices.Contains(networks, c.Network) {
		return fmt.Errorf("network is %q; use one of %s", c.Network, strings.Join(networks, ", "))
	}
	leastStages := 0
	if c.ResourceEmbedding {
		leastStages = 1
	}
	for _, field := range []struct {
		name                     string
		value, least, most, step int
	}{
		{"depth", c.Depth, 0, maxDepth, 1},
		{"width", c.Width, 16, maxWidth, 16},
		{"decoder_width", c.DecoderWidth, 16, maxWidth, 16},
		{"node_features", c.NodeFeatures, 1, maxFeatures, 1},
		{"candidate_features", c.CandidateFeatures, 0, maxFeatures, 1},
		{"global_features", c.GlobalFeatures, 0, maxFeatures, 1},
		{"stage_features", c.StageFeatures, leastStages, maxFeatures, 1},
		{"edge_types", c.EdgeTypes, 1, 256, 1},
	} {
		if field.value < field.least || field.value > field.most {
			return fmt.Errorf("%s is %d; it must be from %d to %d", field.name, field.value, field.least, field.most)
		}
		if field.value%field.step != 0 {
			return fmt.Errorf("%s is %d; it must be a multiple of %d", field.name, field.value, field.step)
		}
	}
	if c.Network != GCN && (c.Heads < 1 || c.Width/8%c.Heads != 0) {
		return fmt.Errorf("heads is %d; with width %d it must divide %d, so that each head has a multiple of 8 columns",
			c.Heads, c.Width, c.Width/8)
	}
	return nil
}
