package workbench

import (
	"bytes"
	"encoding/binary"
	"io"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// nestedKernel has a parameter of each kind that is made from text alone.
func nestedKernel(t testing.TB) *ir.Kernel {
	t.Helper()
	module, diagnostics := opencl.Compile(source.NewFile("nested.cl", []byte(`
		typedef struct { short x, y; } Point;
		typedef struct { short2 pairs[2]; Point points[2]; short grid[2][2]; union { short s; char c; } either; } Nested;
		kernel void nested(Nested all, float3 v, long n, sampler_t s, local int *part) {}`)), opencl.Options{})
	if diagnostics.HasErrors() {
		t.Fatal(diagnostics)
	}
	return module.Kernels[0]
}

// bindWithExamples binds one argument, and the suggested ones for the other parameters.
func bindWithExamples(kernel *ir.Kernel, arguments ...string) *binding {
	job := &Job{Arguments: arguments, Messages: io.Discard}
	return job.completed(kernel)
}

func TestNestedValues(t *testing.T) {
	kernel := nestedKernel(t)
	for text, want := range map[string][14]int16{
		"{pairs={{1,2},{3,4}},points={{x=5,y=6},{y=8,x=7}},grid={{9,10},{11,12}},either={s=-13}}": {
			1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, -13,
		},
		"{ pairs={{1, 2}}, points={{x=3, y=4}}, grid=5, either={c=-1} }": {1, 2, 1, 2, 3, 4, 3, 4, 5, 5, 5, 5, 255},
	} {
		b := bindWithExamples(kernel, "all="+text)
		var got [14]int16
		err := b.mistakes.err()
		if err == nil {
			err = binary.Read(bytes.NewReader(b.launch.Args[0].Bytes), binary.LittleEndian, &got)
		}
		if err != nil || got != want {
			t.Errorf("%s gives %v (%v), want %v", text, got, err, want)
		}
	}
}

// FuzzValues checks that no text panics, and that a mistake in one argument is never blamed on the suggested others.
func FuzzValues(f *testing.F) {
	kernel := nestedKernel(f)
	for i, text := range []string{"{pairs={{1,2}},points={{x=3,y=4}},grid=5,either={c=-1}}", "1,2.5f,inf", "-0x10",
		"sampler:linear,repeat,normalized", "local:v.count"} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, index uint8, text string) {
		start := kernel.Params[int(index)%len(kernel.Params)].Name + "="
		wrong := bindWithExamples(kernel, start+text).mistakes
		if len(wrong) > 1 || len(wrong) == 1 && !strings.HasPrefix(wrong[0], start) {
			t.Errorf("%q gives %q", start+text, wrong)
		}
	})
}
