package opencl

import (
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// What programs compute, and the errors in wrong ones, are tested by the files in tests/language and tests/errors.

func fileOf(text string) *source.File { return source.NewFile("test.cl", []byte(text)) }

func verify(t testing.TB, module *ir.Module) {
	t.Helper()
	for _, f := range module.Funcs {
		if err := ir.Verify(f); err != nil {
			t.Fatal(err)
		}
	}
}

func compile(t *testing.T, text string) *ir.Module {
	t.Helper()
	module, diagnostics := Compile(fileOf(text), Options{})
	if module == nil {
		t.Fatal(diagnostics)
	}
	verify(t, module)
	return module
}

func valuesOf(f *ir.Func, op ir.Op) (values []*ir.Value) {
	for v := range ir.Values(f.Blocks) {
		if v.Op == op {
			values = append(values, v)
		}
	}
	return values
}

func TestKernelParameters(t *testing.T) {
	kernel := compile(t, `
		typedef struct { char c; float2 taps[3]; } Filter;
		kernel __attribute__((reqd_work_group_size(8, 2 * 2, 1), vec_type_hint(float4)))
		void k(global const unsigned int *restrict in, volatile local float4 *tile, constant void *raw, Filter f,
		       write_only image3d_t image, sampler_t s, short3 v) {}`).Kernels[0]
	if kernel.GroupSize != [3]uint64{8, 4, 1} || kernel.Attributes != "reqd_work_group_size(8,4,1) vec_type_hint(float4)" {
		t.Errorf("attributes: %v, %q", kernel.GroupSize, kernel.Attributes)
	}
	want := []ir.Param{
		{Name: "in", Kind: ir.ParamBuffer, TypeName: "uint*", Const: true, Restrict: true},
		{Name: "tile", Kind: ir.ParamLocal, TypeName: "float4*", Volatile: true},
		{Name: "raw", Kind: ir.ParamBuffer, TypeName: "void*", Const: true},
		{Name: "f", Kind: ir.ParamValue, TypeName: "Filter"},
		{Name: "image", Kind: ir.ParamImage, TypeName: "image3d_t", Image: ir.Image3D, CanWrite: true},
		{Name: "s", Kind: ir.ParamSampler, TypeName: "sampler_t"},
		{Name: "v", Kind: ir.ParamValue, TypeName: "short3"},
	}
	for i, got := range kernel.Params {
		got.Data, got.Object, got.Pos = nil, nil, (source.Pos{})
		if got != want[i] {
			t.Errorf("parameter %d is %+v, want %+v", i, got, want[i])
		}
	}
	filter := &ir.DataType{Name: "Filter", Size: 32, Align: 8, Fields: []ir.Field{
		{Name: "c", Type: &ir.DataType{Name: "char", Size: 1, Align: 1, Scalar: "char", Length: 1}},
		{Name: "taps", Offset: 8, Type: &ir.DataType{
			Name: "float2[3]", Size: 24, Align: 8, Length: 3,
			Elem: &ir.DataType{Name: "float2", Size: 8, Align: 8, Scalar: "float", Length: 2},
		}},
	}}
	if got := kernel.Params[3].Data; !reflect.DeepEqual(got, filter) {
		t.Errorf("Filter is described as %+v", got)
	}
}

func TestAccessesTouchOnlyWhatIsNamed(t *testing.T) {
	type access struct{ count, align int }
	for statement, want := range map[string][]access{
		"v[0] = 1":                 {{4, 16}},
		"*(global float3 *)v = 1":  {{3, 16}},
		"v[0].zy = 1":              {{2, 4}},
		"v[0].xw = 1":              {{1, 4}, {1, 4}},
		"vstore4((float4)1, 0, f)": {{4, 4}},
		"packed->x = 1":            {{1, 1}},
		"padded[0] = padded[1]":    {{1, 1}, {3, 16}},
	} {
		module := compile(t, `struct __attribute__((packed)) P { char c; int x; }; struct Q { char c; int3 v; };
			kernel void k(global float4 *v, global float *f, global struct P *packed, global struct Q *padded) {`+statement+`;}`)
		var got []access
		for _, store := range valuesOf(module.Funcs[0], ir.OpStore) {
			got = append(got, access{int(store.Count), int(store.Access().Align)})
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: stores are %v, want %v", statement, got, want)
		}
	}
}

func TestUnchangedAggregatesAreNotCopied(t *testing.T) {
	for body, want := range map[string]ir.Space{
		"const int a[2] = {1, 2}; const int *p = a; return p[i];": ir.Constant,
		"int a[2] = {1, 2}; return a[i];":                         ir.Constant,
		"int a[2] = {1, 2}; a[0]++; return a[i];":                 ir.Private,
		"int a[2] = {1, 2}; int *p = a; return p[i];":             ir.Private,
		"const int a[2] = {1, i}; return a[i];":                   ir.Private,
	} {
		f := compile(t, "int f(int i) {"+body+"} kernel void k() { f(0); }").Funcs[0]
		if got := valuesOf(f, ir.OpAddress)[0].Aux.(*ir.Object).Space; got != want {
			t.Errorf("%s: the array is %s, want %s", body, got, want)
		}
	}
	for body, stores := range map[string]int{"int x = s.a[s.n];": 0, "s.n = 1;": 4} {
		f := compile(t, "typedef struct { int n, a[2]; } S; kernel void k(S s) {"+body+"}").Funcs[0]
		if got := len(valuesOf(f, ir.OpStore)); got != stores {
			t.Errorf("%s: %d stores, want %d", body, got, stores)
		}
	}
}

func TestPragmas(t *testing.T) {
	f := compile(t, `kernel void k(float x) {
		{
		#pragma OPENCL FP_CONTRACT OFF
			x = x * x;
		}
		x = x * x;
		#pragma unroll
		while (x && x < 1) x++;
		#pragma unroll 2 * 2
		for (;x;) x++;
		do x++; while (x);
		#pragma nounroll
		for (;x;) x++;
		__attribute__((opencl_unroll_hint(3))) for (;x;) x++;
	}`).Funcs[0]
	if products := valuesOf(f, ir.OpFMul); products[0].Flags&ir.Fusable != 0 || products[1].Flags&ir.Fusable == 0 {
		t.Error("FP_CONTRACT OFF should hold to the end of its block")
	}
	unroll := map[int32]int{}
	for _, b := range f.Blocks {
		if b.Unroll != 0 {
			unroll[b.Pos.Line] = b.Unroll
		}
	}
	if want := (map[int32]int{8: -1, 10: 4, 13: 1, 14: 3}); !reflect.DeepEqual(unroll, want) {
		t.Errorf("unrolling by line is %v, want %v", unroll, want)
	}
}

func TestUnexpectedArmsAreCold(t *testing.T) {
	f := compile(t, `kernel void k(global int *o, float x) {
		if (__builtin_expect(x < 0 || x > 9, 0)) { *o = 1; if (x) *o = 2; }
		*o = 3;
		if (__builtin_expect(x > 1, 1)) *o = 4; else *o = 5;
		if (!__builtin_expect(!!o, 1)) { *o = 6; goto end; }
		end: *o = 7;
	}`).Funcs[0]
	var cold []int64
	for _, store := range valuesOf(f, ir.OpStore) {
		if store.Block.Cold {
			cold = append(cold, store.Args[1].Int())
		}
	}
	slices.Sort(cold)
	if !slices.Equal(cold, []int64{1, 2, 5, 6}) || len(valuesOf(f, ir.OpSelect)) > 0 {
		t.Errorf("the cold stores are %v in\n%s", cold, f)
	}
}

func TestOnlyChosenOverloadsAreCompiledOnce(t *testing.T) {
	module := compile(t, `int unreached(int x) { return clz(x); }
		kernel void a(global int4 *v) { v[0] = min(v[1], 2); }
		kernel void b(global int *v) { v[0] = min(v[1], 2); }`)
	var names []string
	for _, f := range module.Funcs {
		names = append(names, f.Name)
	}
	if !slices.Equal(names, []string{"min", "a", "b"}) || !module.Funcs[0].Library {
		t.Errorf("functions are %v", names)
	}
}

func TestBuiltin(t *testing.T) {
	f := Builtin("ldexp", "double", "int")
	if err := ir.Verify(f); err != nil || !slices.Equal(f.Params, []ir.Type{ir.F64, ir.I32}) {
		t.Errorf("ldexp is %v: %v", f, err)
	}
	if Builtin("ldexp", "double") != nil || Builtin("ldexq", "double", "int") != nil {
		t.Error("a function that does not exist is found")
	}
}

func unitsOf(t *testing.T, texts ...string) (units []*Unit) {
	t.Helper()
	for _, text := range texts {
		unit, diagnostics := CompileUnit(fileOf(text), Options{})
		if unit == nil {
			t.Fatal(diagnostics)
		}
		units = append(units, unit)
	}
	return units
}

func TestLinkJoinsUnits(t *testing.T) {
	const header = "typedef struct { int a; } S; inline int same(void) { return 1; } extern constant int table[]; " +
		"int get(S s);"
	units := unitsOf(t,
		header+`static int own(void) { return 2; }
		kernel void k(global int *o) { *o = get((S){1}) + own() + same() + table[1]; }`,
		header+"static int own(void) { return 3; } constant int table[] = {4, 5}; int get(S s) { return s.a + own(); }")
	var modules [4]*ir.Module
	var wg sync.WaitGroup
	for i := range modules {
		wg.Go(func() { modules[i], _ = Link(units...) })
	}
	wg.Wait()
	for _, module := range modules {
		verify(t, module)
		var results []int64
		for _, f := range module.Funcs {
			if f.Name == "own" {
				results = append(results, f.Entry().Results[0].Int())
			}
		}
		addresses := valuesOf(module.Kernels[0].Entry, ir.OpAddress)
		data := addresses[len(addresses)-1].Aux.(*ir.Object).Data
		if !slices.Equal(results, []int64{3, 2}) || string(data) != "\x04\x00\x00\x00\x05\x00\x00\x00" {
			t.Errorf("static functions return %v, and the table holds %v", results, data)
		}
	}
}

func TestLinkErrors(t *testing.T) {
	const caller = "int f(int); kernel void k() { f(1); }"
	for want, texts := range map[string][]string{
		"never defined":          {caller, "static int f(int x) { return x; }"},
		"also defined":           {caller, "int f(int x) { return x; }", "int f(int x) { return x; }"},
		"with other types":       {caller, "int f(float x) { return x; }"},
		"recursion: k -> f -> k": {caller, "kernel void k(); int f(int x) { k(); return x; }"},
		"has another value":      {"constant int c = 1;", "constant int c = 2;"},
	} {
		module, diagnostics := Link(unitsOf(t, texts...)...)
		if module != nil || !strings.Contains(diagnostics.String(), want) {
			t.Errorf("want %q, got: %s", want, diagnostics)
		}
	}
}

func TestParseOptions(t *testing.T) {
	got, err := ParseOptions(` -D A=1 -DB -I "my dir" -IC:\inc -DS=\"x\"
		-cl-std=CL1.1 -cl-mad-enable -cl-fast-relaxed-math -w`)
	want := Options{Version: 110, FastRelaxedMath: true, NoWarnings: true}
	want.Defines, want.IncludeDirs = []string{"A=1", "B", `S="x"`}, []string{"my dir", `C:\inc`}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	for _, bad := range []string{"-D", "-cl-std=CL2.1", "-cl-std=x.1", "-fast", `-I "open`, "stray"} {
		if _, err := ParseOptions(bad); err == nil {
			t.Errorf("%q is accepted", bad)
		}
	}
}

func TestOptionsTakeEffect(t *testing.T) {
	const warns = "void f(global int *p) { global float *q = p; }"
	for _, test := range []struct {
		options, text      string
		compiles, mentions bool
	}{
		{"", warns, true, true},
		{"-w", warns, true, false},
		{"-Werror", warns, false, true},
		{"", `kernel void k() { printf("%d %f", 1.5f); }`, true, true},
		{"", "_Static_assert(__OPENCL_C_VERSION__ == CL_VERSION_1_2 && __OPENCL_VERSION__ == 300 && cl_khr_fp64 && " +
			"CLK_RGBA == 0x10b5);", true, false},
		{"", "_Static_assert(__FAST_RELAXED_MATH__);", false, true},
		{"-cl-fast-relaxed-math -cl-std=CL1.1",
			"_Static_assert(__FAST_RELAXED_MATH__ && __OPENCL_C_VERSION__ == 110);", true, false},
		{"-cl-single-precision-constant", "_Static_assert(sizeof 1.0 == 4 && sizeof DBL_MAX == 8);", true, false},
	} {
		options, err := ParseOptions(test.options)
		module, diagnostics := Compile(fileOf(test.text), options)
		if err != nil || (module != nil) != test.compiles || (len(diagnostics) > 0) != test.mentions {
			t.Errorf("%q with %q: %v %s", test.text, test.options, err, diagnostics)
		}
	}
}
