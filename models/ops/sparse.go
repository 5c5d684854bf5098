package ops

import "math"

// Sparse is a matrix in compressed rows: each row lists rows of a source, and a weight for each.
// Call Reset first.
type Sparse struct {
	starts  []int32 // row i has the entries from starts[i] to starts[i+1]
	index   []int32
	weights []float32
	sources int // how many rows a source needs
}

// Reset removes every row.
func (s *Sparse) Reset() {
	s.starts = append(s.starts[:0], 0)
	s.index = s.index[:0]
	s.weights = s.weights[:0]
	s.sources = 0
}

// Pick adds a row that selects one row of the source, or none if source is negative.
func (s *Sparse) Pick(source int32) {
	if source >= 0 {
		s.index = append(s.index, source)
		s.weights = append(s.weights, 1)
		s.sources = max(s.sources, int(source)+1)
	}
	s.starts = append(s.starts, int32(len(s.index)))
}

func (s *Sparse) rows() int { return len(s.starts) - 1 }

// Segments divides a matrix's rows into runs. Call Reset first.
type Segments struct {
	starts []int32
}

// Reset removes every segment.
func (s *Segments) Reset() { s.starts = append(s.starts[:0], 0) }

// Add appends a segment of so many rows.
func (s *Segments) Add(rows int) {
	end := s.Rows() + rows
	if rows < 0 || end > math.MaxInt32 {
		panic("ops: a segment's length is out of range")
	}
	s.starts = append(s.starts, int32(end))
}

// Len returns the number of segments.
func (s *Segments) Len() int { return len(s.starts) - 1 }

// Rows returns the number of rows in all segments.
func (s *Segments) Rows() int { return int(s.starts[len(s.starts)-1]) }

// Span returns segment i's first row, and the row after its last.
func (s *Segments) Span(i int) (first, end int) { return int(s.starts[i]), int(s.starts[i+1]) }

// Link lets node Target read node Source.
type Link struct {
	Target, Source, Type int32
}

// Relation says which nodes each node reads.
type Relation struct {
	Sparse
	targets, types []int32 // of each entry
}

// Build replaces the relation. Each node reads its sources in the order of links,
// and the weights are those of a graph convolution: 1/√(both nodes' numbers of sources).
func (r *Relation) Build(nodes int, links []Link) {
	r.index = resized(r.index, len(links))
	r.types = resized(r.types, len(links))
	r.weights = resized(r.weights, len(links))
	r.targets = resized(r.targets, len(links))
	starts := resized(r.starts, nodes+1)
	r.starts, r.sources = starts, nodes
	clear(starts)
	for _, link := range links {
		starts[:nodes][link.Target]++
	}
	for i := range nodes {
		starts[i+1] += starts[i]
	}
	for i := len(links) - 1; i >= 0; i-- {
		link := links[i]
		starts[link.Target]--
		e := starts[link.Target]
		r.targets[e] = link.Target
		r.index[e] = link.Source
		r.types[e] = link.Type
	}
	degree := func(node int32) float32 { return float32(max(starts[node+1]-starts[node], 1)) }
	for e, source := range r.index {
		r.weights[e] = 1 / Sqrt(degree(r.targets[e])*degree(source))
	}
}
