package hexagon_test

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"slotwise/llvm/hexagon"
)

var packetPattern = regexp.MustCompile(`(?s)\t\{\n(.*?)\t\}`)

// packets returns the instructions of each packet in some assembly.
func packets(assembly []byte) [][]string {
	var all [][]string
	for _, match := range packetPattern.FindAllSubmatch(assembly, -1) {
		all = append(all, strings.Split(strings.ReplaceAll(strings.TrimSpace(string(match[1])), "\t", ""), "\n"))
	}
	return all
}

// runsAlways reports whether an instruction that holds some text runs, with no predicate, before any branch is passed.
func runsAlways(assembly []byte, text string) bool {
	matches := func(in string) bool { return strings.Contains(in, text) && !strings.HasPrefix(in, "if ") }
	for _, packet := range packets(assembly) {
		if slices.ContainsFunc(packet, matches) {
			return true
		}
		if strings.Contains(strings.Join(packet, " "), "jump") {
			break
		}
	}
	return false
}

func TestALoopWithAConditionalStoreThatFeedsIt(t *testing.T) {
	newEmulator(t).expectAsUnoptimised(t, `long write(int, const void *, unsigned);
		__attribute__((noinline)) void fade(short *level, const short *least, int n, int gain) {
			for (int i = 0; i + 1 < n; i++) {
				int next = level[i] * gain >> 14;
				if (least[i + 1] < next) level[i + 1] = next;
			}
		}
		short level[33] = {21000}, least[33];
		int main(int one, char **) { fade(level, least, 32 + one, 15000 + one); return write(1, level, sizeof level) < 0; }`)
}

// Each loop leaves early or after a few trips, whatever its bounds.
func TestHardwareLoopsAtTheEndsOfTheirRange(t *testing.T) {
	var source strings.Builder
	source.WriteString(`long write(int, const void *, unsigned);
		unsigned edges[] = {0, 1, 2, 7, 8, 0x7ffffffe, 0x7fffffff,
			0x80000000, 0x80000001, 0xfffffff8, 0xfffffffe, 0xffffffff};
		unsigned char fuel[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 0};
	`)
	var names []string
	for _, kind := range []string{"unsigned", "int"} {
		for _, shape := range []string{"< 1", "<= 1", "< 4", "<= 2", "!= 1", "!= 2", "> -1", ">= -1", "> -4", "!= -1"} {
			relation, step, _ := strings.Cut(shape, " ")
			for _, loop := range []string{
				"for (; i %[1]s end; i += %[2]s) BODY", "do BODY while ((i += %[2]s) %[1]s end);",
			} {
				names = append(names, fmt.Sprint("f", len(names)))
				loop = strings.Replace(fmt.Sprintf(loop, relation, step), "BODY", "{ if (!*p) return s; "+
					"s = s * 7 + *p++; }", 1)
				fmt.Fprintf(&source, "__attribute__((noinline)) unsigned %s", names[len(names)-1])
				source.WriteString("(unsigned char *p, unsigned a, unsigned b) {\n")
				fmt.Fprintf(&source, "%s i = a, end = b; unsigned s = 0; %s return ~s; }\n", kind, loop)
			}
		}
	}
	fmt.Fprintf(&source, `unsigned (*all[])(unsigned char *, unsigned, unsigned) = {%s};
		int main(void) {
			for (int f = 0; f < %d; f++) {
				unsigned hash = 0;
				for (int i = 0; i < 144; i++) hash = hash * 31 + all[f](fuel, edges[i / 12], edges[i %% 12]);
				write(1, &hash, 4);
			}
			return 0;
		}`, strings.Join(names, ", "), len(names))
	result := newEmulator(t).expectAsUnoptimised(t, source.String(), "-fwrapv")
	loops := bytes.Count(result.Assembly, []byte("loop0("))
	if loops < 8 || bytes.Contains(result.Assembly, []byte("InlineAsm")) {
		t.Errorf("there are %d hardware loops, or markers are left", loops)
	}
}

func TestOrdinaryLoopsStayHardwareLoops(t *testing.T) {
	for _, loop := range []string{
		"for (int i = 0; i < n; i++) s += p[i] * s;",
		"for (unsigned i = 0; i < n; i += 4) s += p[i] * s;",
		"for (int i = k; i <= n; i += 2) s += p[i] * s;",
		"for (int i = n - 1; i >= 0; i--) s += p[i] * s;",
		"for (int *q = p; q < p + n; q++) s += *q * s;",
		"for (int i = 0; i < n; i++) { if (p[i] == k) break; p[i] = s++; }",
		"for (unsigned i = k; i < n; i++) { if (p[i] == k) break; p[i] = s++; }",
		"while (n--) s = s * s + k;",
	} {
		module := load(t, "int f(int *p, int n, int k) { int s = 1; "+loop+" return s; }")
		if assembly := compile(t, module, hexagon.Options{}).Assembly; !bytes.Contains(assembly, []byte("loop0(")) {
			t.Errorf("no hardware loop for %s", loop)
		}
	}
}

func TestALoadIsSpeculatedOnlyIfItIsAligned(t *testing.T) {
	const source = `extern char area[32] __attribute__((aligned(%d)));
		void other(void);
		void f(long long *to, unsigned test) {
			if (test * test * test & 7) return other();
			to[0] = *(long long *)(area + 16) * 3;
		}`
	for alignment, want := range map[int]bool{2: false, 8: true} {
		assembly := compile(t, load(t, fmt.Sprintf(source, alignment)), hexagon.Options{Effort: 2}).Assembly
		if runsAlways(assembly, "= memd(") != want {
			t.Errorf("aligned to %d:\n%s", alignment, assembly)
		}
	}
}

