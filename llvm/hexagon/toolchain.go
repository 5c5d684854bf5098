package hexagon

import (
	"bytes"
	"context"
	"errors"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"slotwise/llvm"
	"slotwise/llvm/mir"
)

// lastPass is where machine IR leaves llc and comes back. Only printing follows it.
const lastPass = "livedebugvalues"

// llcDefaults come before the user's flags. Small data needs a linker script and start-up code that set GP.
var llcDefaults = []string{"-O2", "-hexagon-small-data-threshold=0", noPipeliner, noVectorIdioms}

// LLVM 22's software pipeliner miscompiles ordinary loops, of more kinds than can be listed.
const noPipeliner = "-enable-pipeliner=false"

// Its HVX idioms take a product that is shifted right for a fixed-point one, and keep bits that it should lose.
const noVectorIdioms = "-hvc-vi=false"

// Workarounds are the options of llc that keep it from miscompiling where Compile has no hand in the code.
var Workarounds = []string{noPipeliner, noVectorIdioms, "-disable-hexagon-hwloops"}

// noSpeculation keeps llc from running a floating-point op that the program would not.
var noSpeculation = []string{"-hexagon-eif=false", "-disable-machine-licm"}

const defaultCPU = "hexagonv67"

// flagsFor returns the flags of llc that clang would have used for a module.
func flagsFor(module []byte) []string {
	flags := []string{"-mcpu=" + defaultCPU}
	if cpu := targetCPU.FindSubmatch(module); cpu != nil {
		flags[0] = "-mcpu=" + string(cpu[1])
	}
	if bytes.Contains(module, []byte(`!"PIC Level"`)) {
		flags = append(flags, "-relocation-model=pic")
	}
	return flags
}

// toolchain runs LLVM.
type toolchain struct {
	llc, assembler llvm.Tool
	flags          []string // for every run of llc
}

func findToolchain(ctx context.Context, module []byte, llcFlags []string) (toolchain, error) {
	llc, err := llvm.Find(ctx, "llc")
	if err != nil {
		return toolchain{}, err
	}
	assembler, err := llvm.Find(ctx, "llvm-mc")
	return toolchain{llc, assembler, overriding(slices.Concat(llcDefaults, flagsFor(module)), llcFlags)}, err
}

// cpu is that of whatever names none of its own.
func (t toolchain) cpu() string {
	flag := t.flags[slices.IndexFunc(t.flags, func(flag string) bool { return optionName(flag) == "mcpu" })]
	_, name, _ := strings.Cut(flag, "=")
	return name
}

// overriding joins two lists of llc's flags. Where both set an option the second wins, since llc may refuse two.
func overriding(defaults, flags []string) []string {
	overridden := func(flag string) bool {
		return slices.ContainsFunc(flags, func(other string) bool { return optionName(other) == optionName(flag) })
	}
	return append(slices.DeleteFunc(slices.Clone(defaults), overridden), flags...)
}

func optionName(flag string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(flag, "-"), "=")
	if strings.TrimRight(name, "0123") == "O" {
		return "O"
	}
	return name
}

// machineIR runs llc up to its last pass, and returns its warnings too.
func (t toolchain) machineIR(ctx context.Context, input []byte, flags ...string) (*mir.File, []byte, error) {
	flags = overriding(slices.Concat(flags, []string{"-stop-after=" + lastPass}), t.flags)
	text, warnings, err := t.llc.Output(ctx, input, flags...)
	if err != nil {
		return nil, nil, err
	}
	file, err := mir.Parse(string(text))
	return file, warnings, err
}

// wasKilled reports whether a tool was ended from outside, as for want of memory. Unlike a crash, that says nothing of its input.
func wasKilled(err error) bool {
	var exit *exec.ExitError
	if !errors.As(err, &exit) {
		return false
	}
	status, _ := exit.Sys().(syscall.WaitStatus)
	return status.Signaled() && slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, status.Signal())
}

// tailCall matches a jump to a function, which llc prints without an operand that it then requires.
var tailCall = regexp.MustCompile(`J2_jump\w* [^\n]*hexagoncsr`)

// trapAddress is what __builtin_trap loads from. llc prints it, and crashes on reading it.
const trapAddress = `custom "MisalignedCrash"`

// handBack returns machine IR that llc reads again. Its verifier does not accept all of llc's own
// packets, and is skipped for a function that is marked as having failed instruction selection.
func handBack(module string, functions []*mir.Function) []byte {
	file := mir.File{Module: module}
	for _, f := range functions {
		body := strings.ReplaceAll(tailCall.ReplaceAllString(f.Body, "$0, implicit-def $$pc"), trapAddress, "unknown-address")
		file.Functions = append(file.Functions, f.WithReadableFrame().With(body, "failedISel", "true"))
	}
	return []byte(file.String())
}

var (
	targetCPU   = regexp.MustCompile(`"target-cpu"="(hexagonv\w+)"`)
	vectorUnits = regexp.MustCompile(`\+hvx[\w-]+`)
)

// assemble returns the object file of a module's assembly. LLVM's assembler refuses an illegal packet, or a branch out of reach.
func (t toolchain) assemble(ctx context.Context, assembly, module []byte, flags ...string) ([]byte, error) {
	flags = append(flags, "-triple=hexagon", "-filetype=obj", "-mcpu="+t.cpu())
	for _, feature := range vectorUnits.FindAll(module, 16) {
		flags = append(flags, "-mattr="+string(feature))
	}
	return t.assembler.Run(ctx, assembly, flags...)
}

// Assemble returns the object file of the assembly that Compile gave for a module, with the same flags for llc.
func Assemble(ctx context.Context, assembly, module []byte, llcFlags ...string) ([]byte, error) {
	tools, err := findToolchain(ctx, module, llcFlags)
	if err != nil {
		return nil, err
	}
	return tools.assemble(ctx, assembly, module)
}
