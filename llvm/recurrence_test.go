package llvm

import (
	"fmt"
	"testing"

	"slotwise/llvm/ir"
)

func TestReloads(t *testing.T) {
	const loop = `define void @f(ptr %%a, ptr %%b) {
entry:
  br label %%loop
loop:
  %%i = phi i64 [ 0, %%entry ], [ %%next, %%loop ]
  %%from = getelementptr i32, ptr %%a, i64 %%i
  %%x = load i32, ptr %%from
  %%at = getelementptr i32, ptr %s, i64 %%i
  %%to = getelementptr i8, ptr %%at, i64 %d
  store i32 %%x, ptr %%to
  %%next = add i64 %%i, %d
  br label %%loop
}
`
	for _, c := range []struct {
		array       string
		bytes, step int
		want        bool
	}{
		{"%a", 4, 1, true}, {"%a", 12, 1, true}, {"%a", 1, 1, true}, {"%a", -8, -1, true}, {"%a", 24, 2, true},
		{"%a", 0, 1, false}, {"%a", 16, 1, false}, {"%a", -4, 1, false}, {"%a", 4, 2, false}, {"%b", 4, 1, false},
	} {
		m, err := ir.Parse("f.ll", fmt.Appendf(nil, loop, c.array, c.bytes, c.step))
		if err != nil {
			t.Fatal(err)
		}
		f := m.Functions[0]
		if accesses := NewAccesses(m, f); accesses.Reloads(f.Blocks[1], 3) != c.want || accesses.Reloads(f.Blocks[0], 3) {
			t.Errorf("wrong for %+v", c)
		}
	}
}
