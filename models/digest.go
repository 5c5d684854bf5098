package models

import "slotwise/models/ops"

// A digest is the operator that does, once a graph, the decoder's work on the nodes' embeddings.
// Its output has a row for each node, node·W, and then one for each graph, dense(pool(nodes)).
type digest struct {
	node    *ops.Param
	pool    ops.Pooling
	summary *ops.Dense

	nodes, terms, dPool ops.Matrix
}

func (d *digest) Params() ops.Params { return append(d.summary.Params(), d.node) }

func (d *digest) Forward(x ...ops.Matrix) ops.Matrix {
	d.nodes = x[0]
	d.terms.Resize(d.nodes.Rows+d.pool.Segments.Len(), d.node.Cols)
	ofNodes, ofGraphs := d.split(d.terms)
	ops.Product(ofNodes, ops.Zeros(d.node.Cols), d.nodes, d.node.Value, ops.Linear)
	copy(ofGraphs.Data, d.summary.Forward(d.pool.Forward(d.nodes)).Data)
	return d.terms
}

func (d *digest) Backward(dTerms ops.Matrix, dx ...*ops.Matrix) {
	ofNodes, ofGraphs := d.split(dTerms)
	unproject(dx[0], d.nodes, d.node, ofNodes)
	d.summary.Backward(ofGraphs, &d.dPool)
	d.pool.AddBackward(d.dPool, *dx[0])
}

func (d *digest) split(terms ops.Matrix) (ofNodes, ofGraphs ops.Matrix) {
	nodes := d.nodes.Rows
	rest := terms.Data[nodes*terms.Cols:]
	return ops.View(terms.Data, nodes, terms.Cols), ops.View(rest, terms.Rows-nodes, terms.Cols)
}
