package hexagon

import (
	"context"

	"slotwise/llvm/hexagon/vliw"
	"slotwise/sim"
)

// MachineName is the built-in machine whose regions this package makes.
const MachineName = "hexagon"

// Regions returns what Compile would schedule in a module: its blocks before register allocation, and after it.
// They are named SOURCE:FUNCTION:before:BLOCK and SOURCE:FUNCTION:after:BLOCK.
func Regions(ctx context.Context, source string, module []byte) ([]*sim.Region, error) {
	if err := checkTarget(source, module); err != nil {
		return nil, err
	}
	c, err := newCompilation(ctx, module, Options{})
	if err != nil {
		return nil, err
	}
	u, err := c.unallocated(ctx)
	if err != nil {
		return nil, err
	}
	final, _, err := c.machineIR(ctx, c.module, afterPacketizer)
	if err != nil {
		return nil, err
	}
	var all []*sim.Region
	for i, f := range final.Functions {
		name := source + ":" + f.Name
		var regions []*sim.Region
		_, before := u.regions(name+":before", u.Functions[i])
		for _, r := range before {
			regions = append(regions, r.Region)
		}
		if code, err := u.subject(f.Name).read(f); err == nil {
			regions = append(regions, code.Regions(name+":after")...)
		}
		for _, r := range regions {
			r.Function = name
		}
		all = append(all, regions...)
	}
	return all, nil
}

// Functions returns llc's own final code for each function of a module that Compile would improve.
func Functions(ctx context.Context, module []byte) ([]*vliw.Function, error) {
	c, err := newCompilation(ctx, module, Options{})
	if err != nil {
		return nil, err
	}
	final, _, err := c.machineIR(ctx, c.module, afterPacketizer)
	if err != nil {
		return nil, err
	}
	p, err := c.program(final)
	if err != nil {
		return nil, err
	}
	var all []*vliw.Function
	for _, f := range final.Functions {
		if code, err := p.subject(f.Name).read(f); err == nil {
			all = append(all, code)
		}
	}
	return all, nil
}
