package models

import (
	"slices"

	"slotwise/models/ops"
)

// A decoder is the operator that scores decisions. It reads a digest's terms and,
// with the resource embedding, the tables' embeddings. Its output is one row: every logit, then every value.
//
//	state   = dense(pool(nodes)) + globals·W + table 0·W              one row a step
//	hidden  = ReLU(features·W + node·W + table·W + state)             one row a candidate
//	context = ReLU(state + pool(hidden)·W)                            one row a step
//	logit   = ReLU(hidden·W + dense(context))·w
//	value   = ReLU(dense(context))·w + b
type decoder struct {
	params ops.Params
	width  int

	digest digest
	terms  ops.Param // the digest's output, whose gradient adds up over many runs as a weight's does

	rivalPool      ops.Pooling
	advice, critic *ops.Dense
	policy, value  *ops.Readout

	global, feature, rival, compare, valueBias *ops.Param
	table, stateTable                          *ops.Param // nil without the resource embedding

	// The batch, as network.bindSteps sets it.
	features, globals       ops.Matrix
	graphOf, stateTableOf   ops.Sparse // of each step
	stepOf, nodeOf, tableOf ops.Sparse // of each candidate

	tables, tableTerms, stateTables            ops.Matrix
	state, hidden, rivals, context, compared   ops.Matrix
	scores                                     ops.Matrix
	dHidden, dContext, dCompared, dPool, dTerm ops.Matrix
}

func newDecoder(params *ops.Params, c Config) *decoder {
	first, width := len(*params), c.DecoderWidth
	// Six terms meet in the first ReLU, which wants a gain of about 2 in all.
	const share = 1.0 / 3
	d := &decoder{width: width, terms: ops.Param{Name: "terms"}}
	d.digest.summary = ops.NewDense(params, "decoder.graph", 2*c.Width, width, share/4, ops.Linear)
	d.global = params.Weight("decoder.global", c.GlobalFeatures, width, share)
	d.feature = params.Weight("decoder.feature", c.CandidateFeatures, width, 3*share)
	d.digest.node = params.Weight("decoder.node", c.Width, width, share)
	if c.ResourceEmbedding {
		d.table = params.Weight("decoder.table", 2*resourceWidth, width, share)
		d.stateTable = params.Weight("decoder.state_table", 2*resourceWidth, width, share)
	}
	d.rival = params.Weight("decoder.rivals", 2*width, width, 1)
	d.advice = ops.NewDense(params, "actor.context", width, width, 0.5, ops.Linear)
	d.compare = params.Weight("actor.hidden", width, width, 1.5)
	d.policy = ops.NewReadout(params, "actor.logit", width, 0.01)
	d.critic = ops.NewDense(params, "critic.context", width, width, 2, ops.ReLU)
	d.value = ops.NewReadout(params, "critic.value", width, 0.01)
	d.valueBias = params.Bias("critic.bias", 1, 1)
	d.params = slices.DeleteFunc(append(ops.Params{&d.terms}, (*params)[first:]...), func(p *ops.Param) bool {
		return slices.Contains(d.digest.Params(), p)
	})
	return d
}

func (d *decoder) Params() ops.Params { return d.params }

func (d *decoder) Forward(x ...ops.Matrix) ops.Matrix {
	var tables ops.Matrix
	if d.table != nil {
		tables = x[0]
	}
	d.act(tables)
	d.criticise()
	return d.scores
}

// project makes dst x·weight.
func project(dst *ops.Matrix, x, weight ops.Matrix) {
	dst.Resize(x.Rows, weight.Cols)
	ops.Product(*dst, ops.Zeros(weight.Cols), x, weight, ops.Linear)
}

