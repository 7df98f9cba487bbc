package gpu

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

func load(t *testing.T, d device.Device, text string) device.Executable {
	t.Helper()
	return loadWith(t, d, check.Safe, text)
}

func loadWith(t *testing.T, d device.Device, level check.Level, text string) device.Executable {
	t.Helper()
	module, log := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(log)
	}
	e, err := d.Load(module.Kernels[0], level)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(e.Release)
	return e
}

func buffer(words []uint32) launch.Arg {
	return launch.Arg{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))}
}

func number(n int) launch.Arg {
	return launch.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(n))}
}

func over(items uint64, args ...launch.Arg) *launch.Launch {
	return &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{items, 1, 1}}, Args: args}
}

func runCleanly(t *testing.T, e device.Executable, l *launch.Launch) {
	t.Helper()
	if findings, err := e.Run(t.Context(), l); findings != nil || err != nil {
		t.Fatal(findings, err)
	}
}

func TestWhatADeviceCannotDoIsRefusedWithTheCause(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		info := d.Info()
		e := load(t, d, `kernel void k(global int *out, local int *part) { part[get_local_id(0)] = 1; barrier(1); `+
			`*out = part[0]; }`)
		refused := func(err error, want string) {
			t.Helper()
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
		_, err := d.Allocate(1 << 45)
		refused(err, "out of memory")
		_, err = e.Run(t.Context(), over(4, buffer([]uint32{0}), launch.Arg{LocalBytes: info.MaxLocalBytes + 1}))
		refused(err, "local memory")
		large := over(2*uint64(info.MaxGroupSize), buffer([]uint32{0}), launch.Arg{LocalBytes: 4})
		large.Local = large.Global
		_, err = e.Run(t.Context(), large)
		refused(err, fmt.Sprintf("more than the %d work-items", info.MaxGroupSize))
		_, err = registry.OpenGPU(info.Name+":99", pass.Options{})
		refused(err, "the last is "+info.Name)
	})
}

func TestRunningOutOfMemoryDoesNoHarm(t *testing.T) {
	d, err := registry.OpenGPU("cuda", pass.Options{})
	skipUnless(t, "cuda", err)
	if _, err = d.(device.Discrete).Allocate(d.Info().MaxBufferBytes); err == nil ||
		!strings.Contains(err.Error(), "MiB are free") {
		t.Fatalf("allocating all of the memory gave %v", err)
	}
	runCleanly(t, load(t, d, `kernel void k(global int *out) { *out = 1; }`), over(1, buffer([]uint32{0})))
}

func TestEachWayOfStoppingLeavesTheDeviceUsable(t *testing.T) {
	const text = `kernel void k(volatile global uint *flag, global uint *out, int at) {
		while (*flag == 0) {}
		out[at + get_global_id(0)] = 7;
	}`
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		e := load(t, d, text)
		works := func() {
			t.Helper()
			out := make([]uint32, 64)
			runCleanly(t, e, over(64, buffer([]uint32{1}), buffer(out), number(0)))
			if out[63] != 7 {
				t.Fatal("the next launch did not run")
			}
		}
		endless := over(64, buffer([]uint32{0}), buffer(make([]uint32, 64)), number(0))
		works()
		timed, stop := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer stop()
		findings, err := e.Run(timed, endless)
		if err != nil || len(findings) != 1 || findings[0].Kind != check.Timeout || findings[0].Pos.Line != 2 ||
			strings.Contains(findings[0].String(), "budget") != (d.Info().Name == "opencl") {
			t.Errorf("a deadline gave %v, %v", findings, err)
		}
		works()
		if d.Info().Name == "cuda" || !d.Info().IsGPU { // the rest may have no way to hear of it
			cancelled, cancel := context.WithCancel(t.Context())
			time.AfterFunc(50*time.Millisecond, cancel)
			if findings, err := e.Run(cancelled, endless); findings != nil || !errors.Is(err, context.Canceled) {
				t.Errorf("cancelling gave %v, %v", findings, err)
			}
			works()
		}
	})
}

func TestRangesPastTheHardwaresLimits(t *testing.T) {
	const text = `kernel void k(global uint *seen) {
		size_t y = get_global_id(1) - get_global_offset(1), z = get_global_id(2) - get_global_offset(2);
		if (get_group_id(1) == y / get_local_size(1) && get_local_id(2) == z % get_local_size(2))
			seen[(z * get_global_size(1) + y) * 2 + get_global_id(0)]++;
	}`
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		e := load(t, d, text)
		for _, r := range []launch.Range{
			{Dims: 3, Global: [3]uint64{2, 70_000, 3}, Local: [3]uint64{2, 1, 1}, Offset: [3]uint64{0, 1 << 40, 5}},
			{Dims: 3, Global: [3]uint64{2, 2, 70_000}, Local: [3]uint64{1, 1, 1}},
			{Dims: 3, Global: [3]uint64{2, 2, 200}, Local: [3]uint64{2, 1, 100}},
		} {
			seen := make([]uint32, r.Global[0]*r.Global[1]*r.Global[2])
			runCleanly(t, e, &launch.Launch{Range: r, Args: []launch.Arg{buffer(seen)}})
			if slices.Min(seen) != 1 || slices.Max(seen) != 1 {
				t.Errorf("%v: work-items ran from %d to %d times", r, slices.Min(seen), slices.Max(seen))
			}
		}
		if d.Info().IsGPU {
			last := make([]uint32, 1)
			e = load(t, d, `kernel void k(global uint *last) { if (get_global_id(0) >= 1UL << 36) atomic_inc(last); }`)
			runCleanly(t, e, over(1<<36+768, buffer(last)))
			if last[0] != 768 {
				t.Errorf("%d work-items ran past 2^36, want 768", last[0])
			}
		}
	})
}

