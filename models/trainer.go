package models

import (
	"errors"
	"fmt"

	"slotwise/models/ops"
)

// Loss is a learner's objective at one step of a batch, counted from 0 and called in order.
// It returns the step's loss and its derivative by the value, and writes those by the logits
// into dLogits, which comes zeroed.
type Loss func(step int, logits []float32, value float32, dLogits []float32) (loss, dValue float32)

// ErrDiverged reports a loss that is NaN or infinite.
var ErrDiverged = errors.New("the loss is not finite: training has diverged; try a lower learning rate")

// Trainer takes gradients on two gorgonia tapes. One encodes a batch's graphs, and as its loss runs
// the other on each piece of the batch's decisions. It serves one goroutine.
type Trainer struct {
	model         *Model
	net           *network
	graphs, steps *ops.Tape

	// The call in hand.
	batch *Batch
	loss  Loss
	step  int
	sum   float64
	err   error
}

// NewTrainer returns a trainer that reads m's weights in place, as they are at each call.
func NewTrainer(m *Model) (_ *Trainer, err error) {
	t := &Trainer{model: m, net: newNetwork(m.Config)}
	if t.graphs, err = ops.NewTape(t.net.graphExpr(), t.decode); err != nil {
		return nil, err
	}
	if t.steps, err = ops.NewTape(t.net.stepExpr(), t.addLosses); err != nil {
		return nil, err
	}
	return t, nil
}

// Gradient returns the sum of a batch's losses, and adds its gradient to gradient, which is laid
// out as the weights are. The result's last bits depend on how steps are divided into batches.
func (t *Trainer) Gradient(b *Batch, loss Loss, gradient []float32) (float32, error) {
	if len(gradient) != len(t.model.Weights) {
		return 0, fmt.Errorf("the gradient has %d elements, and the model %d weights",
			len(gradient), len(t.model.Weights))
	}
	if b.Steps() == 0 {
		return 0, nil
	}
	t.batch = b
	t.loss = loss
	t.step = 0
	t.sum = 0
	t.err = nil
	t.net.params.Bind(t.model.Weights, gradient)
	t.net.bindGraphs(&b.graphs)
	sum, err := t.graphs.Run()
	if err = errors.Join(err, t.err); err == nil && !finite(sum) {
		err = ErrDiverged
	}
	return sum, err
}

// decode is the loss of the graphs' terms.
func (t *Trainer) decode(terms, dTerms ops.Matrix) float32 {
	clear(dTerms.Data)
	t.net.decoder.terms.Value = terms
	t.net.decoder.terms.Grad = dTerms
	for _, piece := range t.batch.pieces {
		t.net.bindSteps(piece)
		if _, t.err = t.steps.Run(); t.err != nil {
			break
		}
	}
	return float32(t.sum)
}

// addLosses is the loss of a piece's scores.
func (t *Trainer) addLosses(y, dy ops.Matrix) float32 {
	clear(dy.Data)
	scores, derivatives := t.net.scores(y.Data), t.net.scores(dy.Data)
	before := t.sum
	for i, value := range scores.values {
		loss, dValue := t.loss(t.step, scores.Logits(i), value, derivatives.Logits(i))
		t.step++
		t.sum += float64(loss)
		derivatives.values[i] = dValue
	}
	return float32(t.sum - before)
}
