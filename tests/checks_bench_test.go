package tests

import (
	"context"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// BenchmarkChecks times kernels that do little but access memory, where checks cost the most.
func BenchmarkChecks(b *testing.B) {
	const count, text = 1 << 22, `
		kernel void proved(global float *a) { a[get_global_id(0)] += 1; }
		kernel void watched(global float *a) { a[get_global_id(0) ^ 256] += 1; }
		kernel void reduce(global float *a) {
			local float part[256];
			int i = get_local_id(0);
			part[i] = a[get_global_id(0)];
			for (int step = 128; step > 0; step /= 2) {
				barrier(CLK_LOCAL_MEM_FENCE);
				if (i < step)
					part[i] += part[i + step];
			}
			a[get_global_id(0)] = part[i] / 256;
		}`
	module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if diagnostics.HasErrors() || len(cpu.ISAs()) == 0 {
		b.Skip("it needs a back end for this processor", diagnostics.String())
	}
	d, err := cpu.New(cpu.Options{Threads: 1})
	if err != nil {
		b.Fatal(err)
	}
	block, err := alloc.Allocate(4 * count)
	if err != nil {
		b.Fatal(err)
	}
	defer block.Free()
	l := &launch.Launch{
		Range: launch.Range{Dims: 1, Global: [3]uint64{count, 1, 1}, Local: [3]uint64{256, 1, 1}},
		Args:  []launch.Arg{{Bytes: block.Bytes, Slack: alloc.Slack}},
	}
	for _, kernel := range module.Kernels {
		for _, level := range []check.Level{check.Safe, check.All} {
			b.Run(kernel.Name+"/"+level.String(), func(b *testing.B) {
				executable, err := d.Load(kernel, level)
				if err != nil {
					b.Fatal(err)
				}
				defer executable.Release()
				for b.Loop() {
					if findings, err := executable.Run(context.Background(), l); findings != nil || err != nil {
						b.Fatal(findings, err)
					}
				}
			})
		}
	}
}
