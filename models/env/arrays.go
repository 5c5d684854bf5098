package env

import (
	"bufio"
	"unsafe"

	"github.com/go-json-experiment/json"

	"slotwise/models"
)

// An array is a table of numbers in a reply, row by row.
type array struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Shape []int  `json:"shape"`
	Data  any    `json:"data,omitzero"`

	bytes []byte // Data's memory: little-endian, on every CPU that slotwise is built for
}

func floats(name string, data []float32, shape ...int) array {
	return array{name, "float32", shape, data, bytesOf(data)}
}

func ints(name string, data []int32, shape ...int) array {
	return array{name, "int32", shape, data, bytesOf(data)}
}

// bytesOf copies nothing. Encoding each number took a tenth of a step's time.
func bytesOf[T float32 | int32](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), 4*len(data))
}

type writer struct {
	out    *bufio.Writer
	binary bool
}

// send writes one reply, and flushes it.
func (w *writer) send(reply map[string]any, arrays ...array) error {
	var tail [][]byte
	if w.binary {
		for i := range arrays {
			arrays[i].Data, tail = nil, append(tail, arrays[i].bytes)
		}
	}
	if arrays != nil {
		reply["arrays"] = arrays
	}
	if err := json.MarshalWrite(w.out, reply, json.Deterministic(true)); err != nil {
		return err
	}
	// Flush reports what these writes would.
	_ = w.out.WriteByte('\n')
	for _, bytes := range tail {
		_, _ = w.out.Write(bytes)
	}
	return w.out.Flush()
}

func graphArrays(g *models.Graph, columns int) []array {
	edges := make([]int32, 0, 3*len(g.Edges))
	for _, e := range g.Edges {
		edges = append(edges, e.From, e.To, int32(e.Type))
	}
	return []array{floats("node", g.Features, g.Nodes, columns), ints("edge", edges, len(g.Edges), 3)}
}

// A batch joins the observations of all slots. It keeps its memory from one reply to the next.
type batch struct {
	counts, nodes, tables, resources []int32
	candidate, global, stage         []float32
}

func (b *batch) arrays(s *server) []array {
	*b = batch{b.counts[:0], b.nodes[:0], b.tables[:0], b.resources[:0], b.candidate[:0], b.global[:0], b.stage[:0]}
	features := &s.Features
	idle := &models.Observation{Global: make([]float32, len(features.Global))}
	rows := 0 // in stage
	for i := range s.slots {
		o := s.slots[i].observation
		if o == nil {
			o = idle
		}
		b.counts = append(b.counts, int32(len(o.Candidates)))
		b.candidate, b.global = append(b.candidate, o.Features...), append(b.global, o.Global...)
		for _, c := range o.Candidates {
			b.nodes = append(b.nodes, c.Node)
		}
		if s.Stages {
			rows = b.addStages(o, rows, len(features.Stage))
		}
	}
	arrays := []array{
		ints("count", b.counts, len(b.counts)),
		ints("candidate_node", b.nodes, len(b.nodes)),
		floats("candidate", b.candidate, len(b.nodes), len(features.Candidate)),
		floats("global", b.global, len(b.counts), len(features.Global)),
	}
	if !s.Stages {
		return arrays
	}
	return append(arrays,
		ints("resources", b.resources, len(b.counts)),
		ints("candidate_stage", b.tables, len(b.nodes)),
		floats("stage", b.stage, rows, len(features.Stage)))
}

// addStages adds an observation's tables after so many rows, and returns how many there are then.
func (b *batch) addStages(o *models.Observation, rows, columns int) int {
	resources := o.Resources
	if len(o.Stages) == 0 {
		resources = 0
	}
	for _, c := range o.Candidates {
		b.tables = append(b.tables, int32(rows)+c.Table*int32(resources))
	}
	b.resources, b.stage = append(b.resources, int32(resources)), append(b.stage, o.Stages...)
	return len(b.stage) / max(columns, 1)
}
