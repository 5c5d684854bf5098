package regalloc

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"slotwise/internal/files"
	"slotwise/sim"
)

// Check runs code on symbolic values in order of issue. It accepts it only if each of the region's ops
// runs once, or again where the region allows, and finds its own operands,
// the live-outs end where the code says, results land in each register in order, and sim.Check accepts the timing.
// It trusts none of the allocator's dependences.
func Check(m *sim.Machine, r *sim.Region, code *Code) error {
	c := checker{m: m, r: r, code: code, state: map[Location]content{}, file: make(map[string]int, len(r.Ops))}
	c.ran.Ops = make([]sim.Op, 0, len(code.Instructions))
	for _, rule := range []func() error{c.shape, c.enter, c.run, c.exit, c.timing} {
		if err := rule(); err != nil {
			return r.Errorf("illegal allocation: %v", err)
		}
	}
	return nil
}

type checker struct {
	m     *sim.Machine
	r     *sim.Region
	code  *Code
	file  map[string]int // by value, where not the first
	state map[Location]content
	// The code as it ran: its ops in order of issue, reading whichever write they found.
	ran      sim.Region
	schedule sim.Schedule
	writes   int
}

// content is what a location holds.
type content struct {
	value         string // the region's name for it
	write         string // a name for the write that put it there
	issued, lands int    // that write's cycles, or -1 for a value live on entry
}

// shape checks that the instructions are the region's ops and spill code, and that the ops keep the region's orderings.
func (c *checker) shape() error {
	s := c.code.Schedule
	if len(s.Issue) != len(c.code.Instructions) || s.Choices != nil && len(s.Choices) != len(s.Issue) {
		return fmt.Errorf("%d cycles for %d instructions", len(s.Issue), len(c.code.Instructions))
	}
	bare := sim.Region{Name: c.r.Name, Ops: make([]sim.Op, len(c.r.Ops)), Deps: c.r.Deps}
	own := sim.Schedule{Issue: slices.Repeat([]int32{sim.None}, len(c.r.Ops)), Choices: make([]uint8, len(c.r.Ops))}
	var kinds [Repeat + 1]int
	followed := make([]bool, len(c.r.Ops)+1) // by something that may change its result
	for i := len(c.r.Ops) - 1; i >= 0; i-- {
		followed[i] = followed[i+1] || c.r.Ops[i].Pinned
	}
	for _, dep := range c.r.Deps {
		followed[dep.From] = true
	}
	for i, in := range c.code.Instructions {
		var class int
		var ok bool
		switch in.Kind {
		case Store:
			class, ok = c.m.ClassFor("store")
			ok = ok && len(in.Reads) == 1 && len(in.Writes) == 1
		case Reload:
			class, ok = c.m.ClassFor("load")
			ok = ok && len(in.Reads) == 1 && len(in.Writes) == 1
		case Repeat:
			if in.Op < 0 || int(in.Op) >= len(c.r.Ops) || own.Issue[in.Op] == sim.None ||
				s.Issue[i] < own.Issue[in.Op] {
				return fmt.Errorf("instruction %d repeats op %d before that runs", i, in.Op)
			}
			op := &c.r.Ops[in.Op]
			if !op.Repeatable || followed[in.Op] {
				return fmt.Errorf("instruction %d repeats op %d, which may not give the same again", i, in.Op)
			}
			class, _ = c.m.ClassNamed(op.Class)
			ok = len(in.Reads) == len(op.Use) && len(in.Writes) == len(op.Def)
		case Original:
			if in.Op < 0 || int(in.Op) >= len(c.r.Ops) || own.Issue[in.Op] != sim.None {
				return fmt.Errorf("instruction %d repeats or invents op %d", i, in.Op)
			}
			op := c.r.Ops[in.Op]
			class, _ = c.m.ClassNamed(op.Class)
			ok = len(in.Reads) == len(op.Use) && len(in.Writes) == len(op.Def)
			bare.Ops[in.Op] = sim.Op{Class: op.Class, Release: op.Release, Pinned: op.Pinned}
			own.Set(in.Op, s.Issue[i], s.Choice(int32(i)))
			for _, value := range op.Def {
				c.file[value] = c.m.Classes[class].File
			}
		}
		if !ok || int(in.Class) != class {
			return fmt.Errorf("instruction %d has the wrong class or number of operands", i)
		}
		kinds[in.Kind]++
	}
	has := [...]int{kinds[Original], kinds[Store], kinds[Reload] + kinds[Repeat]}
	if want := [...]int{len(c.r.Ops), c.code.Stores, c.code.Reloads}; has != want {
		return fmt.Errorf("it has %v ops, stores and reloads, not %v", has, want)
	}
	_, err := sim.Check(c.m, &bare, own)
	return err
}

