package backend_test

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"slotwise/internal/verifytest"
	"slotwise/llvm/backend"
	"slotwise/llvm/codegen"
	"slotwise/llvm/mir"
	"slotwise/llvm/target"
	"slotwise/llvm/verify"
)

func (p platform) subjects(t *testing.T) *verifytest.Subjects {
	const pass = "block-placement"
	subjects := verifytest.New(t,
		verifytest.CPU{Triple: p.triple, Name: p.cpu, Emulator: p.qemu, Leaves: pass, Returns: pass})
	for i, f := range subjects.Functions {
		subjects.Functions[i] = f.With(backend.WithImplicitOperands(p.family(nil).Description(), f.Body))
	}
	return subjects
}

func TestEachMoveKeepsWhatAFunctionDoes(t *testing.T) {
	const optional = codegen.Moves | codegen.Pipelining | codegen.Splitting
	made := map[string]bool{}
	eachPlatform(t, platforms, func(t *testing.T, p platform) {
		subjects := p.subjects(t)
		improve := must(backend.Improver(subjects.File))(t)
		for seed, f := range subjects.Functions {
			var plain string
			for _, move := range []struct {
				name string
				part codegen.Parts
			}{
				{"reordering", 0}, {"motion", codegen.Moves}, {"pipelining", codegen.Pipelining},
				{"splitting", codegen.Splitting},
			} {
				code := improve(p.family, f, uint32(seed), optional&^move.part)
				if err := subjects.Validator.Function(f, code); err != nil {
					t.Errorf("%s in %s: %v\n%s", move.name, f.Name, err, code.Body)
				}
				if made[move.name] = made[move.name] || code.Body != plain; move.part == 0 {
					plain = code.Body
				}
			}
		}
	})
	for move, changed := range made {
		if !changed {
			t.Errorf("%s changed nothing", move)
		}
	}
}

// The faults in what an architecture tells the moves.
const (
	wrongOffset  = "a rebased access has a wrong offset"
	wrongStep    = "an added constant is misread"
	wrongAddress = "accesses are taken to be apart"
	wrongCopy    = "a copy goes the wrong way"
	notInverted  = "a branch is not inverted"
	halfSplit    = "half of a split instruction is lost"
	speculated   = "any access may be speculated"
	notSaved     = "callee-saved registers are taken as free"
)

// liar is an architecture with one fault.
type liar struct {
	backend.Architecture
	fault string
}

func (l liar) Offset(in *backend.Instruction, bytes int64) (string, int64, bool) {
	if address, _ := l.Architecture.Address(in); l.fault == wrongOffset && bytes != address.Offset {
		bytes += address.Bytes
	}
	return l.Architecture.Offset(in, bytes)
}

func (l liar) Sum(in *backend.Instruction) (backend.Sum, bool) {
	sum, known := l.Architecture.Sum(in)
	if l.fault == wrongStep {
		sum.Constant *= 2
	}
	return sum, known
}

func (l liar) Address(in *backend.Instruction) (backend.Address, bool) {
	address, known := l.Architecture.Address(in)
	if l.fault == wrongAddress && known && address.Step == 0 && in.Opcode.Is(target.Store) {
		address.Offset, address.Immediate = address.Offset+1024, 0
	}
	return address, known
}

func (l liar) Copy(to, from *target.Register) (string, bool) {
	if l.fault == wrongCopy {
		to, from = from, to
	}
	return l.Architecture.Copy(to, from)
}

func (l liar) Invert(branch *backend.Instruction) (string, bool) {
	text, ok := l.Architecture.Invert(branch)
	if l.fault == notInverted {
		text = branch.Opcode.Name + " " + branch.OperandText(0)
	}
	return text, ok
}

func (l liar) Split(in *backend.Instruction) []string {
	pieces := l.Architecture.Split(in)
	if l.fault == halfSplit && pieces != nil {
		return pieces[:1]
	}
	return pieces
}

func (l liar) Mobility(in *backend.Instruction) backend.Mobility {
	if _, isAccess := l.Address(in); l.fault == speculated && isAccess {
		return backend.Free
	}
	return l.Architecture.Mobility(in)
}

func (l liar) Convention() backend.Convention {
	convention := l.Architecture.Convention()
	if l.fault == notSaved {
		convention.Scratch, convention.Preserved = slices.Concat(convention.Preserved, convention.Scratch), nil
	}
	return convention
}

