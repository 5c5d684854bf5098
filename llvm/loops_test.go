package llvm_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm"
	"slotwise/llvm/ir"
	"slotwise/sim"
	"slotwise/sim/modulo"
)

// outline shows each op's class and how many values it reads,
// then the dependences across iterations as FROM>TO@DISTANCE.
func outline(r *sim.Region) string {
	var words []string
	producer := map[string]int{}
	for i, op := range r.Ops {
		words = append(words, fmt.Sprint(op.Class, len(op.Use)))
		for _, value := range op.Def {
			producer[value] = i
		}
	}
	for _, dep := range r.Deps {
		if dep.Distance > 0 {
			words = append(words, fmt.Sprintf("%d>%d@%d", dep.From, dep.To, dep.Distance))
		}
	}
	for _, c := range r.Carried {
		words = append(words, fmt.Sprintf("phi:%d@%d", producer[c.From], c.Distance))
	}
	return strings.Join(words, " ")
}

func TestLoopsOfC(t *testing.T) {
	llvmtest.Tool(t, "clang")
	module, err := llvm.Load(t.Context(), "testdata/loops.c", append([]string{"--target=aarch64"}, llvm.LoopFlags...))
	if err != nil {
		t.Fatal(err)
	}
	loops, skipped, err := llvm.Loops(module, machine(t, ""))
	if err != nil {
		t.Fatal(err)
	}
	if len(skipped) != 1 || skipped[0].Reason != "it has a call" {
		t.Errorf("skipped %v", skipped)
	}
	want := map[string]string{
		"apart":     "load2 load2 mul2 store3 alu1 phi:4@1",
		"unknown":   "load2 alu1 store3 alu1 2>0@1 phi:3@1",
		"echo":      "alu2 load1 shift1 store3 alu1 3>1@5 phi:4@1",
		"histogram": "load2 load2 alu1 store3 alu1 3>1@1 phi:4@1",
		"strided":   "mul2 load2 alu1 store3 alu1 3>1@1 phi:4@1",
		"delay":     "load2 alu2 store3 alu1 phi:3@1 phi:1@2",
		"gated":     "load2 alu1 store4 alu1 phi:3@1",
		"nested":    "load2 alu1 load3 alu1 alu2 store4 alu2 alu3 alu1 phi:8@1 phi:7@1",
		"until":     "alu1 store3 alu1 load2 alu1 4>1@1 4>3@1 phi:3@1 phi:2@1",
		"rows":      "load2 alu2 alu1 phi:2@1 phi:1@1",
	}
	if len(loops) != len(want) {
		t.Errorf("%d loops", len(loops))
	}
	for _, r := range loops {
		if _, err := modulo.Lower(machine(t, ""), r); err != nil {
			t.Error(err)
		}
		if name := strings.TrimPrefix(r.Function, "testdata/loops.c:"); outline(r) != want[name] {
			t.Errorf("%s is %s, not %s", name, outline(r), want[name])
		}
	}
}

// Accesses that really meet, found by running the loop, are ordered by a path of no greater distance. No others are.
func TestDistancesAgreeWithRunningTheLoop(t *testing.T) {
	type access struct {
		offset, size int
		write        bool
	}
	random, m := rand.New(rand.NewPCG(1, 2)), machine(t, "")
	for range 300 {
		step, code := random.IntN(17)-8, ""
		accesses := make([]access, 2+random.IntN(5))
		for i := range accesses {
			a := access{random.IntN(24), 1 << random.IntN(3), random.IntN(2) == 0}
			accesses[i], code = a, code+fmt.Sprintf("%%a%d = getelementptr i8, ptr %%p, i64 %d\n", i, a.offset)
			if a.write {
				code += fmt.Sprintf("store i%d 0, ptr %%a%d\n", 8*a.size, i)
			} else {
				code += fmt.Sprintf("%%x%d = load i%d, ptr %%a%d\n", i, 8*a.size, i)
			}
		}
		uses := ""
		for i, a := range accesses {
			if !a.write {
				uses += fmt.Sprintf("%%y%d = freeze i%d %%x%d\n", i, 8*a.size, i)
			}
		}
		text := fmt.Sprintf(`define void @f(ptr %%s, i1 %%c) {
br label %%l
l:
%%p = phi ptr [%%s, %%0], [%%q, %%l]
%s%%q = getelementptr i8, ptr %%p, i64 %d
br i1 %%c, label %%l, label %%out
out:
%sret void
}`, code, step, uses)
		module, err := ir.Parse("f.ll", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		loops, _, err := llvm.Loops(module, m)
		if err != nil {
			t.Fatal(err)
		}
		meet := func(from, to, distance int) bool {
			a, b := accesses[from], accesses[to]
			b.offset += distance * step
			return (a.write || b.write) && a.offset < b.offset+b.size && b.offset < a.offset+a.size
		}
		const far, n = 1000, 6
		var path [n][n]int
		for i := range path {
			copy(path[i][:], slices.Repeat([]int{far}, n))
		}
		for _, dep := range loops[0].Deps {
			path[dep.From][dep.To] = min(path[dep.From][dep.To], dep.Distance)
			if !meet(dep.From, dep.To, dep.Distance) {
				t.Fatalf("%v is needless in\n%s", dep, text)
			}
		}
		for k := range n * n * n {
			via, from, to := k/(n*n), k/n%n, k%n
			path[from][to] = min(path[from][to], path[from][via]+path[via][to])
		}
		for from := range accesses {
			for to := range accesses {
				for distance := range 40 {
					if from != to && (distance > 0 || from < to) && meet(from, to, distance) &&
						path[from][to] > distance {
						t.Fatalf("%d meets %d at distance %d, and %v misses it in\n%s",
							from, to, distance, loops[0].Deps, text)
					}
				}
			}
		}
	}
}
