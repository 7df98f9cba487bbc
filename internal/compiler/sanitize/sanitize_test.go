package sanitize_test

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/compiler/sanitize"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

// What is found within one launch is tested by the files under tests/.

func compile(t *testing.T, text string) *ir.Kernel {
	module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(diagnostics.String())
	}
	return module.Kernels[0]
}

func launchOf(args ...launch.Arg) *launch.Launch {
	return &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{4, 1, 1}, Local: [3]uint64{4, 1, 1}}, Args: args}
}

// runner returns a function that launches a kernel with every check and gives the kinds of its findings.
func runner(t *testing.T, text string) func(args ...launch.Arg) []string {
	executable := specialize.Sanitized(interp.New(), compile(t, text), pass.Options{Verify: true})
	t.Cleanup(executable.Release)
	return func(args ...launch.Arg) (kinds []string) {
		findings, err := executable.Run(context.Background(), launchOf(args...))
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range findings {
			kinds = append(kinds, f.Kind)
		}
		return kinds
	}
}

const copying = `kernel void k(global const int *from, global int *to) {
	to[get_global_id(0)] = from[get_global_id(0)];
}`

func TestOverlappingArgumentsShareTheirShadow(t *testing.T) {
	run, memory := runner(t, copying), make([]byte, 64)
	for start := range 40 {
		got := run(launch.Arg{Bytes: memory[20:36]}, launch.Arg{Bytes: memory[start : start+16]})
		if want := start > 4 && start < 36 && start != 20; slices.Equal(got, []string{check.DataRace}) != want ||
			!want && got != nil {
			t.Errorf("with the second argument %d bytes on: got %v", start-20, got)
		}
	}
}

func TestAProofIsRenewedForEachLaunch(t *testing.T) {
	run := runner(t, `kernel void k(global int *a, int step) { a[(int)get_global_id(0) * step + 16] = get_global_id(0); }`)
	for _, c := range []struct {
		step int32
		want []string
	}{
		{1, nil}, {0, []string{check.DataRace}}, {-2, nil},
		{math.MinInt32, []string{check.DataRace, check.OutOfBounds}}, // wraps to the same element
	} {
		got := run(launch.Arg{Bytes: make([]byte, 128)},
			launch.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(c.step))})
		if !slices.Equal(got, c.want) {
			t.Errorf("step %d: got %v, want %v", c.step, got, c.want)
		}
	}
}

func TestWhatALaunchWritesIsSetForTheNext(t *testing.T) {
	run := runner(t, copying)
	fresh := func() launch.Arg { return launch.Arg{Bytes: make([]byte, 16), Unset: slices.Repeat([]byte{0xff}, 16)} }
	middle := fresh()
	if got := run(middle, fresh()); !slices.Equal(got, []string{check.Uninitialized}) {
		t.Errorf("before it was written: got %v", got)
	}
	if got := slices.Concat(run(launch.Arg{Bytes: make([]byte, 16)}, middle), run(middle, fresh())); got != nil {
		t.Errorf("after it was written: got %v", got)
	}
}

func TestShadowOfWordsIsAtMostSevenTimesTheirSize(t *testing.T) {
	for body, want := range map[string]int64{
		"*out = a[i];":       1,
		"atomic_inc(&a[i]);": 1,
		"a[i] += 1;":         1,
		"a[i / 2] += 1;":     3,
		"a[i] = a[1];":       7,
		"a[i] = a[1]; atomic_inc(&a[2]); a[3]++;": 7,
	} {
		kernel := compile(t, "kernel void k(global int *a, global int *out) { int i = get_global_id(0);"+body+"}")
		p, err := sanitize.Kernel(pass.Options{}, kernel,
			launchOf(launch.Arg{Bytes: make([]byte, 16), Unset: make([]byte, 16)}, launch.Arg{}))
		if err != nil {
			t.Fatal(err)
		}
		var got int64 // for each word
		for _, object := range p.Kernel.Entry.Objects() {
			if object.Name == "a.unset" {
				got += 4
			} else if len(object.Name) > 1 && object.Name[0] == 'a' {
				got += object.ElemSize
			}
		}
		if got != 4*want {
			t.Errorf("%s: %d bytes for each word, want %d", body, got, 4*want)
		}
	}
}

func TestTooMuchToWatchIsRefused(t *testing.T) {
	text := "kernel void k(global uchar16 *p, global uchar *q) { *q = 1;" + strings.Repeat("p[*q] = 2;", 2100) + "}"
	shared := launch.Arg{Bytes: make([]byte, 64)}
	_, err := sanitize.Kernel(pass.Options{}, compile(t, text), launchOf(shared, shared))
	if _, ok := errors.AsType[launch.Refusal](err); !ok || !strings.Contains(err.Error(), "accesses to watch") {
		t.Errorf("got %v", err)
	}
}
