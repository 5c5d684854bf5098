package motion

import (
	"context"
	_ "embed"
	"fmt"
	"math/rand/v2"
	"sync"

	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/sim/motion"
)

// Task is what a sweep and a model file call code motion.
const Task = "global"

// shipped is what examples/global.yaml trains.
//
//go:embed shipped.safetensors
var shipped []byte

// Describe records this package's features in a network's configuration.
func Describe(c *models.Config) {
	c.FeatureVersion, c.ActionSpace = featureVersion, "places"
	c.NodeFeatures, c.CandidateFeatures, c.GlobalFeatures = nodeFeatures, candidateFeatures, globalFeatures
	c.StageFeatures, c.EdgeTypes = stageFeatures, edgeTypes
}

// Policy moves ops by a trained model. Goroutines may share it.
type Policy struct {
	model   *models.Model
	players sync.Pool
}

// LoadPolicy reads a model file or a checkpoint. For nil it returns the shipped model.
func LoadPolicy(file []byte) (*Policy, error) {
	if file == nil {
		file = shipped
	}
	state, err := models.Unmarshal("the model", file)
	if err != nil {
		return nil, err
	}
	has := state.Model.Config
	wants := has
	Describe(&wants)
	if has.Task != Task {
		return nil, fmt.Errorf("the model was trained for task %q, and moving ops needs one for task %q", has.Task, Task)
	}
	if fmt.Sprint(has) != fmt.Sprint(wants) {
		return nil, fmt.Errorf("the model's features (version %d) are not this build's (version %d)", has.FeatureVersion, featureVersion)
	}
	return &Policy{state.Model, sync.Pool{New: func() any { return learn.NewPlayer(state.Model) }}}, nil
}

// Play makes all of a search's decisions greedily. Given samples, it returns the best of that many searches.
func (p *Policy) Play(ctx context.Context, search *motion.Search, samples int) (*motion.Search, error) {
	e, player := NewEpisode(search, p.model.Config.ResourceEmbedding), p.players.Get().(*learn.Player)
	defer p.players.Put(player)
	if err := player.Greedy(ctx, e); err != nil {
		return nil, err
	}
	best, reward, random := search, e.Reward(), rand.New(rand.NewPCG(0, 0))
	for range samples - 1 {
		e.search = search.Again()
		if err := player.Sample(ctx, []models.Episode{e}, 1, random); err != nil {
			return nil, err
		}
		if sampled := e.Reward(); sampled > reward {
			best, reward = e.search, sampled
		}
	}
	return best, nil
}
