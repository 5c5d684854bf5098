package codegen

import "strings"

// Unchanged returns the result for a module that LLVM compiled by itself, because of some error.
func Unchanged(assembly, warnings []byte, cause error) *Result {
	lines := strings.SplitN(cause.Error(), "\n", 3) // a tool's first message, without its stack dump
	kept := Outcome{Name: WholeModule, Kept: strings.Join(lines[:min(len(lines), 2)], " ")}
	return &Result{Assembly: assembly, Warnings: warnings, Functions: []Outcome{kept}}
}
