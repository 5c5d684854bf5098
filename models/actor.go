package models

import "slotwise/models/ops"

// Actor runs a model forward: once over a graph, then cheaply for each decision on it.
// It serves one goroutine, and allocates nothing once its buffers have grown. Its results
// are valid until its next call, and have the bits that a Trainer computes.
type Actor struct {
	model  *Model
	net    *network
	graph  graphs
	steps  decisions
	scores Scores
}

// Scores holds the results for several observations.
type Scores struct {
	steps          *ops.Segments
	logits, values []float32
}

// Logits returns one for each candidate of observation i.
func (s *Scores) Logits(i int) []float32 {
	first, end := s.steps.Span(i)
	return s.logits[first:end:end]
}

// Value returns the critic's estimate at observation i.
func (s *Scores) Value(i int) float32 { return s.values[i] }

// NewActor returns an actor that reads m's weights in place. Any number may share a model.
func NewActor(m *Model) *Actor { return &Actor{model: m, net: newNetwork(m.Config)} }

// Encode embeds the graph that the next observations belong to. Call it again after the weights change.
func (a *Actor) Encode(g *Graph) {
	a.graph.dropGraphs()
	a.graph.AddGraph(g)
	a.net.params.Bind(a.model.Weights, nil)
	a.net.bindGraphs(&a.graph)
	a.net.encode()
}

// Score returns a logit for each candidate, and the critic's value.
func (a *Actor) Score(o *Observation) (logits []float32, value float32) {
	scores := a.ScoreBatch([]*Observation{o})
	return scores.Logits(0), scores.Value(0)
}

// Logits is Score without the critic.
func (a *Actor) Logits(o *Observation) []float32 { return a.LogitsBatch([]*Observation{o}).Logits(0) }

// ScoreBatch scores several observations of the encoded graph, faster than one at a time.
func (a *Actor) ScoreBatch(observations []*Observation) *Scores {
	a.LogitsBatch(observations)
	a.net.decoder.criticise()
	a.scores = a.net.scores(a.net.decoder.scores.Data)
	return &a.scores
}

// LogitsBatch is ScoreBatch without the critic: its result has no values.
func (a *Actor) LogitsBatch(observations []*Observation) *Scores {
	a.steps.reset()
	for _, o := range observations {
		a.steps.add(o, &a.graph)
	}
	a.net.bindSteps(&a.steps)
	a.net.act()
	a.scores = a.net.scores(a.net.decoder.scores.Data)
	a.scores.values = nil
	return &a.scores
}
