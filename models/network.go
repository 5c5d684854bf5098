package models

import (
	"fmt"

	"slotwise/models/ops"
)

// resourceWidth is that of the resource embedding's two layers, which run on every row of every table.
const resourceWidth = 16

// A network is a model's operators, with the buffers of one goroutine.
// An Actor calls them directly, and a Trainer through a tape.
type network struct {
	config  Config
	params  ops.Params
	embed   *ops.Dense
	encoder *encoder
	decoder *decoder

	resources [2]*ops.Dense
	tablePool ops.Pooling

	nodes, stages ops.Matrix // the bound batch's features
}

func newNetwork(c Config) *network {
	n := &network{config: c}
	n.embed = ops.NewDense(&n.params, "embed", c.NodeFeatures, c.Width, 2, ops.ReLU)
	n.encoder = newEncoder(&n.params, c)
	if c.ResourceEmbedding {
		n.resources[0] = ops.NewDense(&n.params, "resources.0", c.StageFeatures, resourceWidth, 2, ops.ReLU)
		n.resources[1] = ops.NewDense(&n.params, "resources.1", resourceWidth, resourceWidth, 2, ops.ReLU)
	}
	n.decoder = newDecoder(&n.params, c)
	return n
}

// rowsOf views a task's features. A task that disagrees with its Config has a bug, so this panics.
func rowsOf(kind string, features []float32, rows, cols int) ops.Matrix {
	if len(features) != rows*cols {
		panic(fmt.Sprintf("models: %d %s features do not make %d rows of %d", len(features), kind, rows, cols))
	}
	return ops.View(features, rows, cols)
}

// bindGraphs points the operators at a batch's graphs.
func (n *network) bindGraphs(b *graphs) {
	n.nodes = rowsOf("node", b.union.Features, b.union.Nodes, n.config.NodeFeatures)
	n.encoder.connect(&b.union)
	segments := &n.decoder.digest.pool.Segments
	segments.Reset()
	for _, nodes := range b.sizes {
		segments.Add(nodes)
	}
}

// bindSteps points the operators at decisions on the bound graphs.
func (n *network) bindSteps(b *decisions) {
	d := n.decoder
	d.features = rowsOf("candidate", b.features, len(b.candidates), n.config.CandidateFeatures)
	d.globals = rowsOf("global", b.globals, len(b.steps), n.config.GlobalFeatures)
	d.rivalPool.Segments.Reset()
	d.graphOf.Reset()
	d.stepOf.Reset()
	d.nodeOf.Reset()
	for i, s := range b.steps {
		d.rivalPool.Segments.Add(s.candidates)
		d.graphOf.Pick(int32(n.nodes.Rows + s.graph))
		for range s.candidates {
			d.stepOf.Pick(int32(i))
		}
	}
	for _, c := range b.candidates {
		d.nodeOf.Pick(c.Node)
	}
	if n.config.ResourceEmbedding {
		n.bindTables(b)
	}
}

func (n *network) bindTables(b *decisions) {
	d := n.decoder
	tables := &n.tablePool.Segments
	candidates := b.candidates
	tables.Reset()
	d.stateTableOf.Reset()
	d.tableOf.Reset()
	for _, s := range b.steps {
		first, count := int32(tables.Len()), 1 // a machine without resources has one table, of no rows
		if s.resources > 0 {
			count = max(s.stages/(s.resources*n.config.StageFeatures), 1)
		}
		for range count {
			tables.Add(s.resources)
		}
		d.stateTableOf.Pick(first)
		for _, c := range candidates[:s.candidates] {
			if s.resources == 0 {
				c.Table = 0
			}
			if c.Table < 0 || int(c.Table) >= count {
				panic(fmt.Sprintf("models: a candidate names table %d of %d", c.Table, count))
			}
			d.tableOf.Pick(first + c.Table)
		}
		candidates = candidates[s.candidates:]
	}
	n.stages = rowsOf("stage", b.stages, tables.Rows(), n.config.StageFeatures)
}

// encode runs all that depends on the bound graphs alone.
func (n *network) encode() {
	n.decoder.terms.Value = n.decoder.digest.Forward(n.encoder.forward(n.embed.Forward(n.nodes)))
}

// act computes the bound observations' logits, after encode.
func (n *network) act() {
	var tables ops.Matrix
	if n.config.ResourceEmbedding {
		tables = n.tablePool.Forward(n.resources[1].Forward(n.resources[0].Forward(n.stages)))
	}
	n.decoder.act(tables)
}

// graphExpr is encode, for a tape.
func (n *network) graphExpr() *ops.Expr {
	return ops.Apply(&n.decoder.digest, n.encoder.expr(ops.Apply(n.embed, ops.Input(&n.nodes))))
}

// stepExpr is act and the critic, for a tape.
func (n *network) stepExpr() *ops.Expr {
	if !n.config.ResourceEmbedding {
		return ops.Apply(n.decoder)
	}
	rows := ops.Apply(n.resources[1], ops.Apply(n.resources[0], ops.Input(&n.stages)))
	return ops.Apply(n.decoder, ops.Apply(&n.tablePool, rows))
}

// scores divides a row laid out as the decoder's output.
func (n *network) scores(row []float32) Scores {
	steps := &n.decoder.rivalPool.Segments
	return Scores{steps, row[:steps.Rows()], row[steps.Rows():]}
}
