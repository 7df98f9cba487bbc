package lower

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// What lowered kernels compute is tested by the files under tests/. These tests are about their form.

func compile(t testing.TB, text string) (*ir.Kernel, *launch.Launch) {
	t.Helper()
	module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(diagnostics.String())
		return nil, nil
	}
	return module.Kernels[0], &launch.Launch{Args: make([]launch.Arg, len(module.Kernels[0].Params))}
}

func TestWhatStaysInMemory(t *testing.T) {
	for _, c := range []struct{ body, want string }{
		{"int a[2] = {n, 2}; *out = a[0] + a[1];", "global out"},
		{"int a[2] = {n, 2}; *out = a[n];", "private a, global out"},
		{"int a[2]; a[0] = 1; a[1] = 2; *out = a[n];", "constant a, global out"},
		{"int a[2]; a[0] = 1; *out = a[n]; a[0] = 2; *out += a[n];", "private a, global out"},
		{"int x = n; struct { int *p; } s = {&x}, *q = &s; *out = *q->p;", "global out"},
		{"int x = n, y = 1; *out = *(n ? &x : &y);", "global out"},
		{"union { float f; short s[2]; } u = {n}; *out = u.s[1];", "global out"},
	} {
		kernel, l := compile(t, "kernel void k(global int *out, int n) {"+c.body+"}")
		before := kernel.Entry.String()
		p, err := KernelWith(pass.Options{Verify: true}, kernel, l, check.Safe)
		if err != nil {
			t.Fatal(err)
		}
		var names []string
		for _, object := range p.Objects {
			names = append(names, object.Space.String()+" "+object.Name)
		}
		if got := strings.Join(names, ", "); got != c.want {
			t.Errorf("%s: got %s, want %s", c.body, got, c.want)
		}
		if kernel.Entry.String() != before {
			t.Errorf("%s: the kernel was changed", c.body)
		}
	}
}

func TestLimitsAreRefused(t *testing.T) {
	doubling := "int f0(int x) { return x * x; }\n"
	for i := range 60 {
		doubling += fmt.Sprintf("int f%d(int x) { return f%d(f%d(x)); }\n", i+1, i, i)
	}
	scattered := "kernel void k(global int *p) { int *all[200], n = 0;" +
		strings.Repeat("{ int a[1]; all[n++] = a; } *all[*p] = 1;", 200) + "}"
	for text, want := range map[string]string{
		scattered: "choose among more than",
		"kernel void k(global int *p) {" + strings.Repeat("barrier(1);", 4097) + "}":   "more than 4096 barriers",
		doubling + "kernel void k(global int *p) { *p = f60(*p); }":                    "once its calls are inlined",
		"kernel void k(global int *p) { int a[1 << 19]; a[*p] = 1; *p = a[1]; }":       "bytes of private memory",
		"kernel void k(global int *p) { local int a[1 << 21]; a[*p] = 1; *p = a[1]; }": "bytes of local memory",
	} {
		module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
		got := diagnostics.String()
		if module != nil {
			_, err := Kernel(module.Kernels[0], &launch.Launch{Args: make([]launch.Arg, 1)}, check.Safe)
			got = fmt.Sprint(err)
		}
		if !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

func TestKeyHoldsFormatsAndSamplersOnly(t *testing.T) {
	kernel, l := compile(t, "kernel void k(image2d_t image, sampler_t sampler, int n) {}")
	l.Args[1].Bytes = make([]byte, 4)
	key := Key(kernel, l)
	l.Args[0].Image.Width, l.Args[2].Bytes = 9, []byte{1, 2, 3, 4}
	if Key(kernel, l) != key {
		t.Error("a size or a value changed the key")
	}
	for _, change := range []func(){
		func() { l.Args[0].Image.Order = launch.OrderR }, func() { l.Args[0].Image.Type = launch.TypeFloat },
		func() { l.Args[1].Bytes[0] = 1 },
	} {
		key = Key(kernel, l)
		change()
		if Key(kernel, l) == key {
			t.Error("a format or a sampler did not change the key")
		}
	}
}

func BenchmarkKernel(b *testing.B) {
	kernel, l := compile(b, `kernel void k(global const float *a, global float *out, int n) {
		local float tile[16][16];
		int x = get_local_id(0), y = get_local_id(1);
		float sum = 0;
		for (int t = 0; t < n; t += 16) {
			tile[y][x] = exp(a[y * n + t + x]);
			barrier(CLK_LOCAL_MEM_FENCE);
			for (int k = 0; k < 16; k++)
				sum += tile[y][k] * log(tile[k][x]);
			barrier(CLK_LOCAL_MEM_FENCE);
		}
		out[get_global_id(0)] = sum;
	}`)
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Kernel(kernel, l, check.Safe); err != nil {
			b.Fatal(err)
		}
	}
}

func TestCapturedPointersHaveTheirOwnNames(t *testing.T) {
	const text = `typedef struct { global int *own; struct { global int *wrapped; } f; } lambda;
		kernel void k(lambda f) { *f.own = *f.f.wrapped; }`
	module, _ := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{Version: 200})
	kernel := module.Kernels[0]
	kernel.Params[0].IsLambda = true
	var names []string
	for _, param := range WithHeap(kernel).Params[1:] {
		names = append(names, param.Name)
	}
	if slices.Sort(names); !slices.Equal(names, []string{"own", "wrapped"}) {
		t.Errorf("got %q", names)
	}
}
