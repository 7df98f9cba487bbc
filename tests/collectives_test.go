package tests

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

const collectives = `
kernel void k(global const long *in, global long *out) {
	local T slots[64];
	int i = get_global_id(0), id = get_local_id(0);
	T x = in[i];
	out += 6 * i;
	out[0] = __ir_subgroupshuffle(x, (int)in[i] >> 3);
	out[1] = __ir_subgroupshuffle(x, id ^ 5);
	out[2] = __ir_subgroupshuffle(x, 3);
	out[3] = __ir_subgroupballot(in[i] & 1);
	out[4] = __ir_subgrouppartition(x, in[i] & 1);
	slots[id] = x;
	__ir_subgroupbarrier();
	out[5] = slots[id ^ 1];
}`

func TestCollectives(t *testing.T) {
	devices := map[string]device.Device{
		"interp": interp.New(), "ptx": gpusim.Open(gpusim.Threads(discrete.PTX)),
		"opencl": gpusim.Open(gpusim.Threads(discrete.OpenCLC)),
	}
	for _, isa := range cpu.ISAs() {
		devices[isa], _ = cpu.New(cpu.Options{ISA: isa})
	}
	random, in := rand.New(rand.NewPCG(1, 2)), make([]int64, 256)
	for i := range in {
		in[i] = random.Int64N(1<<24) - 1<<23
	}
	for name, d := range devices {
		for size := max(8, d.Info().Lanes); size <= 32; size *= 2 {
			for _, element := range []string{"int", "long", "float", "double"} {
				t.Run(fmt.Sprint(name, "/", size, "/", element), func(t *testing.T) { testCollectives(t, d, size, element, in) })
			}
		}
	}
}

func testCollectives(t *testing.T, d device.Device, size int, element string, in []int64) {
	text := source.NewFile("k.cl", []byte("#define T "+element+collectives))
	module, log := opencl.Compile(text, opencl.Options{Primitives: true})
	if module == nil {
		t.Fatal(log)
	}
	module.Kernels[0].SubGroupSize = size
	executable, err := d.Load(module.Kernels[0], check.Safe)
	if err != nil {
		t.Fatal(err)
	}
	defer executable.Release()
	out := make([]int64, 6*len(in))
	arg := func(x []int64) launch.Arg {
		return launch.Arg{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(&x[0])), 8*len(x))}
	}
	extent := launch.Range{Dims: 1, Global: [3]uint64{uint64(len(in)), 1, 1}, Local: [3]uint64{64, 1, 1}}
	l := &launch.Launch{Range: extent, Args: []launch.Arg{arg(in), arg(out)}}
	findings, err := executable.Run(context.Background(), l)
	if findings != nil || err != nil {
		t.Fatal(findings, err)
	}
	for i, x := range in {
		lanes, lane, ballot := in[i-i%size:][:size], i%size, int64(0)
		for j, y := range lanes {
			ballot |= y & 1 << j
		}
		parted := slices.SortedStableFunc(slices.Values(lanes), func(a, b int64) int { return int(b&1 - a&1) })
		want := []int64{lanes[int(x>>3)&(size-1)], lanes[lane^5], lanes[3], ballot, parted[lane], lanes[lane^1]}
		if got := out[6*i:][:6]; !slices.Equal(got, want) {
			t.Fatalf("work-item %d has %v, want %v", i, got, want)
		}
	}
}
