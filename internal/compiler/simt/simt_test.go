package simt_test

import (
	"bytes"
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/difftest"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

var (
	programs = flag.Uint64("programs", 30, "random programs of each mode, for each language")
	seed     = flag.Uint64("seed", 0, "of the first")
)

var languages = map[string]discrete.Language{"cuda": discrete.PTX, "opencl": discrete.OpenCLC}

func TestMain(m *testing.M) {
	for name, language := range languages {
		registry.Provide(name, func() ([]registry.Found, error) { return []registry.Found{gpusim.Threads(language)}, nil })
	}
	difftest.ServeIfWorker()
	os.Exit(m.Run())
}

func TestFiles(t *testing.T) {
	for name := range languages {
		d, err := registry.Open(name)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(name, func(t *testing.T) {
			filetest.EachFile(t, "../../../tests", func(t *testing.T, path string) { filetest.Test(t, path, d) })
		})
	}
}

func load(t *testing.T, on registry.Found, text string) device.Remote {
	t.Helper()
	module, log := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(log)
	}
	e, err := gpusim.Open(on).Load(module.Kernels[0], check.Safe)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Release)
	return e.(device.Remote)
}

func TestOnlyWhatIsStoredToCountsAsWritten(t *testing.T) {
	e := load(t, gpusim.Threads(discrete.PTX),
		`kernel void k(global int *in, global const int *out, sampler_t s) { *(global int *)out = *in; }`)
	args := []launch.Arg{{Bytes: make([]byte, 4)}, {Bytes: make([]byte, 4)}, {Bytes: make([]byte, 4)}}
	findings, err := e.Run(t.Context(),
		&launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{1, 1, 1}}, Args: args})
	if findings != nil || err != nil || e.MayWrite(0) || !e.MayWrite(1) {
		t.Error(e.MayWrite(0), e.MayWrite(1), findings, err)
	}
}

func TestAChosenGroupFitsASmallDevice(t *testing.T) {
	const text = `kernel void k(global uchar *sizes) {
		sizes[get_global_id(1) * 10 + get_global_id(0)] = get_local_size(0) * get_local_size(1);
	}`
	small := gpusim.Threads(discrete.OpenCLC)
	small.Hardware.MaxGroupSize = 64
	e := load(t, small, text)
	sizes := make([]byte, 200)
	findings, err := e.Run(t.Context(),
		&launch.Launch{Range: launch.Range{Dims: 2, Global: [3]uint64{10, 20, 1}}, Args: []launch.Arg{{Bytes: sizes}}})
	if findings != nil || err != nil || bytes.Count(sizes, []byte{50}) != len(sizes) {
		t.Error(sizes, findings, err)
	}
}

func TestRandomPrograms(t *testing.T) {
	for name := range languages {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h, err := difftest.NewFuzzer(t.Context(), difftest.Options{GPU: name})
			if err != nil {
				t.Fatal(err)
			}
			defer h.Close()
			compared := 0
			for i := range 2 * *programs {
				result, err := h.Try([]fuzzgen.Mode{fuzzgen.WellDefined, fuzzgen.Faulty}[i%2], *seed+i/2)
				compared += result.Compared
				if err != nil || result.Failure != nil {
					t.Error(err, result.Failure)
				}
			}
			if compared == 0 {
				t.Error("nothing was compared")
			}
		})
	}
}

func TestOrderedAtomicsAreFencedOnlyWhereAThreadCouldTell(t *testing.T) {
	for body, want := range map[string]bool{
		"out[i] = in[i]; atomic_inc(n);":                         false,
		"if (in[i] > 0) out[atomic_inc(n)] = i;":                 false,
		"out[i] = 1; if (atomic_inc(n) == 63) out[0] += out[1];": true,
		"atomic_xchg(n, 1); out[i] = atomic_or(n + 1, 0);":       true,
		"while (atomic_or(n, 0) != i) {} *out = i;":              true,
	} {
		text := "kernel void k(global int *in, global int *out, global int *n) { int i = get_global_id(0); " + body + " }"
		module, log := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
		if module == nil {
			t.Fatal(log)
		}
		kernel, l := module.Kernels[0], &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{64, 1, 1}}}
		l.Args = []launch.Arg{{Bytes: make([]byte, 256)}, {Bytes: make([]byte, 256)}, {Bytes: make([]byte, 8)}}
		lowered, err := lower.Kernel(kernel, l, check.Safe)
		if err != nil {
			t.Fatal(err)
		}
		for v := range ir.Values(lowered.Func.Blocks) {
			if v.Op == ir.OpAtomic {
				v.Access().Order = ir.Sequential
			}
		}
		kernel.Entry = lowered.Func
		ptx, err := discrete.Text(discrete.PTX, kernel, check.Safe, l)
		if got := strings.Contains(ptx, "fence."); err != nil || got != want {
			t.Errorf("%s: fenced is %t, want %t; %v", body, got, want, err)
		}
	}
}