// act computes the logits.
func (d *decoder) act(tables ops.Matrix) {
	steps, candidates := d.globals.Rows, d.features.Rows
	project(&d.state, d.globals, d.global.Value)
	project(&d.hidden, d.features, d.feature.Value)
	ops.Gather(d.state, d.state, &d.graphOf, d.terms.Value, ops.Linear)
	ops.Gather(d.hidden, d.hidden, &d.nodeOf, d.terms.Value, ops.Linear)
	if d.table != nil {
		d.tables = tables
		d.stateTables.Resize(steps, tables.Cols)
		ops.Gather(d.stateTables, ops.Zeros(tables.Cols), &d.stateTableOf, tables, ops.Linear)
		project(&d.tableTerms, tables, d.table.Value)
		ops.Product(d.state, d.state, d.stateTables, d.stateTable.Value, ops.Linear)
		ops.Gather(d.hidden, d.hidden, &d.tableOf, d.tableTerms, ops.Linear)
	}
	ops.Gather(d.hidden, d.hidden, &d.stepOf, d.state, ops.ReLU)

	d.rivals = d.rivalPool.Forward(d.hidden)
	d.context.Resize(steps, d.width)
	ops.Product(d.context, d.state, d.rivals, d.rival.Value, ops.ReLU)
	project(&d.compared, d.hidden, d.compare.Value)
	ops.Gather(d.compared, d.compared, &d.stepOf, d.advice.Forward(d.context), ops.ReLU)
	d.scores.Resize(1, candidates+steps)
	d.policy.Forward(d.scores.Data[:candidates], d.compared)
}

// criticise computes the values, after act.
func (d *decoder) criticise() {
	values := d.scores.Data[d.features.Rows:]
	d.value.Forward(values, d.critic.Forward(d.context))
	for i := range values {
		values[i] += d.valueBias.Value.Data[0]
	}
}

// Backward undoes criticise and act, each from its last line to its first.
func (d *decoder) Backward(dScores ops.Matrix, dx ...*ops.Matrix) {
	dLogits := dScores.Data[:d.features.Rows]
	dValues := dScores.Data[d.features.Rows:]
	for _, dValue := range dValues {
		d.valueBias.Grad.Data[0] += dValue
	}
	d.value.Backward(dValues, &d.dTerm)
	d.critic.Backward(d.dTerm, &d.dContext)

	d.policy.Backward(dLogits, &d.dCompared)
	ops.Mask(d.dCompared, d.compared)
	d.advice.AddBackward(d.collect(d.state.Rows, &d.stepOf, d.dCompared), d.dContext)
	unproject(&d.dHidden, d.hidden, d.compare, d.dCompared)
	ops.Mask(d.dContext, d.context)
	unproject(&d.dPool, d.rivals, d.rival, d.dContext)
	d.rivalPool.AddBackward(d.dPool, d.dHidden)

	ops.Mask(d.dHidden, d.hidden)
	dState := d.dContext
	ops.Scatter(dState, &d.stepOf, d.dHidden)
	if d.table != nil {
		unproject(dx[0], d.tables, d.table, d.collect(d.tables.Rows, &d.tableOf, d.dHidden))
		unproject(&d.dPool, d.stateTables, d.stateTable, dState)
		ops.Scatter(*dx[0], &d.stateTableOf, d.dPool)
	}
	d.feature.Backward(d.features, d.dHidden)
	d.global.Backward(d.globals, dState)
	ops.Scatter(d.terms.Grad, &d.nodeOf, d.dHidden)
	ops.Scatter(d.terms.Grad, &d.graphOf, dState)
}

// collect returns the gradient of the rows that picks gathered from, valid until the next call.
func (d *decoder) collect(rows int, picks *ops.Sparse, dy ops.Matrix) ops.Matrix {
	d.dTerm.Zero(rows, d.width)
	ops.Scatter(d.dTerm, picks, dy)
	return d.dTerm
}

// unproject is the gradient of x·weight: it adds to the weight's, and makes dx that of x.
func unproject(dx *ops.Matrix, x ops.Matrix, weight *ops.Param, dy ops.Matrix) {
	weight.Backward(x, dy)
	project(dx, dy, weight.Transposed())
}
