// Command task is slotwise with one more task, feature and reward, added from another module.
//
//	go run . run sweep.yaml
package main

import (
	"slices"

	"slotwise/cli"
	"slotwise/models"
	"slotwise/models/learn"
	"slotwise/schema"
	"slotwise/sim"
	"slotwise/sim/sched"
	"slotwise/task"
	"slotwise/task/block"
	"slotwise/task/block/agent"
)

func main() {
	task.Register(&task.Task{
		TaskInfo: schema.TaskInfo{
			Name: "window", Summary: "to schedule while seeing only the first few ready ops",
			Params:  schema.ParamsOf[params](),
			Ignores: []string{"resource_embedding", "encode", "shaping"},
			Item:    "region", Baseline: "critical-path",
		},
		Inputs: block.Regions,
		Describe: func(_ schema.Params, c *models.Config) {
			c.FeatureVersion, c.ActionSpace = 1, "window"
			c.NodeFeatures, c.CandidateFeatures, c.EdgeTypes = 1, 1, 1
		},
		Episodes: episodes,
		Evaluate: evaluate,
	})
	// For the task block: "extra_features: {value: height}" and "reward: {value: early}".
	agent.RegisterFeature("height", heights)
	block.RegisterReward("early", func(_ *sim.Graph, s sim.Schedule) (sum int32) {
		for _, cycle := range s.Issue {
			sum += cycle
		}
		return sum
	})
	cli.Main()
}

type params struct {
	Window int `json:"window" default:"4" min:"2" max:"64" doc:"How many ready ops the policy may choose from."`
}

func heights(g *sim.Graph) (column []float32) {
	for _, height := range g.Height {
		column = append(column, float32(height)/float32(height+8))
	}
	return column
}

// episode puts one op after another in its earliest free cycle.
type episode struct {
	env      sim.Env
	graph    models.Graph
	window   int
	baseline int32
	choices  []int32
}

func newEpisode(j *task.Job, m *sim.Machine, r *sim.Region) (*episode, error) {
	g, err := sim.Lower(m, r)
	if err != nil {
		return nil, err
	}
	e := &episode{window: schema.Own[params](j.Spec.Params).Window, baseline: g.Cycles(sched.CriticalPath(g))}
	e.graph = models.Graph{Nodes: len(g.Nodes), Features: heights(g)}
	for op := range g.Len() {
		for _, edge := range g.Succs(op) {
			e.graph.Edges = append(e.graph.Edges, models.Edge{From: op, To: edge.Op})
		}
	}
	e.env.Reset(g, sim.EarliestSlot)
	return e, nil
}

func (e *episode) Graph() *models.Graph { return &e.graph }
func (e *episode) Reset()               { e.env.Reset(e.env.Graph(), sim.EarliestSlot) }
func (e *episode) Step(candidate int)   { e.env.Step(e.choices[candidate]) }
func (e *episode) Reward() float64      { return float64(e.baseline - e.env.Cycles()) }

func (e *episode) Observe() *models.Observation {
	for len(e.env.Ready()) == 1 { // nothing to decide
		e.env.Step(e.env.Ready()[0])
	}
	if e.env.Done() {
		return nil
	}
	ready := slices.Sorted(slices.Values(e.env.Ready()))
	e.choices = ready[:min(e.window, len(ready))]
	var o models.Observation
	for _, op := range e.choices {
		o.Candidates = append(o.Candidates, models.Candidate{Node: op})
		o.Features = append(o.Features, float32(e.env.Slot(op)-e.env.Cycles())/8)
	}
	return &o
}

func episodes(j *task.Job) (learn.Source, error) {
	m, regions, err := block.Load(j, j.Spec.Inputs["machine"], j.Spec.Inputs["train"])
	return func(seed uint64) (models.Episode, error) {
		return newEpisode(j, m, regions[seed%uint64(len(regions))])
	}, err
}

func evaluate(j *task.Job, checkpoint []byte) (*schema.Scores, error) {
	m, regions, err := block.Load(j, j.Target.Machine, j.Target.Corpus)
	if err != nil {
		return nil, err
	}
	state, err := models.Unmarshal("the model", checkpoint)
	if err != nil {
		return nil, err
	}
	player, scores := learn.NewPlayer(state.Model), &schema.Scores{}
	for _, region := range regions {
		e, err := newEpisode(j, m, region)
		if err != nil {
			return nil, err
		}
		if err := player.Greedy(j.Context, e); err != nil {
			return nil, err
		}
		verdict, err := sim.Check(m, region, e.env.Schedule())
		if err != nil {
			return nil, err
		}
		scores.Add(region.Name, float64(verdict.Cycles), float64(e.baseline), 0)
	}
	return scores, nil
}
