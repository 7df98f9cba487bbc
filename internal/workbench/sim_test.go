package workbench

import (
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/source"
)

// FuzzSim checks that an Oclgrind launch file gives mistakes, or a launch that a device takes.
func FuzzSim(f *testing.F) {
	module, diagnostics := opencl.Compile(source.NewFile("k.cl", []byte(`typedef struct { char c; int i; } S;
		kernel void k(global float3 *a, global S *b, constant half *c, local int *d,
			short2 e, S f, sampler_t g, global void *h) {}`)), opencl.Options{})
	if module == nil {
		f.Fatal(diagnostics)
	}
	f.Add(`k.cl k 4 1 1 2 1 1 # sizes
		<size=32 range=0:0.5:3.5 dump> <size=8 int hex ro> ff -1 <size=4 fill=inf dump> <size=16>
		<size=4> 1 2 <size=8 char noinit> <size=4 fill=18> <null>`)
	huge := regexp.MustCompile(`size=\S{6}`) // which would only take long to fill
	f.Fuzz(func(t *testing.T, text string) {
		sim := &simulation{path: "k.sim"}
		head, err := sim.parse(text)
		if err != nil || huge.MatchString(text) {
			return
		}
		job := &Job{Messages: io.Discard, simulation: sim}
		job.Global, job.Local = strings.Join(head[2:5], ","), strings.Join(head[5:], ",")
		b := newBinding(job, module.Kernels[0])
		b.finish()
		defer b.free()
		if len(b.mistakes) > 0 {
			return
		}
		if _, err := b.launch.Prepared(b.kernel); err != nil {
			t.Error(err)
		}
		if err := b.printDumps(io.Discard); err != nil {
			t.Error(err)
		}
	})
}
