package verify_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slotwise/llvm/mir"
	"slotwise/llvm/verify"
)

func readFile(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func newModule(t *testing.T, triple string) *verify.Module {
	module, err := verify.NewModule(fmt.Sprintf("target triple = %q\n%s", triple, readFile(t, "testdata/module.ll")))
	if err != nil {
		t.Fatal(err)
	}
	return module
}

const frame = `
frameInfo:
  stackSize: 16
fixedStack: []
stack:
  - { id: 0, name: '', type: spill-slot, offset: -16, size: 4, alignment: 4 }
`

// function makes machine IR of a body. A first line "table A B" gives it a jump table with those blocks.
func function(body string) *mir.Function {
	head := frame
	if rest, found := strings.CutPrefix(body, "table "); found {
		blocks, _, _ := strings.Cut(rest, "\n")
		head += "jumpTable:\n  entries:\n    - id: 0\n      blocks: [ '" +
			strings.Join(strings.Fields(blocks), "', '") + "' ]\n"
		body = rest[len(blocks)+1:]
	}
	if !strings.HasPrefix(body, "bb.") {
		body = "bb.0:\n" + body
	}
	return &mir.Function{Name: "f", Head: head, Body: body}
}

// Each file in testdata is named for a triple. A case opens with "== title" and the original code. Each rewriting of
// it opens with "-- same", or with "-- " and part of the error that it must get.
func TestCases(t *testing.T) {
	paths, _ := filepath.Glob("testdata/*.txt")
	if len(paths) == 0 {
		t.Fatal("no cases")
	}
	for _, path := range paths {
		triple := strings.TrimSuffix(filepath.Base(path), ".txt")
		module := newModule(t, triple)
		for _, entry := range strings.Split(readFile(t, path), "== ")[1:] {
			title, rest, _ := strings.Cut(entry, "\n")
			versions := strings.Split(rest, "\n-- ")
			t.Run(triple+"/"+title, func(t *testing.T) {
				original := function(versions[0])
				for i, version := range append([]string{"same\n" + versions[0]}, versions[1:]...) {
					want, body, _ := strings.Cut(version, "\n")
					err := module.Function(original, function(body))
					if (err == nil) != (want == "same") || err != nil && !strings.Contains(err.Error(), want) {
						t.Errorf("rewriting %d gives %v, want %q", i, err, want)
					}
				}
			})
		}
	}
}

// A chain of tests, each of which leaves: no random walk gets to the end of it.
func TestEveryEdgeIsTaken(t *testing.T) {
	const tests = 150
	chain := func(last int) *mir.Function {
		var body strings.Builder
		for i := range tests {
			fmt.Fprintf(&body, "bb.%d:\nsuccessors: %%bb.%d, %%bb.999\n$x10 = ADDI $x0, %d\nBEQ $x10, $x11, %%bb.999\n",
				i, i+1, i)
		}
		fmt.Fprintf(&body, "bb.%d:\nsuccessors: %%bb.999\n$x10 = ADDI $x0, %d\nbb.999:\nPseudoRET implicit $x10\n",
			tests, last)
		return function(body.String())
	}
	module := newModule(t, "riscv64")
	coverage, err := module.Check(chain(-1), chain(-1))
	if err != nil || coverage.Edges != 4*tests || coverage.Reached != coverage.Edges {
		t.Errorf("%+v, %v", coverage, err)
	}
	if module.Function(chain(-1), chain(-2)) == nil {
		t.Error("a fault at the end is missed")
	}
}

// The original has one exit, so only the edges of the rewritten code can lead a path to the last of these.
func TestEachExitOfAnUnrolledLoopIsTaken(t *testing.T) {
	const copies, step = 24, "$x10 = MUL $x10, $x12\n$x11 = ADDI $x11, -1\n"
	original := function("bb.0:\nsuccessors: %bb.0, %bb.1\n" + step +
		"BNE $x11, $x0, %bb.0\nbb.1:\nPseudoRET implicit $x10\n")
	unrolled := func(lastExit string) *mir.Function {
		return function(strings.Repeat(step+"BEQ $x11, $x0, %bb.1\n", copies) + step + "BNE $x11, $x0, %bb.0\n" +
			lastExit + "bb.1:\nPseudoRET implicit $x10\n")
	}
	module := newModule(t, "riscv64")
	if err := module.Function(original, unrolled("")); err != nil {
		t.Error(err)
	}
	if module.Function(original, unrolled("$x10 = ADDI $x10, 1\n")) == nil {
		t.Error("a fault on the last exit is missed")
	}
}

func TestEmittedChecksTheFinalCodeWhereItCan(t *testing.T) {
	const right, wrong = "$r0 = t2ADDri $r1, 1, 14, $noreg, $noreg", "$r0 = t2ADDri $r1, 2, 14, $noreg, $noreg"
	const tailPredicated, end = "$lr = MVE_DLSTP_32 $r2\n", "\ntBX_RET 14, $noreg, implicit $r0\n"
	const messages = `warning: first
# *** IR Dump After ARM Low Overhead Loops pass (arm-low-overhead-loops) ***:
# Machine code for function f: NoPHIs
Function Live Ins: $r1

bb.0 (%%ir-block.1):
; predecessors:
  %s, debug-location !4; a.c:3:2%s
# End machine code for function f.

warning: second
`
	module := newModule(t, "thumbv8.1m.main")
	for _, c := range []struct {
		handed, final string
		same          bool
	}{
		{right, right, true},
		{right, wrong, false},
		{right, tailPredicated + right, true},
		{wrong, tailPredicated + wrong, false},
	} {
		dump, rest := verify.ReadDump(fmt.Appendf(nil, messages, c.final, end))
		err := module.Emitted(function(right+end), function(c.handed+end), dump)
		if (err == nil) != c.same || string(rest) != "warning: first\nwarning: second\n" {
			t.Errorf("%+v: %v, with the messages %q", c, err, rest)
		}
	}
	if module.Emitted(function(right+end), function(right+end), nil) == nil {
		t.Error("code that llc does not show passes")
	}
}

func TestAnUnknownTargetIsRefused(t *testing.T) {
	if _, err := verify.NewModule(`target triple = "mips-linux"`); err == nil ||
		!strings.Contains(err.Error(), "mips") {
		t.Error(err)
	}
}

func TestTheAssemblyMustBeWhatWasChecked(t *testing.T) {
	code := function(`bb.0:
  J2_loop0i %bb.1, 9
bb.1:
  BUNDLE 0 {
    $p0 = C2_cmpgti $r1, -5
    $d1 = L2_ploadrdfnew_io $p0, $r0, 8
    ENDLOOP0 %bb.1
  }
  PS_jmpret $r31
`)
	const assembly = `	.type	f,@function
f:
	{
		loop0(.LBB0_1,#9)
	}
.LBB0_1: // r7
	{
		if (!p0.new) r3:2 = memd(r0+#8)
		p0 = cmp.gt(r1,#-5)
	} :endloop0
.LBB0_2:
	{
		jumpr r31
	}
.Lfunc_end0:
`
	check := func(text string) error { return verify.HexagonAssembly([]*mir.Function{code}, []byte(text)) }
	if err := check(assembly); err != nil {
		t.Error(err)
	}
	for old, changed := range map[string]string{
		"(.LBB0_1": "(.LBB0_2", "#8": "#16", "r3:2": "r5:4", "!p0": "p0", ".new": "", " :endloop0": "",
		"\t\tp0 =": "\t}\n\t{\n\t\tp0 =", "\n.Lfunc_end0": "\n\t{\n\t\tnop\n\t}\n.Lfunc_end0",
	} {
		if check(strings.Replace(assembly, old, changed, 1)) == nil {
			t.Errorf("%q in place of %q is missed", changed, old)
		}
	}
}

// Each row has the operands of a store and of the load after it, and whether the load may go first.
func TestAliasFacts(t *testing.T) {
	module := newModule(t, "riscv64")
	for _, c := range []struct {
		store, load string
		apart       bool
	}{
		{"%ir.p", "%ir.q", false},
		{"%ir.p", "@words", false},
		{"@bytes", "@words", true},
		{"@words", "`ptr getelementptr (i8, ptr @words, i64 4)`", false},
		{"%ir.p", "@fixed", true},
		{"%ir.p", "constant-pool", true},
		{"%ir.p", "%ir.only", true},
		{"%ir.either", "%ir.only", false},
		{"%ir.either", "@bytes", true},
		{"%ir.loaded", "%ir.hidden", true},
		{"%ir.loaded", "%ir.leaked", false},
		{"%ir.p", "%ir.leaked", true},
		{"%ir.loaded", "%stack.0", true},
		{"%stack.0", "%stack.0", false},
		{"%ir.p, !tbaa !6", "%ir.q, !tbaa !7", true},
		{"%ir.p, !tbaa !6", "%ir.q, !tbaa !5", false},
		{"%ir.p, !tbaa !6", "%ir.q, !tbaa !9", false},
		{"%ir.p, !tbaa !8", "%ir.q, !tbaa !9", true},
		{"%ir.p, !tbaa !6", "%ir.q", false},
		{"%ir.p, !alias.scope !12", "%ir.q, !noalias !12", true},
		{"%ir.p, !alias.scope !12", "%ir.q, !alias.scope !12", false},
	} {
		store := "SW $x13, $x11, 0 :: (store (s32) into " + c.store + ")\n"
		load := "$x10 = LW $x12, 0 :: (load (s32) from " + c.load + ")\n"
		const end = "PseudoRET implicit $x10\n"
		if err := module.Function(function(store+load+end), function(load+store+end)); (err == nil) != c.apart {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
