// Package verifytest measures the validator on seeded faults. Whether a fault changes anything is judged by running
// the code under qemu, which owes nothing to the validator.
package verifytest

import (
	"bytes"
	_ "embed" // for the C programs
	"encoding/binary"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slotwise/internal/llvmtest"
	"slotwise/llvm"
	"slotwise/llvm/mir"
	"slotwise/llvm/verify"
)

var (
	//go:embed testdata/subjects.c
	subjects []byte
	//go:embed testdata/driver.c
	driver []byte

	faultSeed = flag.Uint64("fault-seed", 1, "the seed of the faults")
	faults    = flag.Int("faults", 20, "how many faults that change a result to seed, for each CPU")
)

// CPU says how to build and run code for one.
type CPU struct {
	Triple, Name string
	Emulator     string // what follows "qemu-" in a command
	Flags        string // for llc
	Leaves       string // the pass after which machine IR leaves llc
	Returns      string // and after which it comes back
}

// Subjects is some functions, as llc left them.
type Subjects struct {
	*mir.File
	Validator *verify.Module

	cpu                CPU
	llc, clang, linker llvm.Tool
	emulator           []string
	folder             string
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// New compiles the subjects.
func New(t *testing.T, cpu CPU) *Subjects {
	s := &Subjects{
		cpu: cpu, folder: t.TempDir(),
		llc: llvmtest.Tool(t, "llc"), clang: llvmtest.Tool(t, "clang"), linker: llvmtest.Tool(t, "ld.lld"),
	}
	module := s.compile(t, subjects, "-O2", "-S", "-emit-llvm", "-o", "-")
	s.File = must(mir.Parse(string(must(s.runLLC(t, module, "-stop-after="+cpu.Leaves))(t))))(t)
	s.Validator = must(verify.NewModule(s.IR()))(t)
	return s
}

func (s *Subjects) compile(t *testing.T, source []byte, flags ...string) []byte {
	flags = append(flags, "--target="+s.cpu.Triple, "-mcpu="+s.cpu.Name, "-w", "-xc", "-")
	flags = append(flags, "-ffreestanding", "-fno-pic", "-fwrapv", "-fno-optimize-sibling-calls")
	if strings.HasPrefix(s.cpu.Triple, "hexagon") {
		flags = append(flags, "-G0") // nothing sets up small data
	}
	return must(s.clang.Run(t.Context(), source, flags...))(t)
}

func (s *Subjects) runLLC(t *testing.T, input []byte, flags ...string) ([]byte, error) {
	common := []string{"-O2", "-mcpu=" + s.cpu.Name, "-enable-pipeliner=false"}
	return s.llc.Run(t.Context(), input, slices.Concat(common, strings.Fields(s.cpu.Flags), flags)...)
}

// Mutant is a subject with a fault in it.
type Mutant struct {
	Subject int
	Code    *mir.Function
	Fault   string
}

// module returns machine IR in which each mutant is a function of its own, listed in the array subjects.
func (s *Subjects) module(mutants []Mutant) []byte {
	file := mir.File{}
	var definitions, pointers []string
	for i, m := range mutants {
		old, name := s.Functions[m.Subject].Name, fmt.Sprint("mutant", i)
		at := strings.Index(s.Module, " @"+old+"(")
		start, end := strings.LastIndex(s.Module[:at], "\n"), at+strings.Index(s.Module[at:], "\n  }")
		definitions = append(definitions, s.Module[start:at]+" @"+name+s.Module[at+2+len(old):end]+"\n  }")
		pointers = append(pointers, "ptr @"+name)
		// The mark of failed instruction selection turns off llc's own verifier.
		file.Functions = append(file.Functions, m.Code.With(m.Code.Body, "name", name, "failedISel", "true"))
	}
	text := strings.TrimSuffix(s.Module, "...\n")
	for _, f := range s.Functions {
		at := strings.Index(text, " @"+f.Name+"(")
		text = text[:strings.LastIndex(text[:at], "\n")] + text[at+strings.Index(text[at:], "\n  }")+len("\n  }"):]
	}
	table := fmt.Sprintf("\n  @subjects = constant [%d x ptr] [%s]\n", len(pointers), strings.Join(pointers, ", "))
	file.Module = text + strings.Join(definitions, "") + table + "...\n"
	return []byte(file.String())
}

// outputs returns what each mutant prints, or "crash".
// It is "" for one that LLVM refuses, and so could never be emitted.
func (s *Subjects) outputs(t *testing.T, mutants []Mutant) []string {
	object, err := s.runLLC(t, s.module(mutants), "-x=mir", "-start-after="+s.cpu.Returns)
	if err == nil {
		target := []string{"--target=" + s.cpu.Triple, "-mcpu=" + s.cpu.Name}
		object, err = s.clang.Run(t.Context(), object, append(target, "-c", "-xassembler", "-", "-o", "-")...)
	}
	if err != nil && len(mutants) == 1 {
		return []string{""}
	}
	if err != nil {
		return append(s.outputs(t, mutants[:len(mutants)/2]), s.outputs(t, mutants[len(mutants)/2:])...)
	}
	program := filepath.Join(s.folder, "program")
	if err := os.WriteFile(program+".o", object, 0o666); err != nil {
		t.Fatal(err)
	}
	must(s.linker.Run(t.Context(), nil, "-static", program+".o", filepath.Join(s.folder, "driver.o"), "-o", program))(t)
	outputs, command := make([]string, len(mutants)), append(slices.Clip(s.emulator), program)
	for i := range mutants {
		emulator := exec.CommandContext(t.Context(), "sh",
			append([]string{"-c", `ulimit -c 0; exec "$@"`, "sh"}, command...)...)
		emulator.Stdin = bytes.NewReader(binary.LittleEndian.AppendUint32(nil, uint32(i)))
		output, err := emulator.Output()
		if outputs[i] = fmt.Sprintf("%x", output); err != nil || len(output) == 0 {
			outputs[i] = "crash"
		}
	}
	return outputs
}

// rightOutputs builds the driver, and returns what each subject prints as llc made it.
func (s *Subjects) rightOutputs(t *testing.T) []string {
	s.emulator = strings.Fields(s.cpu.Emulator)
	s.emulator[0] = llvmtest.Qemu(t, s.emulator[0])
	s.compile(t, driver, "-O1", "-fomit-frame-pointer", "-mllvm", "-enable-pipeliner=false",
		"-c", "-o", filepath.Join(s.folder, "driver.o"))
	originals := make([]Mutant, len(s.Functions))
	for i, f := range s.Functions {
		originals[i] = Mutant{Subject: i, Code: f}
	}
	outputs := s.outputs(t, originals)
	if slices.Contains(outputs, "") || slices.Contains(outputs, "crash") {
		t.Fatalf("llc's own code does not run: %q", outputs)
	}
	return outputs
}

// SeedFaults has mutate make mutants until enough of them print something else than llc's code, and requires the
// validator to reject 99% of those. mutate returns a nil Code if its fault does not apply.
func (s *Subjects) SeedFaults(t *testing.T, mutate func(random *rand.Rand, subject int) Mutant) {
	right, random := s.rightOutputs(t), rand.New(rand.NewPCG(*faultSeed, 0))
	var harmful, caught, harmless, harmlessRejected, refused int
	byFault, seen := map[string]int{}, map[string]bool{}
	for harmful < *faults {
		var batch []Mutant
		for len(batch) < min(*faults+10, 100) {
			if m := mutate(random, random.IntN(len(s.Functions))); m.Code != nil && !seen[m.Code.Body] {
				batch, seen[m.Code.Body] = append(batch, m), true
			}
		}
		for i, output := range s.outputs(t, batch) {
			m := batch[i]
			err := s.Validator.Function(s.Functions[m.Subject], m.Code)
			switch {
			case harmful == *faults:
			case output == "":
				refused++
			case output == right[m.Subject]:
				if harmless++; err != nil {
					harmlessRejected++
				}
			default:
				harmful, byFault[m.Fault] = harmful+1, byFault[m.Fault]+1
				if err != nil {
					caught++
				} else {
					t.Logf("missed in %s: %s\n%s", m.Code.Name, m.Fault, m.Code.Body)
				}
			}
		}
	}
	for _, fault := range slices.Sorted(maps.Keys(byFault)) {
		t.Logf("%4d %s", byFault[fault], fault)
	}
	t.Logf("rejected %d of %d; set aside %d that LLVM refuses, and %d that changed no output (it rejected %d of those)",
		caught, harmful, refused, harmless, harmlessRejected)
	if 100*caught < 99*harmful {
		t.Error("the validator rejects under 99% of the faults")
	}
}
