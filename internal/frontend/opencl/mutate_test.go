package opencl

import (
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

var mutants = flag.Int("mutants", 2000, "how many programs each random test compiles; also their seed")

// Changing whole tokens keeps most programs nearly right, and so reaches the checker and irgen far more
// often than changing bytes does.
func TestMutatedPrograms(t *testing.T) {
	var programs [][]string
	for _, text := range testSources(t) {
		programs = append(programs, expanded(text))
	}
	random := rand.New(rand.NewPCG(1, uint64(*mutants)))
	pick := func(words []string) int { return random.IntN(len(words)) }
	checkMany(t, func() string {
		words := slices.Clone(programs[random.IntN(len(programs))])
		for range 1 + random.IntN(2) {
			donor := words
			if random.IntN(4) == 0 {
				donor = programs[random.IntN(len(programs))]
			}
			at, from := pick(words), pick(donor)
			switch piece := slices.Clone(donor[from:min(from+1+random.IntN(4), len(donor))]); random.IntN(6) {
			case 0:
				words = slices.Insert(words, at, piece...)
			case 1:
				words = slices.Replace(words, at, min(at+1+random.IntN(4), len(words)), "")
			default: // a name or number for another, or an operator for another
				for try := 0; try < 20 && isWord(donor[from]) != isWord(words[at]); try++ {
					from = pick(donor)
				}
				words[at] = donor[from]
			}
		}
		return strings.Join(words, " ")
	})
}

// checkMany also demands that enough of the programs compile for irgen to be tested.
func checkMany(t *testing.T, generate func() string) {
	compiled := 0
	for range *mutants {
		if checkAnySource(t, generate()) {
			compiled++
		}
	}
	t.Logf("%d of %d compiled", compiled, *mutants)
	if compiled < *mutants/50 {
		t.Error("too few compiled")
	}
}

func isWord(text string) bool { return strings.Trim(text, "+-*/%&|^~!<>=?:;,.()[]{}") != "" }

// Each form is tried on operands of every kind, where A and B stand for values and T for a type.
func TestEveryFormOnEveryOperand(t *testing.T) {
	const prelude = `typedef struct { int a[2]; half h; } S; struct U; typedef union { float3 v; int *p; } W; enum { E };
		constant S cs = {1}; constant int ct[] = {1, 2}; constant float2 cv = 1; extern constant int open[];
		S make(void) { return cs; } void nothing(void) {} void take(S s, int *p) {}
		kernel void k(global void *vp, global struct U *up, image2d_t im, write_only image1d_t wi,
		              sampler_t sm, half h, uchar3 v) {
		bool b = 1; long n = 1; double16 d = 1; S s; W w; int a[2][2], *p = 0; event_t e = 0; local float l[2];`
	values := strings.Fields(`0 -1 1/0 1.5 E b n h v v.hi v[n] d (int2)(1) cv cv.yx s cs s.a w make() make().a
		nothing() a a[n] ct open l p vp *vp up *up (void*)0 &cs "s"
		im wi sm e ({}) ({s;}) (S){0} (int){1} (b?s:s) (b?im:im) (b,im)`)
	types := strings.Fields(`void bool char half double uchar3 long16 S W struct~U int* global~void* int[2] int[]
		sampler_t event_t image2d_t constant~S constant~int*constant const~float2 const~sampler_t local~S`)
	forms := []string{
		"-A", "!A", "~A", "*A", "&A", "A++", "A.x", "A.a[n]", "A->a", "sizeof A", "vec_step(A)", "if (A) n++",
		"switch (A) { case B: ; }", "return A", "A = B", "A += B", "A <<= B", "A - B", "A % B", "A < B", "A && B", "A[B]",
		"A[B] = 1", "(A, B)", "A ? B : B", "b ? A : B", "A ?: B", "(T)A", "(T)(A, B)", "(T){A}", "T x = A", "T x = {A, B}",
		"T x[] = {A, [2] = B}", "T x; x = A", "typeof(A) x = B", "int x[A]", "take(A, B)", "min(A, B)", "vload2(0, A)",
		"atomic_add(A, B)", "as_int(A)", "get_local_id(A)", "read_imagef(im, A, B)", "write_imagef(A, 0, B)",
		"get_image_dim(A)", `printf("%s %d", A, B)`, "printf(A)", "__builtin_memcpy(A, B, 4)", "__builtin_astype(A, T)",
		"__builtin_offsetof(T, a[A])", "__builtin_shufflevector(A, B, 0, 3)", "} T f(T x) { return A",
	}
	random := rand.New(rand.NewPCG(2, uint64(*mutants)))
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	checkMany(t, func() string {
		a, b, t := "("+pick(values)+")", "("+pick(values)+")", strings.ReplaceAll(pick(types), "~", " ")
		fill := strings.NewReplacer("A", a, "B", b, "T", t)
		return prelude + "\n" + fill.Replace(pick(forms)) + ";}"
	})
}