func TestStrictFloatingPointIsNotSpeculated(t *testing.T) {
	module := load(t, `void show(float);
		void f(float gain, int **on, float *to) { if (**on) { float g = gain * gain; *to = g * g - gain; show(g); } }`)
	for _, strict := range []bool{false, true} {
		assembly := compile(t, module, hexagon.Options{Effort: 2, StrictFP: strict}).Assembly
		if runsAlways(assembly, "sfmpy") == strict {
			t.Errorf("strict is %v:\n%s", strict, assembly)
		}
	}
}

// llc can put two writes of one register in a packet if nothing reads either, and that does not assemble.
func TestDeadLoadsOfOneRegisterAreParted(t *testing.T) {
	const vector = "typedef int vector __attribute__((vector_size(128)));"
	e := newEmulator(t)
	for name, source := range map[string]string{
		"plain": `volatile struct { long long a; int b; short c; } g;
			int f(int *p) { *p = 1; g.c; g.b; g.a; return 14; }`,
		"predicated": "void f(volatile short *status, volatile int *data, int mode) { if (mode > 3) *status; *data; }",
		"declined": vector + `void f(volatile short *a, volatile int *b, int c, vector *v) {
			*v = v[1]; if (c > 3) *a; *b; }`,
		"asm goto": `void f(volatile short *a, volatile int *b, int c) { if (c > 3) *a; *b; }
			void g(int *p) { __asm__ goto("" :::: out); *p = 1; out:; }`,
	} {
		module := load(t, source, "-mhvx")
		if _, err := hexagon.Assemble(t.Context(), e.plain(t, module), module); err == nil {
			t.Errorf("%s: llc's own code assembles, so this tests nothing", name)
		}
		if _, err := hexagon.Assemble(t.Context(), compile(t, module, hexagon.Options{}).Assembly, module); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestCodeThatDoesNotAssembleIsAnError(t *testing.T) {
	module := load(t, `void f(void) { __asm__("{ r0 = #1; r0 = #2 }"); }`)
	if _, err := hexagon.Compile(t.Context(), module, hexagon.Options{}); err == nil {
		t.Error("there is no error")
	}
}

func TestForbiddenFormsDoNotAppear(t *testing.T) {
	const source = `int f(short *in, short *out, int n) {
		int k = 0;
		while (in[k] + 2 != n) { out[k] = in[k + 2] >> 1; k += in[k + 1]; if (k > 30) return -1; }
		return k;
	}`
	for flag, form := range map[string]*regexp.Regexp{
		"-mno-nvs":     regexp.MustCompile(`= r\d+\.new`),
		"-mno-nvj":     regexp.MustCompile(`r\d+\.new.*jump`),
		"-mno-packets": regexp.MustCompile(`\{\n.*\n\t\t\S`),
	} {
		if free := compile(t, load(t, source), hexagon.Options{Effort: 1}).Assembly; !form.Match(free) {
			t.Errorf("nothing for %s to forbid:\n%s", flag, free)
		}
		result := compile(t, load(t, source, flag), hexagon.Options{Effort: 1})
		if form.Match(result.Assembly) || !result.Functions[0].Understood {
			t.Errorf("with %s: %+v\n%s", flag, result.Functions, result.Assembly)
		}
	}
}

func TestVectorsSpilledBesideAVariableLengthArray(t *testing.T) {
	const source = `long write(int, const void *, unsigned);
		typedef unsigned vector __attribute__((vector_size(128)));
		vector all[3] = {{1, 2, 3}, {4, 5}};
		volatile unsigned source = 7;
		__attribute__((noinline)) void touch(char *p, int n) { while (n--) p[n] = source++; }
		__attribute__((noinline)) unsigned f(int n) {
			char scratch[n];
			vector v = all[0] * n;
			touch(scratch, n);
			unsigned a = source, b = source * 3, c = source * 5;
			vector w = all[1] + n;
			__asm__ volatile("" ::: "r0", "r1", "r2", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10",
				"r11", "r12", "r13", "r14", "r15", "r17", "r18", "r19", "r20", "r21", "r22", "r23", "r24",
				"r25", "r26", "r27", "r28", "memory");
			touch(scratch, n);
			all[2] += v ^ w;
			return a + b * c + scratch[0];
		}
		__attribute__((noinline)) unsigned deeper(int n) { char pad[n]; touch(pad, n); return f(n) + pad[1]; }
		int main(void) {
			for (int n = 8; n <= 128; n += 8) source = deeper(n);
			all[0][0] = source;
			return write(1, all, sizeof all) < 0;
		}`
	e, module := newEmulator(t), load(t, source, "-mhvx", "-mhvx-length=128b")
	want := must(e.unoptimised(t, source, time.Minute))(t) // without HVX, since -O0 has the fault too
	if got, _ := e.run(t, e.plain(t, module), module, time.Minute); bytes.Equal(got, want) {
		t.Error("llc's own code is right, so this tests nothing")
	}
	got := must(e.run(t, compile(t, module, hexagon.Options{}).Assembly, module, time.Minute))(t)
	if !bytes.Equal(got, want) {
		t.Error("it prints something else than unoptimised")
	}
}

func TestAVectorProductWrapsBeforeItIsShifted(t *testing.T) {
	newEmulator(t).expectAsUnoptimised(t, `long write(int, const void *, unsigned);
		typedef unsigned short vector __attribute__((vector_size(128)));
		vector x = {300, 40000, 9}, gain = {1000, 3, 7};
		int main(void) { x = x * gain >> 4; return write(1, &x, sizeof x) < 0; }`, "-mhvx", "-mhvx-length=128b")
}
