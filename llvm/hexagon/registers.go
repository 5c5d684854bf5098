package hexagon

import (
	"slices"
	"strconv"
)

// halves gives the prefix of the single registers in each kind of pair: $d1 is $r2 and $r3.
var halves = map[string]string{"$d": "$r", "$w": "$v"}

// dataUnits returns the single registers that make up a scalar or vector register, or none for any other.
func dataUnits(register string) []string {
	if len(register) < 3 {
		return nil
	}
	prefix := register[:2]
	n, err := strconv.Atoi(register[2:])
	switch {
	case err != nil:
	case prefix == "$r", prefix == "$v":
		return []string{register}
	case halves[prefix] != "":
		return []string{halves[prefix] + strconv.Itoa(2*n), halves[prefix] + strconv.Itoa(2*n+1)}
	}
	return nil
}

func overlap(a, b string) bool {
	inB := func(unit string) bool { return slices.Contains(dataUnits(b), unit) }
	return a == b || slices.ContainsFunc(dataUnits(a), inB)
}