// countingDriver counts the programs that it builds.
type countingDriver struct {
	discrete.Driver
	built *int
}

func (d countingDriver) Build(p *simt.Program, text string) (discrete.Code, error) {
	*d.built++
	return d.Driver.Build(p, text)
}

func TestOnlyAKernelThatRepeatsHarmlesslyIsReplayed(t *testing.T) {
	for store, want := range map[string]struct {
		programs int
		out      []byte
	}{"=": {2, []byte{7, 0, 9}}, "+=": {1, []byte{15, 1, 19}}} {
		on, built := gpusim.Threads(discrete.PTX), 0
		on.Driver = countingDriver{on.Driver, &built}
		e := load(t, on, `kernel void k(global uchar *table, global uchar *keys, global uchar *out) {
			out[get_global_id(0)] `+store+` table[keys[get_global_id(0)]];
		}`)
		out := []byte{1, 1, 1}
		l := &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{3, 1, 1}},
			Args: []launch.Arg{{Bytes: []byte{7, 9}}, {Bytes: []byte{0, 2, 1}}, {Bytes: out}}}
		for range 2 {
			if findings, err := e.Run(t.Context(), l); err != nil || len(findings) != 1 || findings[0].Count != 1 {
				t.Error(store, findings, err)
			}
		}
		if built != want.programs || !bytes.Equal(out, want.out) {
			t.Errorf("%s: %d programs gave %v, want %v", store, built, out, want)
		}
	}
}

// A replay writes over what the first run left, so that must have stored nowhere else.
func TestALaneThatHasFaultedMisleadsNoOther(t *testing.T) {
	on := gpusim.Threads(discrete.PTX)
	e := load(t, on, `kernel void k(global const uchar *places, global uchar *out) {
		int place = sub_group_broadcast(places[get_global_id(0)], 31);
		if (get_global_id(0) == 0) out[place & 3] = 1;
	}`)
	out := make([]byte, 4)
	resident, _ := on.Driver.Allocate(4)
	l := &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{32, 1, 1}, Local: [3]uint64{32, 1, 1}},
		Args: []launch.Arg{{Bytes: bytes.Repeat([]byte{2}, 31)}, {Bytes: out, Storage: resident}}}
	findings, err := e.Run(t.Context(), l)
	if _ = resident.Download(out, 0); err != nil || len(findings) != 1 || !bytes.Equal(out, []byte{1, 0, 0, 0}) {
		t.Error(out, findings, err)
	}
}

// The loads are moved out of the loop, to where they are out of bounds for work-items that never make them.
func TestASpeculativeLoadAsksForNoReplay(t *testing.T) {
	for body, want := range map[string][]byte{
		"for (int j = 0; j < n; j++) s = s * a[p] + a[p + 1];":            {1, 13, 1},
		"for (int j = 0; j < n; j++) s = s * a[p + 1] + (p ? 0 : a[p]);":  {1, 17, 1},
		"s = a[p]; for (int j = 0; j < n; j++) s = s * s + a[p + 1];":     {3, 52, 3},
		"for (int j = 0; j <= n; j++) s = s * a[p] + (j ? a[p + 1] : 0);": {3, 17, 3},
	} {
		on, built := gpusim.Threads(discrete.PTX), 0
		on.Driver = countingDriver{on.Driver, &built}
		e := load(t, on, `kernel void k(global uchar *a, global uchar *at, global uchar *count, global uchar *out) {
			int i = get_global_id(0), p = at[i], n = count[i], s = 1;
			`+body+`
			out[i] = s;
		}`)
		out := make([]byte, 3)
		l := &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{3, 1, 1}},
			Args: []launch.Arg{{Bytes: []byte{2, 3}}, {Bytes: []byte{1, 0, 1}}, {Bytes: []byte{0, 2, 0}}, {Bytes: out}}}
		findings, err := e.Run(t.Context(), l)
		if err != nil || len(findings) > 0 || built != 1 || !bytes.Equal(out, want) {
			t.Errorf("%s\n%d programs gave %v, want %v; %v, %v", body, built, out, want, findings, err)
		}
	}
}

func TestTextKeepsPrivateArraysWhereTheOpenCLDeviceDoes(t *testing.T) {
	module, log := opencl.Compile(source.NewFile("k.cl", []byte(`kernel void k(global int *out) {
		int table[32];
		table[out[0] & 31] = 1;
		out[1] = table[get_global_id(0) & 31];
	}`)), opencl.Options{})
	if module == nil {
		t.Fatal(log)
	}
	l := &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{64, 1, 1}},
		Args: []launch.Arg{{Bytes: make([]byte, 8)}}}
	text, err := discrete.Text(discrete.OpenCLC, module.Kernels[0], check.Off, l)
	if err != nil || strings.Contains(text, "local ") {
		t.Errorf("%v\n%s", err, text)
	}
}