// The faults in what the moves are told of a function, and in what they make of it.
const (
	wrongAlias    = "loads are taken to meet no store"
	wrongLiveness = "a call or a return is taken to read nothing"
	swapped       = "a dependence is ignored"
	lost          = "an instruction is lost"
	misnamed      = "one use is not renamed"
)

var (
	loadOperand  = regexp.MustCompile(`from %ir\.[^,)]*`)
	passed       = regexp.MustCompile(`, implicit (killed )?\$(w0|x0|r0|x10)\b`)
	dataRegister = regexp.MustCompile(`\$[wxr]1[0-2]\b|\$[wr][0-6]\b`)
)

// spoil makes a fault at one plain instruction of some code, or returns nil.
func spoil(code *mir.Function, fault string, random *rand.Rand) *mir.Function {
	blocks, _ := code.Blocks()
	b := blocks[random.IntN(len(blocks))]
	isPlain := func(in *mir.Instruction) bool {
		return in.Opcode != "BUNDLE" && !strings.Contains(in.Text, "%bb.") && !strings.Contains(in.Text, "frame-") &&
			(len(in.Memory) > 0 || len(in.Operands) > 0 && in.Operands[0].Def)
	}
	if len(b.Instructions) < 2 {
		return nil
	}
	i := random.IntN(len(b.Instructions) - 1)
	in, next := b.Instructions[i], b.Instructions[i+1]
	switch old, other := dataRegister.FindAllString(in.Text, -1), dataRegister.FindString(next.Text); {
	case !isPlain(in) || !isPlain(next):
		return nil
	case fault == swapped:
		b.Instructions[i], b.Instructions[i+1] = next, in
	case fault == lost:
		b.Instructions = slices.Delete(b.Instructions, i, i+1)
	case old == nil || other == "" || other[1] != old[len(old)-1][1]:
		return nil
	default:
		at := strings.LastIndex(in.Text, old[len(old)-1])
		in.Text = in.Text[:at] + other + in.Text[at+len(old[len(old)-1]):]
	}
	return code.With(mir.Body(blocks))
}

func TestTheValidatorRejectsFaultyMoves(t *testing.T) {
	faults := []string{
		wrongOffset, wrongStep, wrongAddress, wrongCopy, notInverted, halfSplit, speculated, notSaved,
		wrongAlias, wrongLiveness, swapped, lost, misnamed,
	}
	eachPlatform(t, platforms, func(t *testing.T, p platform) {
		subjects := p.subjects(t)
		improve := must(backend.Improver(subjects.File))(t)
		subjects.SeedFaults(t, func(random *rand.Rand, subject int) verifytest.Mutant {
			fault, code := faults[random.IntN(len(faults))], subjects.Functions[subject]
			switch fault {
			case wrongAlias:
				code = code.With(loadOperand.ReplaceAllString(code.Body, "from jump-table"))
			case wrongLiveness:
				code = code.With(passed.ReplaceAllString(code.Body, ""))
			}
			family := func(features []string) backend.Architecture { return liar{p.family(features), fault} }
			if code = improve(family, code, random.Uint32(), 0); fault == swapped || fault == lost ||
				fault == misnamed {
				code = spoil(code, fault, random)
			}
			return verifytest.Mutant{Subject: subject, Code: code, Fault: fault}
		})
	})
}

func TestAFunctionThatFailsKeepsLLVMsCode(t *testing.T) {
	module := u74.load(t, `int f(int *p, int n) {
		int s = 0;
		for (int i = 0; i < n; i++) s = s * 7 + p[i] * p[i + 9];
		return s;
	}`)
	family := func(features []string) backend.Architecture { return liar{u74.family(features), wrongOffset} }
	result := must(backend.Compile(t.Context(), family, module, codegen.Options{Effort: 1}))(t)
	if f := result.Functions[0]; f.Understood || !strings.HasPrefix(f.Kept, verify.Rejected) {
		t.Errorf("the outcome is %+v", f)
	}
	exempt := must(backend.Compile(t.Context(), u74.family, module, codegen.Options{Effort: 1, Exempt: []string{"f"}}))(t)
	if string(result.Assembly) != string(exempt.Assembly) || len(result.Warnings) > 0 {
		t.Errorf("it emits\n%s\nwith the warnings %q", result.Assembly, result.Warnings)
	}
}
