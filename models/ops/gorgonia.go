package ops

import (
	"fmt"
	"hash"
	"hash/crc32"
	"io"
	"math"
	"unsafe"

	"github.com/chewxy/hm"
	"gorgonia.org/gorgonia"
	"gorgonia.org/tensor"
)

// capacity is the number of elements that every node declares: the most that kernels index.
// gorgonia allocates nothing for it, since operators own their buffers.
const capacity = math.MaxInt32

// value shows a Matrix to gorgonia.
type value struct{ m *Matrix }

func (value) Shape() tensor.Shape { return tensor.Shape{capacity} }
func (value) Dtype() tensor.Dtype { return tensor.Float32 }
func (value) Type() hm.Type       { return gorgonia.TensorType{Dims: 1, Of: tensor.Float32} }
func (v value) Size() int         { return len(v.m.Data) }
func (v value) Data() any         { return v.m.Data }
func (v value) MemSize() uintptr  { return 4 * uintptr(len(v.m.Data)) }
func (v value) Uintptr() uintptr  { return uintptr(unsafe.Pointer(unsafe.SliceData(v.m.Data))) }

func (v value) Format(f fmt.State, _ rune) { fmt.Fprintf(f, "%d×%d", v.m.Rows, v.m.Cols) }

// instruction is a gorgonia.Op that runs a function.
type instruction struct {
	name  string
	arity int
	run   func(inputs []gorgonia.Value) *Matrix
}

func (in *instruction) Arity() int            { return in.arity }
func (in *instruction) ReturnsPtr() bool      { return false }
func (in *instruction) CallsExtern() bool     { return false }
func (in *instruction) OverwritesInput() int  { return -1 }
func (in *instruction) String() string        { return in.name }
func (in *instruction) Hashcode() uint32      { return crc32.ChecksumIEEE([]byte(in.name)) }
func (in *instruction) WriteHash(h hash.Hash) { _, _ = io.WriteString(h, in.name) }

func (in *instruction) Type() hm.Type {
	types := make([]hm.Type, in.arity+1)
	for i := range types {
		types[i] = hm.TypeVariable('a')
	}
	return hm.NewFnType(types...)
}

func (in *instruction) InferShape(...gorgonia.DimSizer) (tensor.Shape, error) {
	return tensor.Shape{capacity}, nil
}

func (in *instruction) Do(inputs ...gorgonia.Value) (gorgonia.Value, error) {
	return value{in.run(inputs)}, nil
}

// fused is an Operator as a gorgonia.SDOp. Its children are its inputs, then its tensors.
type fused struct {
	instruction
	op        Operator
	inputs    int
	gradients []*Matrix // of each child; nil for one that needs none
}

func newFused(name string, op Operator, inputs int, gradients []*Matrix) *fused {
	x, y := make([]Matrix, inputs), new(Matrix)
	forward := func(children []gorgonia.Value) *Matrix {
		for i := range x {
			x[i] = *children[i].(value).m
		}
		*y = op.Forward(x...)
		return y
	}
	return &fused{instruction{name, len(gradients), forward}, op, inputs, gradients}
}

func (f *fused) DiffWRT(int) []bool {
	wanted := make([]bool, len(f.gradients))
	for i, gradient := range f.gradients {
		wanted[i] = gradient != nil
	}
	return wanted
}

// SymDiff adds one node that runs Backward, and, as a node has one value, one more for each gradient that gives.
func (f *fused) SymDiff(_ gorgonia.Nodes, output, dOutput *gorgonia.Node) (gorgonia.Nodes, error) {
	backward, err := gorgonia.ApplyOp(&instruction{f.name + " backward", 2, func(children []gorgonia.Value) *Matrix {
		dy := children[1].(value).m
		f.op.Backward(*dy, f.gradients[:f.inputs]...)
		return dy
	}}, output, dOutput)
	if err != nil {
		return nil, err
	}
	nodes := make(gorgonia.Nodes, len(f.gradients))
	for i, gradient := range f.gradients {
		if gradient == nil {
			continue
		}
		pick := &instruction{
			fmt.Sprintf("%s gradient %d", f.name, i), 1, func([]gorgonia.Value) *Matrix { return gradient },
		}
		if nodes[i], err = gorgonia.ApplyOp(pick, backward); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}
