package ops

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"sync"

	"gorgonia.org/gorgonia"
)

// Operator is a fused, differentiable step of a network. It owns its output, which is valid
// until the next Forward, and takes the number of rows from its inputs, so no size needs a new tape.
type Operator interface {
	// Params returns the tensors that it reads.
	Params() Params
	// Forward computes the output, and keeps what Backward needs.
	Forward(x ...Matrix) Matrix
	// Backward adds to its tensors' gradients, and makes each dx that is not nil the gradient of
	// that input. It may overwrite dy, and may hand dy's storage on as a dx.
	Backward(dy Matrix, dx ...*Matrix)
}

// Expr is a matrix that a Tape will compute. Each is read by one operator: one that
// needs a value twice fuses both uses, which saves a pass to add the two gradients.
type Expr struct {
	op     Operator
	inputs []*Expr
	source *Matrix
}

// Input stands for whatever source holds when the tape runs. It gets no gradient.
func Input(source *Matrix) *Expr { return &Expr{source: source} }

// Apply stands for an operator's output.
func Apply(op Operator, inputs ...*Expr) *Expr { return &Expr{op: op, inputs: inputs} }

// Loss returns the cost of y, and fills dy with its gradient. dy comes with any content.
type Loss func(y, dy Matrix) float32

// lossOperator ends a tape, so the gradient that reaches it is always 1.
type lossOperator struct {
	loss Loss
	cost [1]float32
	dy   Matrix
}

func (l *lossOperator) Params() Params { return nil }

func (l *lossOperator) Forward(y ...Matrix) Matrix {
	l.dy.Resize(y[0].Rows, y[0].Cols)
	l.cost[0] = l.loss(y[0], l.dy)
	return View(l.cost[:], 1, 1)
}

func (l *lossOperator) Backward(_ Matrix, dy ...*Matrix) { *dy[0] = l.dy }

// Tape is a gorgonia program that computes a loss and its gradient. It serves one goroutine.
type Tape struct {
	run func() error
	end lossOperator
}

// building guards gorgonia's pools of types and nodes, which all graphs share.
var building sync.Mutex

// NewTape has gorgonia differentiate loss(output) with respect to every operator's tensors.
func NewTape(output *Expr, loss Loss) (*Tape, error) {
	building.Lock()
	defer building.Unlock()
	t := &Tape{end: lossOperator{loss: loss}}
	b := builder{graph: gorgonia.NewGraph()}
	cost, err := b.node(Apply(&t.end, output))
	if err != nil {
		return nil, fmt.Errorf("building the network's graph: %w", err)
	}
	seed := b.input("d cost", &Matrix{Rows: 1, Cols: 1, Stride: 1, Data: one})
	if _, err := gorgonia.Backpropagate(gorgonia.Nodes{cost}, gorgonia.Nodes{seed}, b.weights); err != nil {
		return nil, fmt.Errorf("differentiating the network: %w", err)
	}
	machine := gorgonia.NewTapeMachine(b.graph)
	// Its finalizer serves only CUDA, and Go never frees a cycle that has one: the machine leads back to t.
	runtime.SetFinalizer(machine, nil)
	t.run = whole(machine.Run, machine.Prog())
	return t, nil
}

// whole returns a function that runs all of a program on the caller's thread. The machine's RunAll
// moves to another thread and back, and with every core busy, each move waits for the kernel's
// scheduler. Its Run does not, but takes instructions, which gorgonia keeps in an unexported field.
func whole[Instructions any](run func(Instructions) error, program any) func() error {
	field := reflect.ValueOf(program).Elem().FieldByName("instructions")
	instructions := reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Interface().(Instructions)
	return func() error { return run(instructions) }
}

// Run returns the loss, and adds its gradient to each Param's Grad.
func (t *Tape) Run() (float32, error) {
	if err := t.run(); err != nil {
		return 0, err
	}
	return t.end.cost[0], nil
}

type builder struct {
	graph   *gorgonia.ExprGraph
	weights gorgonia.Nodes
	seen    []*Expr
}

func (b *builder) input(name string, m *Matrix) *gorgonia.Node {
	return gorgonia.NewVector(b.graph, gorgonia.Float32, gorgonia.WithShape(capacity),
		gorgonia.WithName(name), gorgonia.WithValue(value{m}))
}

func (b *builder) node(e *Expr) (*gorgonia.Node, error) {
	if slices.Contains(b.seen, e) {
		return nil, errors.New("two operators read one value")
	}
	b.seen = append(b.seen, e)
	// gorgonia merges nodes that hash alike, so each has a name of its own.
	name := fmt.Sprintf("%d %T", len(b.seen), e.op)
	if e.op == nil {
		return b.input(name, e.source), nil
	}
	var children gorgonia.Nodes
	var gradients []*Matrix
	for _, input := range e.inputs {
		child, err := b.node(input)
		if err != nil {
			return nil, err
		}
		var gradient *Matrix
		if input.op != nil {
			gradient = new(Matrix)
		}
		children = append(children, child)
		gradients = append(gradients, gradient)
	}
	for _, p := range e.op.Params() {
		weight := b.input(p.Name, &p.Value)
		b.weights = append(b.weights, weight)
		children = append(children, weight)
		gradients = append(gradients, &p.Grad)
	}
	return gorgonia.ApplyOp(newFused(name, e.op, len(e.inputs), gradients), children...)
}
