package opencl

import (
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/source"
)

func TestWhatTheSpecificationForbidsIsAWarning(t *testing.T) {
	const head = "kernel void k(global int *o, global float4 *v, global half *h, image2d_t image, sampler_t s) { "
	inside := func(body string) string { return head + body + " }" }
	for _, c := range []struct{ warning, bad, good string }{
		{"outermost block", inside("if (*o) { local int a; }"), inside("local int a;")},
		{"outermost block", inside("{ constant int a = 1; }"), inside("constant int a = 1;")},
		{"outside functions", "void f() { constant int a = 1; }", "void f() { const int a = 1; }"},
		{"static", inside("static constant int a = 1;"), "static constant int a = 1;"},
		{"to be local", inside("local event_t e;"), inside("event_t e;")},
		{"to be const", "sampler_t s = 0;", "const sampler_t s = 0;"},
		{"or hold", "typedef size_t T; kernel void k(T n) {}", "kernel void k(global size_t *n, ulong m) {}"},
		{"or hold bool", "struct S { bool b[2]; }; kernel void k(struct S s) {}", "void f(bool b, size_t n) {}"},
		{"narrow a constant", inside("*v *= 0.5;"), inside("*v *= 2; uchar4 u = 0; u++; u >>= 1;")},
		{"each component", inside("float4 a = {0};"), inside("float4 a = {}, b = {a.xy, 1, 2}, c[2] = {0};")},
		{"already has step", "float step(float a, float b) { return a; }", "uint mix(uint a) { return a; }"},
		{"called main", "kernel void main() {}", "kernel void normalize() {}"},
		{"only on a kernel", "__attribute__((reqd_work_group_size(1, 1, 1))) void f() {}", ""},
		{"ctz came with", inside("*o = ctz(*o);"), "int ctz(int x) { return x; }" + inside("*o = ctz(*o);")},
		{"came with", inside("*o = get_local_linear_id();"), ""},
		{".rgba", inside("*o = v->r;"), ""},
		{"read_write", "kernel void k(read_write image2d_t i) {}", ""},
		{"atom_add", inside("atomic_add((global long *)o, 1L);"), inside("atom_add((global long *)o, 1L);")},
		{"cl_khr_fp16", inside("*o = *h;"), inside("vstore_half(vload_half(0, h + 1), sizeof(half), &h[2]);")},
		{"cl_khr_fp16", inside("*h = 1;"), "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n" + inside("*h += 1.0h;")},
		{"cl_khr_fp16", inside("local half a[2];"), ""},
		{"register", inside("register int a;"), ""},
		{"long long", inside("long long a;"), inside("long int a;")},
		{"after a label", inside("switch (*o) { case 1: int a; }"), inside("switch (*o) { case 1:; int a; }")},
		{"after a label", inside("end:"), inside("end:;")},
		{"reserves the word", inside("int generic;"), inside("int pipe, images;")},
		{"to be assigned", inside("s = s;"), inside("sampler_t t = s;")},
		{"to choose", inside("get_image_width(*o ? image : image);"), ""},
		{"condition of", inside("*o = v->x ? 1 : 2;"), inside("if (v->x) *o = 1;")},
		{"address space", "global int f() { return 1; }", "global int *f() { return 0; }"},
		{"address spaces", "void f(int **p) {}" + inside("f(&o);"), "void f(global int **p) {}" + inside("f(&o);")},
		{"no length", "struct S { int n, a[]; };", ""},
		{"infinity does not fit in int", inside("int a = INFINITY;"), inside("int a = -2147483648.0f; bool b = INFINITY;")},
		{"-1 does not fit in uchar", inside("*o = (uchar)-1.0;"), inside("*o = (uchar)-0.5;")},
	} {
		module, log := Compile(source.NewFile("a.cl", []byte(c.bad)), Options{WarningsAreErrors: true})
		if module == nil || len(log) != 1 || !strings.Contains(log[0].Message, c.warning) {
			t.Errorf("%s: want one warning with %q, got\n%s", c.bad, c.warning, log)
		}
		for _, quiet := range []string{c.good, c.bad + " // kiln:allow portability, overflow"} {
			if _, log := Compile(source.NewFile("a.cl", []byte(quiet)), Options{}); len(log) > 0 {
				t.Errorf("%s: got\n%s", quiet, log)
			}
		}
	}
}
