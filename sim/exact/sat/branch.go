package sat

// brancher picks decisions: first the variables most active in recent conflicts,
// each with the value that it last had, and then the preferred literals.
type brancher struct {
	activity []float64
	step     float64
	last     []Lit   // by variable: its literal that was last true
	heap     []int32 // the unassigned variables that a conflict has touched, and some assigned ones
	place    []int32 // by variable: one more than its index in heap, or 0

	preferred     []Lit
	nextPreferred int32
}

const (
	activityGrowth = 1.05
	maxActivity    = 1e100
)

func (b *brancher) initBrancher(vars int) {
	b.activity = make([]float64, vars)
	b.last = make([]Lit, vars)
	b.place = make([]int32, vars)
	b.step = 1
}

// decide assigns one more variable, and reports whether any was left.
func (s *Solver) decide() bool {
	choice := True
	for len(s.heap) > 0 && s.value[choice] != 0 {
		choice = s.last[s.pop()]
		s.Work += 16
	}
	for ; s.value[choice] != 0; s.nextPreferred++ {
		if int(s.nextPreferred) == len(s.preferred) {
			return false
		}
		if l := s.preferred[s.nextPreferred]; s.value[l] == 0 {
			choice = l
			break
		}
	}
	s.marks = append(s.marks, level{trail: int32(len(s.trail)), preferred: s.nextPreferred})
	s.assign(choice, decided)
	return true
}

func (b *brancher) unassigned(l Lit) {
	v := l.variable()
	if b.activity[v] == 0 {
		return
	}
	b.last[v] = l
	if b.place[v] == 0 {
		b.heap = append(b.heap, v)
		b.raise(v, int32(len(b.heap)-1))
	}
}

// bump credits an assigned variable with a conflict.
func (b *brancher) bump(v int32) {
	b.activity[v] += b.step
	if b.place[v] != 0 {
		b.raise(v, b.place[v]-1)
	}
}

func (b *brancher) decay() {
	b.step *= activityGrowth
	if b.step > maxActivity {
		for v := range b.activity {
			b.activity[v] /= maxActivity
		}
		b.step /= maxActivity
	}
}

// raise puts v at index i of the heap, or above it.
func (b *brancher) raise(v, i int32) {
	for ; i > 0 && b.activity[b.heap[(i-1)/2]] < b.activity[v]; i = (i - 1) / 2 {
		b.heap[i] = b.heap[(i-1)/2]
		b.place[b.heap[i]] = i + 1
	}
	b.heap[i], b.place[v] = v, i+1
}

func (b *brancher) pop() int32 {
	size := int32(len(b.heap) - 1)
	top, v, i := b.heap[0], b.heap[size], int32(0)
	for child := int32(1); child < size; child = 2*i + 1 {
		if child+1 < size && b.activity[b.heap[child+1]] > b.activity[b.heap[child]] {
			child++
		}
		if b.activity[b.heap[child]] <= b.activity[v] {
			break
		}
		b.heap[i] = b.heap[child]
		b.place[b.heap[i]] = i + 1
		i = child
	}
	b.heap[i], b.place[v] = v, i+1
	b.heap, b.place[top] = b.heap[:size], 0
	return top
}
