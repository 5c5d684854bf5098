package alias

import (
	"math/rand/v2"
	"testing"
)

func TestConflicts(t *testing.T) {
	for i, c := range []struct {
		store, load Access
		want        bool
	}{
		{Access{}, Access{}, true},
		{Access{Base: "p", Size: 4}, Access{Base: "p", Offset: 4, Size: 4}, false},
		{Access{Base: "p", Size: 8}, Access{Base: "p", Offset: 4, Size: 4}, true},
		{Access{Base: "p"}, Access{Base: "p", Offset: 4, Size: 4}, true},
		{Access{Base: "p", Size: 4}, Access{Base: "q", Offset: 4, Size: 4}, true},
		{Access{Object: "a"}, Access{Object: "ab"}, false},
		{Access{Object: "a"}, Access{Object: "a/b"}, true},
		{Access{Type: "char/int"}, Access{Type: "char/float"}, false},
		{Access{Type: "int", Base: "p", Size: 4}, Access{Type: "float", Base: "p", Size: 4}, true},
		{Access{Object: "a", Volatile: true}, Access{Object: "b", Volatile: true}, true},
	} {
		c.store.Write = true
		if c.store.Conflicts(&c.load) != c.want || c.load.Conflicts(&c.store) != c.want {
			t.Errorf("case %d: want %t", i, c.want)
		}
	}
}

// Whatever Order leaves out, the rest must imply, across the ends of its windows too.
func TestOrderKeepsEveryConflict(t *testing.T) {
	for seed, n := range []int{10, 40, 40, 200, 2*orderWindow + 100} {
		d := rand.New(rand.NewPCG(uint64(seed), 0))
		accesses := make([]*Access, n)
		for i := range accesses {
			base := []string{"a", "b", "c"}[d.IntN(3)]
			if d.IntN(100) < 95 {
				write, object := d.IntN(100) < 30, []string{base, base, ""}[d.IntN(3)]
				accesses[i] = &Access{Write: write, Object: object, Base: base, Offset: int64(d.IntN(40)), Size: 2}
			}
		}
		deps := Order(accesses)
		for from, a := range accesses {
			reach := make([]int, n) // one more than the longest path from there
			reach[from] = 1
			for _, dep := range deps {
				if reach[dep.From] > 0 {
					reach[dep.To] = max(reach[dep.To], reach[dep.From]+dep.Latency)
				}
			}
			for to := from + 1; a != nil && to < n; to++ {
				if b := accesses[to]; b != nil && a.Conflicts(b) && (reach[to] == 0 || a.Write && reach[to] < 2) {
					t.Fatalf("%d accesses: %d and %d are not ordered", n, from, to)
				}
			}
		}
		if len(deps) > 8*n {
			t.Errorf("%d dependences among %d accesses", len(deps), n)
		}
	}
}
