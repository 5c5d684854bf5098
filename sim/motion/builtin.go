package motion

import (
	"fmt"
	"strconv"

	"slotwise/sim"
	"slotwise/sim/corpus"
)

// File is the path of a split's compiled functions in package corpus's folder. tools/harvest writes them.
func File(split corpus.Split) string { return fmt.Sprintf("compiled/%s-functions.jsonl.zst", split) }

var compiled = [...]func() [][]byte{
	corpus.Test: corpus.Lines(File(corpus.Test)), corpus.Eval: corpus.Lines(File(corpus.Eval)),
	corpus.Train: corpus.Lines(File(corpus.Train)),
}

// Builtin returns count functions: four of compiled C to each random one, for as long as those last.
func Builtin(m *sim.Machine, split corpus.Split, count int) ([]*Function, error) {
	functions, lines := make([]*Function, count), compiled[split]()
	for i := range functions {
		if i%5 == 4 || len(lines) == 0 {
			functions[i] = Random(m, uint64(split)<<32+uint64(i), 4+i%17)
			continue
		}
		parsed, err := Parse(File(split), lines[0])
		if err != nil {
			return nil, err
		}
		functions[i], lines = parsed[0], lines[1:]
		for _, block := range functions[i].Blocks {
			for k := range block.Ops {
				block.Ops[k].Class, _ = corpus.Class(m, block.Ops[k].Class)
			}
		}
	}
	return functions, nil
}

// Pack returns the content of a split's File. It shortens the names of the functions' values and bases, in place.
func Pack(functions []*Function) []byte {
	for _, f := range functions {
		names := map[string]string{"": ""}
		short := func(name string) string {
			if _, known := names[name]; !known {
				names[name] = strconv.FormatInt(int64(len(names)), 36)
			}
			return names[name]
		}
		shorten := func(lists ...[]string) {
			for _, list := range lists {
				for i := range list {
					list[i] = short(list[i])
				}
			}
		}
		for _, block := range f.Blocks {
			for i := range block.Phis {
				block.Phis[i].Def = short(block.Phis[i].Def)
			}
			for _, op := range block.Ops {
				shorten(op.Use, op.Def)
				if op.Memory != nil {
					op.Memory.Base = short(op.Memory.Base)
				}
			}
			shorten(block.Use)
		}
		// By now every value has its name but for arguments that only phis read,
		// which the order of a map must not number.
		for _, block := range f.Blocks {
			for _, phi := range block.Phis {
				for from, name := range phi.From {
					if known, ok := names[name]; ok {
						phi.From[from] = known
					}
				}
			}
		}
	}
	return corpus.Compress(Encode(functions))
}
