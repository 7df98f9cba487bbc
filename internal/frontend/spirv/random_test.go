package spirv_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/frontend/spirv"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/filetest"
	"github.com/kiln/kiln/internal/testkit/fuzzgen"
)

var seeds = flag.Uint64("seeds", 12, "how many random programs to draw")

// TestRandomPrograms runs the differential fuzzer's portable programs from OpenCL C, and from Clang's modules.
func TestRandomPrograms(t *testing.T) {
	filetest.NeedSPIRVTools(t)
	for seed := range *seeds {
		c := fuzzgen.New(fuzzgen.WellDefined, seed).Case()
		if !c.Portable {
			continue
		}
		level := []string{"-O0", "-O2"}[seed%2]
		t.Run(fmt.Sprint(seed, level), func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "random.cl")
			if err := os.WriteFile(path, []byte(c.Source), 0o666); err != nil {
				t.Fatal(err)
			}
			data, err := filetest.SPIRV(path, level)
			if err != nil {
				t.Skip(err)
			}
			direct, log := opencl.Compile(source.NewFile(path, []byte(c.Source)), opencl.Options{})
			translated, more := spirv.Compile("random.spv", data, spirv.Options{})
			if direct == nil || translated == nil {
				t.Fatal(log, more)
			}
			got, want := outcomeOf(t, translated.Kernels[0], c.Launches[0]), outcomeOf(t, direct.Kernels[0], c.Launches[0])
			for i := range max(len(got), len(want)) {
				if i >= min(len(got), len(want)) || got[i] != want[i] {
					t.Fatalf("got %.300q, want %.300q", got[i:min(i+1, len(got))], want[i:min(i+1, len(want))])
				}
			}
		})
	}
}

// outcomeOf spells a launch's findings, each element of its outputs, and the lines that it prints.
func outcomeOf(t *testing.T, kernel *ir.Kernel, given fuzzgen.Launch) []string {
	var printed strings.Builder
	l := &launch.Launch{Range: given.Range, Output: &printed}
	for i, arg := range given.Args {
		switch arg.Kind {
		case fuzzgen.Local:
			l.Args = append(l.Args, launch.Arg{LocalBytes: int64(len(arg.Data))})
		case fuzzgen.Alias:
			l.Args = append(l.Args, l.Args[i-1])
		default:
			l.Args = append(l.Args, launch.Arg{Bytes: slices.Clone(arg.Data), Image: arg.Image})
		}
	}
	l.Args = append(l.Args, filetest.FreshVariables(kernel)...)
	executable, err := interp.New().Load(kernel, check.Safe)
	if err != nil {
		t.Fatal(err)
	}
	defer executable.Release()
	findings, err := executable.Run(t.Context(), l)
	outcome := []string{fmt.Sprint(findings, err)}
	for i, arg := range given.Args {
		if arg.Kind == fuzzgen.Output {
			for at, element := range filetest.Spell(arg.Scalar, l.Args[i].Bytes) {
				outcome = append(outcome, fmt.Sprintf("%s[%d] = %s", arg.Name, at, element))
			}
		}
	}
	return append(outcome, slices.Sorted(strings.Lines(printed.String()))...)
}