func TestArgumentsThatOverlapAtOddDistances(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		all := buffer(make([]uint32, 4)).Bytes
		runCleanly(t, load(t, d, `kernel void k(global uint *a, global uint *b) { b[0] = 0x04030201; a[2] = a[0]; }`),
			over(1, launch.Arg{Bytes: all}, launch.Arg{Bytes: all[1:5]}))
		if want := []byte{0, 1, 2, 3, 4, 0, 0, 0, 0, 1, 2, 3, 0, 0, 0, 0}; !slices.Equal(all, want) {
			t.Errorf("got %v, want %v", all, want)
		}
		_, err := load(t, d, `kernel void k(global uint *a, global uint *b) { atomic_inc(b); }`).Run(t.Context(),
			over(1, launch.Arg{Bytes: all}, launch.Arg{Bytes: all[1:5]}))
		if err == nil || !strings.Contains(err.Error(), "aligned to 4 bytes") {
			t.Errorf("a misaligned atomic gave %v", err)
		}
	})
}

func TestLaunchesFromManyGoroutinesKeepTheirOwnFindings(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		e := load(t, d, `kernel void k(global uint *out, global const uint *step) { out[get_global_id(0) + *step] = *step; }`)
		var launches sync.WaitGroup
		for step := range uint32(12) {
			launches.Go(func() {
				for range 10 {
					out := make([]uint32, 64)
					findings, err := e.Run(t.Context(), over(64, buffer(out), buffer([]uint32{step})))
					if err != nil || out[63] != step || len(findings) != int(min(step, 1)) ||
						step > 0 && findings[0].Count != uint64(step) {
						t.Errorf("step %d gave %d, %v, %v", step, out[63], findings, err)
					}
				}
			})
		}
		launches.Wait()
	})
}

// The kernel ends only if a copy made while it runs arrives.
func TestCopiesOverlapLaunches(t *testing.T) {
	d, err := registry.OpenGPU("cuda", pass.Options{})
	skipUnless(t, "cuda", err)
	storage, err := d.(device.Discrete).Allocate(8)
	if err != nil {
		t.Fatal(err)
	}
	defer storage.Free()
	flags := buffer([]uint32{0, 0})
	if flags.Storage, err = storage, storage.Upload(0, flags.Bytes); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	var copier sync.WaitGroup
	copier.Go(func() {
		var err error
		for started := []byte{0}; started[0] == 0 && err == nil && ctx.Err() == nil; {
			err = storage.Download(started, 0)
		}
		if err = errors.Join(err, storage.Upload(4, []byte{1})); err != nil {
			t.Error(err)
		}
	})
	defer copier.Wait()
	e := load(t, d, `kernel void k(volatile global uint *flags) { flags[0] = 1; while (flags[1] == 0) {} }`)
	findings, err := e.Run(ctx, over(1, flags))
	if findings != nil || err != nil {
		t.Error(findings, err)
	}
}

// A driver built on LLVM takes over the handler for this fault.
func TestNilPointersStillPanic(t *testing.T) {
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		runCleanly(t, load(t, d, fmt.Sprintf(`kernel void k(global long *out) { *out = %d; }`, time.Now().UnixNano())),
			over(1, buffer([]uint32{0, 0})))
		defer func() {
			if recover() == nil {
				t.Error("there was no panic")
			}
		}()
		t.Log(*map[int]*int{}[0])
	})
}

// A launch this large is one in which a thread serves several work-items.
func TestALargeLaunchHasTheInterpretersResultsAndFindings(t *testing.T) {
	const text = `kernel void k(global uint *out) {
		uint x = get_global_id(0), y = get_global_id(1);
		if (x % 3 != 0)
			out[y * 1000 + x] = x ^ y;
	}`
	onEachDevice(t, func(t *testing.T, d device.Discrete) {
		var outs [2][]uint32
		var findings [2]string
		for i, d := range []device.Device{interp.New(), d} {
			outs[i] = make([]uint32, 4090*1000)
			found, err := load(t, d, text).Run(t.Context(), &launch.Launch{
				Range: launch.Range{Dims: 2, Global: [3]uint64{1000, 4096, 1}}, Args: []launch.Arg{buffer(outs[i])},
			})
			findings[i] = fmt.Sprint(found, err)
		}
		if !slices.Equal(outs[0], outs[1]) || findings[0] != findings[1] || !strings.Contains(findings[0], "3,996 writes") {
			t.Errorf("equal values: %v\n%s\nwant %s", slices.Equal(outs[0], outs[1]), findings[1], findings[0])
		}
	})
}
