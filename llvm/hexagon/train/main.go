// Command train makes the weights of the move policy. From the repository's root:
//
//	llvm/hexagon/train/programs.sh WORK
//	go run ./llvm/hexagon/train llvm/hexagon/vliw/policy.f32 WORK/train/*.ll
//
// Each generation searches the programs under the last one's policy, and fits the rates to what it saw.
// The weights depend only on the programs and LLVM's version.
package main

import (
	"context"
	"encoding/binary"
	"log"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"

	"slotwise/internal/files"
	"slotwise/llvm/hexagon"
	"slotwise/llvm/hexagon/vliw"
)

// maxOps leaves out the functions that would take much of the work for one kind of code.
const maxOps = 600

func main() {
	if len(os.Args) < 3 {
		log.Fatal("usage: train OUTPUT PROGRAM.ll...")
	}
	debug.SetGCPercent(200)
	if err := run(context.Background(), os.Args[1], os.Args[2:]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, output string, paths []string) error {
	var functions []*vliw.Function
	slices.Sort(paths) // a shell's order depends on the locale
	for _, path := range paths {
		module, _, err := hexagon.Load(ctx, path, nil)
		if err != nil {
			return err
		}
		more, err := hexagon.Functions(ctx, module)
		if err != nil {
			return err
		}
		functions = append(functions, slices.DeleteFunc(more, func(f *vliw.Function) bool { return f.Ops() > maxOps })...)
	}
	size := 0
	for _, f := range functions {
		size += f.Ops()
	}
	log.Printf("training on %d functions of %d instructions", len(functions), size)
	weights, err := train(ctx, functions, generations, rand.New(rand.NewPCG(1, 0)))
	if err != nil {
		return err
	}
	data, err := binary.Append(nil, binary.LittleEndian, weights)
	if err != nil {
		return err
	}
	return files.WriteAtomic(output, data, 0o666)
}
