package vliw

import (
	"fmt"
	"hash/crc32"
	"math"
	"testing"
)

const branchyLoop = `bb.0:
  successors: %bb.1
  $r3 = A2_tfrsi 0
bb.1:
  successors: %bb.2(0x50000000), %bb.3(0x30000000)
  $r4, $r0 = L2_loadri_pi $r0, 4
  $p0 = C2_cmpgt $r4, $r2
  J2_jumpt $p0, %bb.3
bb.2:
  successors: %bb.3
  $r4 = M2_mpyi $r4, $r4
  $r4 = S2_asl_i_r $r4, 1
  $r3 = A2_xor $r3, $r4
bb.3:
  successors: %bb.1(0x7c000000), %bb.4(0x04000000)
  $r3 = A2_addi $r3, 1
  $p0 = C2_cmpgtu $r1, $r0
  J2_jumpt $p0, %bb.1
bb.4:
  $r0 = A2_tfr $r3
  PS_jmpret $r31, implicit $r0
`

// The hash covers every feature and choice, which must be the same on any CPU. If it changes, train the policy again.
func TestGoldenExperiences(t *testing.T) {
	f, hash := read(t, branchyLoop), crc32.NewIEEE()
	before, gained := f.Cycles(), float32(0)
	observe := func(e *Experience) {
		fmt.Fprint(hash, *e)
		gained += e.Gain
	}
	if err := f.Improve(t.Context(), Options{Work: 100_000, Policy: ShippedPolicy(), Observe: observe}); err != nil {
		t.Fatal(err)
	}
	if !f.Cycles().Beats(before) || gained <= 0 {
		t.Errorf("%v cycles became %v, and the actions got credit for %v", before, f.Cycles(), gained)
	}
	if got := hash.Sum32(); got != 0x8b2e4e18 {
		t.Errorf("the experiences hash to %#x", got)
	}
	unobserved := read(t, branchyLoop)
	if err := unobserved.Improve(t.Context(), Options{Work: 100_000, Policy: ShippedPolicy()}); err != nil ||
		unobserved.Cycles() != f.Cycles() {
		t.Errorf("watching the search changes it (%v)", err)
	}
}

func TestTheFeaturesFillTheNetworksInput(t *testing.T) {
	f := read(t, branchyLoop)
	s := newSearch(f, Options{})
	for b := range f.blocks() {
		s.trip = excursion{origin: b, before: s.mark()}
		if n := len(s.describe(nil, b)); n != Features {
			t.Errorf("bb.%d has %d features", b.number, n)
		}
	}
	if len(actions) > Actions {
		t.Errorf("there are %d actions", len(actions))
	}
}

func TestRoughArithmetic(t *testing.T) {
	for x := -29.9; x < 30; x += 0.137 {
		if ratio := float64(roughExp(float32(x))) / math.Exp(x); ratio < 0.999 || ratio > 1.062 {
			t.Errorf("roughExp(%v) is %v of e**x", x, ratio)
		}
		if want := math.Copysign(math.Log2(1+math.Abs(x))/4, x); math.Abs(float64(squash(x))-want) > 0.022 {
			t.Errorf("squash(%v) is %v, not near %v", x, squash(x), want)
		}
	}
	if roughExp(float32(math.NaN())) != roughExp(-99) || roughExp(99) != roughExp(30) {
		t.Error("roughExp leaves its range")
	}
}
