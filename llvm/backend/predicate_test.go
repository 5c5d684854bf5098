package backend

import (
	"testing"

	"slotwise/llvm/mir"
	"slotwise/llvm/target"
)

func TestAPredicatedWriteKeepsTheOldValueWhetherLLVMSaysSoOrNot(t *testing.T) {
	const (
		ifEqual   = "$r0 = t2MOVi 1, 0, $cpsr, $noreg"
		otherwise = "$r0 = t2MOVi 2, 1, $cpsr, $noreg"
	)
	arm := target.Arm()
	for _, test := range []struct {
		code       []string
		kept, read []string
	}{
		{code: []string{"$r0 = t2MOVi 1, 14, $noreg, $noreg"}},
		{code: []string{ifEqual}, kept: []string{"r0"}},
		{code: []string{ifEqual, otherwise}},
		{code: []string{ifEqual, "$r1 = tMOVr $r0, 0, $cpsr"}, kept: []string{"r0", "r1"}},
		{code: []string{ifEqual, "$r1 = tMOVr $r0, 1, $cpsr"}, kept: []string{"r0", "r1"}, read: []string{"r0"}},
		{
			code: []string{ifEqual, "t2CMPri $r2, 0, 0, $cpsr, implicit-def $cpsr", otherwise},
			kept: []string{"r0", "cpsr"}, read: []string{"cpsr"},
		},
	} {
		var parts []*Instruction
		for _, text := range test.code {
			source, err := mir.ParseInstruction(text)
			if err != nil {
				t.Fatal(err)
			}
			in, err := lookUp(arm, source)
			if err != nil {
				t.Fatal(err)
			}
			parts = append(parts, in)
		}
		if kept, read := predication(parts); kept != arm.Set(test.kept...) || read != arm.Set(test.read...) {
			t.Errorf("%q keeps %v and reads %v, and should keep %v and read %v", test.code, kept, read, test.kept, test.read)
		}
	}
}