func (c *checker) enter() error {
	defined := make(map[string]bool, len(c.file))
	for value := range c.file {
		defined[value] = true
	}
	names := make([]string, len(c.m.Files))
	for i, file := range c.m.Files {
		names[i] = file.Name
	}
	for value, name := range c.r.Files {
		c.file[value] = files.Match(name, names)
	}
	for i, binding := range c.code.Entry {
		if defined[binding.Value] {
			return fmt.Errorf("%q is not live on entry, or arrives twice", binding.Value)
		}
		defined[binding.Value] = true
		arrival := content{value: binding.Value, write: fmt.Sprint("entry ", i), issued: -1, lands: -1}
		if err := c.write(binding.Location, binding.Location.File == Memory, arrival); err != nil {
			return err
		}
	}
	return nil
}

func (c *checker) write(l Location, inMemory bool, next content) error {
	file := c.file[next.value]
	limit := c.m.Files[file].Registers
	if l.Index < 0 || inMemory && l.File != Memory ||
		!inMemory && (int(l.File) != file || limit > 0 && int(l.Index) >= limit) {
		return fmt.Errorf("%q cannot go to location %d of file %d", next.value, l.Index, l.File)
	}
	if old, used := c.state[l]; used && (next.issued <= old.issued || next.lands <= old.lands) {
		return fmt.Errorf("%q does not reach %s after %q does", next.value, l.Name(c.m), old.value)
	}
	c.state[l] = next
	return nil
}

func (c *checker) run() error {
	s := c.code.Schedule
	order := make([]int32, len(s.Issue))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(s.Issue[a], s.Issue[b]) })
	for _, i := range order {
		if err := c.execute(c.code.Instructions[i], int(s.Issue[i])); err != nil {
			return fmt.Errorf("instruction %d: %w", i, err)
		}
		c.schedule.Issue = append(c.schedule.Issue, s.Issue[i])
		c.schedule.Choices = append(c.schedule.Choices, uint8(s.Choice(i)))
	}
	return nil
}

func (c *checker) execute(in Instruction, cycle int) error {
	class := c.m.Classes[in.Class]
	op := sim.Op{Class: class.Name}
	isOwn := in.Kind == Original || in.Kind == Repeat
	var results []string
	for operand, l := range in.Reads {
		found, ok := c.state[l]
		switch {
		case !ok || (l.File == Memory) != (in.Kind == Reload):
			return fmt.Errorf("location %d of file %d is empty, or of the wrong kind", l.Index, l.File)
		case isOwn && found.value != c.r.Ops[in.Op].Use[operand]:
			return fmt.Errorf("%s holds %q, not %q", l.Name(c.m), found.value, c.r.Ops[in.Op].Use[operand])
		case in.Kind == Reload && (cycle <= found.issued || cycle < found.lands):
			return fmt.Errorf("%q is reloaded before it is stored", found.value)
		case in.Kind != Reload:
			op.Use = append(op.Use, found.write)
		}
		results = []string{found.value}
	}
	if isOwn {
		results = c.r.Ops[in.Op].Def
	}
	for result, l := range in.Writes {
		next := content{
			value: results[result], write: strconv.Itoa(c.writes), issued: cycle, lands: cycle + class.Latency,
		}
		if err := c.write(l, in.Kind == Store, next); err != nil {
			return err
		}
		op.Def, c.writes = append(op.Def, next.write), c.writes+1
	}
	c.ran.Ops = append(c.ran.Ops, op)
	return nil
}

func (c *checker) exit() error {
	found := map[string]bool{}
	for _, binding := range c.code.Exit {
		content, ok := c.state[binding.Location]
		found[binding.Value] = ok && content.value == binding.Value
	}
	for _, value := range c.r.LiveOut {
		if !found[value] {
			return fmt.Errorf("%q is lost by the end", value)
		}
	}
	return nil
}

func (c *checker) timing() error {
	c.ran.Name, c.ran.Held = c.r.Name, c.r.Held
	verdict, err := sim.Check(c.m, &c.ran, c.schedule)
	if err == nil && verdict.Cycles != c.code.Cycles {
		return fmt.Errorf("it takes %d cycles, not %d", verdict.Cycles, c.code.Cycles)
	}
	return err
}
