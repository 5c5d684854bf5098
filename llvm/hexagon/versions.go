package hexagon

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"

	"slotwise/llvm/hexagon/prealloc"
	"slotwise/llvm/mir"
)

// setting is a way to run llc that gives better code for some functions.
type setting struct {
	effort int // the least at which it is tried
	flags  string
	late   bool // it acts after the software pipeliner, so llc can start from there
}

var settings = []setting{
	{1, "-hexagon-cext=false -disable-machine-sink", false},
	{2, "-misched=ilpmax", true},
	{3, "-disable-machine-sink", false},
	{3, "-misched=converge -ifcvt-limit=0", true},
	{4, "-enable-misched=false", false},
	{4, "-disable-machine-licm", false},
	{5, "-misched-prera-direction=topdown", true},
	{5, "-disable-block-placement", true},
	{5, "-enable-misched=false", true},
	{5, "-hsdr-split-all", false},
}

// adviceEffort is the least effort at which an advisor schedules blocks before allocation.
const adviceEffort = 2

// version is the module as one run of llc left it after its packetizer.
type version struct {
	origin   string // the setting that it came from, "advised", or "" for llc's own
	file     *mir.File
	warnings []byte
	saved    []map[string]int // an advisor's, by function and IR block: the cycles that the simulator expects it to save
}

// versions returns llc's own version first. Any other that llc fails on is left out.
func (c *compilation) versions(ctx context.Context) ([]version, error) {
	group, ctx := c.group(ctx)
	beforeAllocation := sync.OnceValues(func() (*unallocated, error) { return c.unallocated(ctx) })
	fromIR := func(flags string) func() (version, error) {
		return func() (v version, err error) {
			v.origin = flags
			v.file, v.warnings, err = c.machineIR(ctx, c.module, afterPacketizer, strings.Fields(flags)...)
			return v, err
		}
	}
	fromUnallocated := func(build func(*unallocated) (version, error)) func() (version, error) {
		return func() (version, error) {
			u, err := beforeAllocation()
			if err != nil {
				return version{}, err
			}
			return build(u)
		}
	}
	makers := []func() (version, error){fromIR("")}
	for _, s := range settings {
		switch {
		case c.Effort < s.effort || c.Without.Has(Settings):
		case s.late:
			makers = append(makers, fromUnallocated(func(u *unallocated) (version, error) {
				file, err := c.allocate(ctx, u, u.Functions, strings.Fields(s.flags)...)
				return version{origin: s.flags, file: file}, err
			}))
		default:
			makers = append(makers, fromIR(s.flags))
		}
	}
	if c.Advisor != nil && c.Effort >= adviceEffort {
		makers = append(makers, fromUnallocated(func(u *unallocated) (version, error) { return c.advised(ctx, u) }))
	}
	versions := make([]version, len(makers))
	for i, build := range makers {
		group.Go(func() (err error) {
			if versions[i], err = build(); i == 0 || mustStop(ctx, err) {
				return err
			}
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	own := versions[0].file
	return slices.DeleteFunc(versions, func(v version) bool { return v.file == nil || v.file.Module != own.Module }), nil
}

// unallocated is the module just before llc schedules it and allocates its registers.
type unallocated struct {
	*mir.File
	*program
}

func (c *compilation) unallocated(ctx context.Context) (*unallocated, error) {
	file, _, err := c.machineIR(ctx, c.module, beforeScheduler)
	if err != nil {
		return nil, err
	}
	p, err := c.program(file)
	return &unallocated{file, p}, err
}

// Machine IR does not record all that a prologue depends on: where variadic arguments are saved, whether inline assembly
// or an exception overwrites the return address, and which arrays must lie next to the stack protector's canary.
// On a variadic function llc would not even end.
var (
	ellipsis           = regexp.MustCompile(`(?m)^(  define .*?)(, )?\.\.\.\)`)
	losesReturnAddress = regexp.MustCompile(`INLINEASM.*\$(r31|d15)|EH_RETURN`)
	hasCanary          = regexp.MustCompile(`stackProtector: +'%`)
)

// allocate has llc go on from before its scheduler. A function that cannot go that way comes back as nil.
func (c *compilation) allocate(ctx context.Context, u *unallocated, functions []*mir.Function, flags ...string) (*mir.File, error) {
	input := handBack(ellipsis.ReplaceAllString(u.Module, "$1)"), functions, false)
	file, _, err := c.machineIR(ctx, input, afterPacketizer, append(flags, "-x=mir", "-start-before="+scheduler, "-disable-verify")...)
	if err != nil {
		return nil, err
	}
	for i, f := range u.Functions {
		source := u.functions[f.Name]
		if source == nil || strings.Contains(source.Header, "...)") || losesReturnAddress.MatchString(f.Body) || hasCanary.MatchString(f.Head) {
			file.Functions[i] = nil
		}
	}
	file.Module = u.Module // it is the same, but for its name
	return file, nil
}

// regions returns a function's blocks and their regions, or none if it is not to be touched.
func (u *unallocated) regions(prefix string, f *mir.Function) ([]*mir.Block, []prealloc.Region) {
	s := u.subject(f.Name)
	blocks, err := f.Blocks()
	if err != nil || s.obstacle() != "" {
		return nil, nil
	}
	return blocks, prealloc.Regions(prefix, blocks, s.facts(f).Describe)
}

// advised has llc allocate registers for the blocks as an advisor schedules them, in place of its own scheduler.
func (c *compilation) advised(ctx context.Context, u *unallocated) (version, error) {
	advise, err := c.advisor()
	if err != nil {
		return version{}, err
	}
	v, functions := version{origin: "advised"}, slices.Clone(u.Functions)
	for i, f := range functions {
		saved := map[string]int{}
		blocks, regions := u.regions(f.Name, f)
		for _, r := range regions {
			cycles, err := r.Reorder(ctx, advise)
			if err != nil {
				return version{}, err
			}
			saved[r.Block.Origin()] = max(saved[r.Block.Origin()], cycles)
		}
		if v.saved = append(v.saved, saved); len(regions) > 0 {
			functions[i] = f.With(mir.Body(blocks))
		}
	}
	v.file, err = c.allocate(ctx, u, functions, "-enable-misched=false")
	return v, err
}
