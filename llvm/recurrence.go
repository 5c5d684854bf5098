package llvm

import (
	"slices"

	"slotwise/llvm/ir"
)

// Reloads reports whether a block is a loop that loads what it stored, from one to so many iterations before.
// It sees only addresses that are a constant apart and step by a constant.
func (a *Accesses) Reloads(b *ir.Block, iterations int64) bool {
	if !slices.Contains(b.Terminator().Labels, b.Label) {
		return false
	}
	type place struct {
		base   string
		offset int64
	}
	type load struct {
		place
		size, stride int64
	}
	var loads []load
	steps, stored := a.steps(b), map[place]bool{}
	for _, in := range b.Instructions {
		if in.Opcode != "load" && in.Opcode != "store" {
			continue
		}
		pointer, t := accessed(in)
		address := a.expand(pointer, full)
		size, _ := a.module.SizeOf(t)
		at := load{place: place{address.base(), address.constant}, size: min(size, maxVectorBytes)}
		for name, factor := range address.terms {
			at.stride += factor * steps[name]
		}
		if in.Opcode == "load" {
			loads = append(loads, at)
			continue
		}
		for i := range at.size {
			stored[place{at.base, at.offset + i}] = true
		}
	}
	return slices.ContainsFunc(loads, func(l load) bool {
		for i := range iterations * l.size {
			if l.stride != 0 && stored[place{l.base, l.offset + (1+i/l.size)*l.stride + i%l.size}] {
				return true
			}
		}
		return false
	})
}

// maxVectorBytes bounds the work on an access to a whole aggregate.
const maxVectorBytes = 256

// steps returns the constant that each iteration of a loop of one block adds to a term of an address.
func (a *Accesses) steps(b *ir.Block) map[string]int64 {
	steps := map[string]int64{}
	for _, in := range b.Instructions {
		at := slices.Index(in.Labels, b.Label)
		if in.Opcode != "phi" || at < 0 {
			continue
		}
		for _, ext := range []extension{full, signed, unsigned} {
			term := string(ext) + in.Result
			if next := a.expand(in.Operands[at].Value, ext); len(next.terms) == 1 && next.terms[term] == 1 {
				steps[term] = next.constant
			}
		}
	}
	return steps
}
