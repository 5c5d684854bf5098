package backend

import (
	"bytes"
	"context"
	"debug/elf"
	"regexp"
	"slices"
	"strings"

	"slotwise/llvm/mir"
	"slotwise/llvm/target"
)

// roundTripObstacle says what a function has that llc would lose by printing it and reading it again, or is "".
func roundTripObstacle(arch Architecture, v *version, f *mir.Function) string {
	if strings.Contains(f.Body, "landing-pad") {
		return "has an exception handler"
	}
	definition := v.functions[f.Name]
	if definition != nil && strings.Contains(definition.Header, "vscale x") {
		return "takes or returns scalable vectors" // its symbol would lose the mark that tells the linker so
	}
	return arch.Unprintable(f, definition == nil || v.module.HasAttr(definition.Attrs, "optnone"))
}

// handBack returns the machine IR that llc finishes. Its verifier is skipped, as it is for a function that is marked
// as having failed instruction selection, because it wants liveness marked more exactly than later passes do.
func handBack(description *target.Description, own *version, choices []choice) []byte {
	file := mir.File{Module: own.file.Module}
	for _, each := range choices {
		body := each.code.Body
		if each.from != own {
			body = withoutReferences(body, each.from, own)
		}
		body = withImplicitOperands(description, ruleLabel.ReplaceAllString(body, "$1"))
		file.Functions = append(file.Functions, each.code.WithReadableFrame().With(body, "failedISel", "true"))
	}
	return []byte(file.WithNumberedExpressions().String())
}

// ruleLabel matches the unused label that llc prints in some unwind rules, and cannot read.
var ruleLabel = regexp.MustCompile(`(CFI_INSTRUCTION \w+ )<mcsymbol >`)

const irName = `(?:"[^"]*"|[-\w.$]+)`

var (
	valueReference = regexp.MustCompile(` (?:from|into|on) %ir\.` + irName + `(?: [-+] \d+)?|, !(?:tbaa|alias\.scope|noalias|range) !\d+`)
	blockName      = regexp.MustCompile(`(\bbb\.\d+)\.` + irName)
	blockReference = regexp.MustCompile(` \(%ir-block\.` + irName + `\)|%ir-block\.` + irName + `, `)
	location       = regexp.MustCompile(`debug-location !\d+`)
)

// withoutReferences frees a function's body from the IR that it came from, so that it can stand in another version.
func withoutReferences(body string, from, to *version) string {
	body = valueReference.ReplaceAllString(body, "")
	body = blockReference.ReplaceAllString(blockName.ReplaceAllString(body, "$1"), "")
	return location.ReplaceAllStringFunc(body, func(text string) string {
		node := strings.TrimPrefix(text, "debug-location ")
		if place := from.module.Metadata[node]; place != to.module.Metadata[node] { // llc itself has made it
			return "debug-location " + strings.TrimPrefix(place, "distinct ")
		}
		return text
	})
}

// withImplicitOperands restores the implicit results that some passes of llc drop, and its parser requires.
func withImplicitOperands(description *target.Description, body string) string {
	var restored strings.Builder
	for line := range strings.Lines(body) {
		in, err := mir.ParseInstruction(strings.TrimSpace(line))
		if err != nil || description.Opcodes[in.Opcode] == nil || description.Opcodes[in.Opcode].Is(target.Call) {
			restored.WriteString(line)
			continue
		}
		for _, name := range description.Opcodes[in.Opcode].ImplicitDefs {
			isListed := func(o mir.Operand) bool { return o.Implicit && o.Def && o.Register == "$"+name }
			if len(in.Operands) > 0 && !slices.ContainsFunc(in.Operands, isListed) {
				last := in.Operands[len(in.Operands)-1].Text
				at := strings.LastIndex(strings.TrimSuffix(line, in.MemoryText()+"\n"), last) + len(last)
				line = line[:at] + ", implicit-def $" + name + line[at:]
			}
		}
		restored.WriteString(line)
	}
	return restored.String()
}

// keepSmall gives LLVM's code back to each function that is optimised for size, and has grown.
// Only llc knows the sizes, since it chooses encodings last.
func (c *compilation) keepSmall(ctx context.Context, cpu *cpu, own *version, choices []choice) error {
	if !slices.ContainsFunc(choices, func(each choice) bool { return each.mustNotGrow }) {
		return nil
	}
	kept := make([]choice, len(choices))
	for i, f := range own.file.Functions {
		kept[i] = choices[i].keep(own, f, "the faster code was larger")
	}
	before, err := c.sizes(ctx, handBack(cpu.description, own, kept))
	if err != nil {
		return err
	}
	after, err := c.sizes(ctx, handBack(cpu.description, own, choices))
	if err != nil {
		return err
	}
	for i, each := range choices {
		name := each.code.Name
		if size, found := after[name]; each.mustNotGrow && (!found || size > before[name]) {
			choices[i] = kept[i]
		}
	}
	return nil
}

// sizes returns the bytes of each function, by its symbol.
func (c *compilation) sizes(ctx context.Context, machineIR []byte) (map[string]uint64, error) {
	object, _, err := c.llc.Compile(ctx, machineIR, "-x=mir", resume, "-filetype=obj")
	if err != nil {
		return nil, err
	}
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, err
	}
	symbols, err := file.Symbols()
	sizes := map[string]uint64{}
	for _, symbol := range symbols {
		sizes[symbol.Name] = symbol.Size
	}
	return sizes, err
}
