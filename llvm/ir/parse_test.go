package ir_test

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm/ir"
)

func sample(t testing.TB) ([]byte, *ir.Module) {
	t.Helper()
	text, err := os.ReadFile("testdata/sample.ll")
	if err != nil {
		t.Fatal(err)
	}
	m, err := ir.Parse("sample.ll", text)
	if err != nil {
		t.Fatal(err)
	}
	return text, m
}

func TestParse(t *testing.T) {
	text, m := sample(t)
	var got []string
	for _, block := range m.Functions[0].Blocks {
		for _, in := range block.Instructions {
			got = append(got, fmt.Sprint(in.Line, block.Label, " ", in.Opcode, in.Callee, in.Flags, len(in.Operands), in.Locals, in.Labels, in.Attached("!tbaa")))
		}
	}
	const want = `12%2 getelementptr[inbounds nuw] 4 [%0 %1] []
13%2 load[volatile] 1 [%3] []!0
14%2 switch[] 3 [%4] [%exit %cleanup %5]
20%5 phi[] 2 [%7] [%2 %5]
21%5 add[nuw nsw] 2 [%6] []
22%5 call@print[tail noundef range(i32 0, 9)] 3 [%0] []
23%5 callasm[] 1 [%8] []
24%5 icmp[samesign ult] 2 [%7 %1] []
25%5 br[] 1 [%9] [%5 %cleanup]
27%cleanup invoke@print[] 1 [] [%exit %pad]
30%pad landingpad[] 0 [] []
32%pad resume[] 1 [%11] []
34%exit ret[] 1 [] []`
	if strings.Join(got, "\n") != want {
		t.Errorf("got:\n%s", strings.Join(got, "\n"))
	}
	if f := m.Functions[0]; !m.HasAttr(f.Attrs, "nofree") || m.HasAttr(f.Attrs, "free") || len(f.Params[0].Attrs) != 3 || len(m.Node("!1")) != 3 {
		t.Errorf("attributes %q, parameters %v, node %q", f.Attrs, f.Params, m.Node("!1"))
	}
	if m.Globals["@table"].Type.Len != 4 || !m.Globals["@table"].Constant || m.Globals["@other"] != nil {
		t.Errorf("globals: %v", m.Globals)
	}
	windows, err := ir.Parse("sample.ll", bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n")))
	if err != nil || windows.String() != m.String() {
		t.Errorf("CRLF changed the module: %v", err)
	}
}

func TestLayout(t *testing.T) {
	_, m := sample(t)
	for text, want := range map[string][2]int64{ // the size, and the offset of field 1
		"%struct.s": {24, 2}, "%packed": {25, 1}, "{ i1, i48, half }": {24, 8}, "{ i8, <3 x float> }": {32, 16},
	} {
		in, err := ir.ParseInstruction("%p = getelementptr " + text + ", ptr %q, i64 %i, i32 1")
		if err != nil {
			t.Fatal(err)
		}
		if indices, offset, ok := m.Indices(in); !ok || len(indices) != 1 || [2]int64{indices[0].Size, offset} != want {
			t.Errorf("%s: indices %v and offset %d", text, indices, offset)
		}
	}
}

func TestPrintedModuleIsTheSameToLLVM(t *testing.T) {
	opt := llvmtest.Tool(t, "opt")
	text, m := sample(t)
	var forms [2][]byte
	for i, input := range [][]byte{text, []byte(m.String())} {
		var err error
		if forms[i], err = opt.Run(t.Context(), input, "-S", "-passes=strip"); err != nil {
			t.Fatal(err)
		}
	}
	if !bytes.Equal(forms[0], forms[1]) {
		t.Errorf("printed:\n%s", m)
	}
}

func TestMistakes(t *testing.T) {
	const open = "define void @f(i32 %a) {\n"
	for text, want := range map[string]string{
		"int main() {}":                               `f.ll:1: this is not LLVM IR`,
		open + "  %x = ad i32 1, 2\n":                 `f.ll:2: unknown instruction "ad"; did you mean "add"?`,
		open + "  %x = add i32 1\n":                   `f.ll:2: expected ",", found the end of the line`,
		open + "\n  %x = add i32 1, 2\n}":             `f.ll:4: block %0 ends with no terminator`,
		open + "  %a = add i32 1, 2\n  ret void\n}":   `f.ll:2: %a is defined twice`,
		open + "  ret i32 %b\n}":                      `f.ll:2: function @f has no value %b`,
		open + "  br label %a\n}":                     `f.ll:2: function @f has no block %a`,
		open + "  ret void\n":                         `f.ll:1: the file ends inside function @f`,
		"%t = type " + strings.Repeat("{", 1_000_000): `f.ll:1: types nest deeper than the limit`,
	} {
		if _, err := ir.Parse("f.ll", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.60q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	text, _ := sample(f)
	f.Add(text)
	f.Fuzz(func(t *testing.T, text []byte) {
		m, err := ir.Parse("f.ll", text)
		if err != nil {
			return
		}
		for name := range m.Metadata {
			m.Node(name)
		}
		for _, function := range m.Functions {
			for _, in := range function.Definitions() {
				if same, err := in.Rename(func(name string) string { return name }); err != nil || same.Text != in.Text {
					t.Errorf("%q does not survive renaming: %v", in.Text, err)
				}
			}
		}
	})
}
