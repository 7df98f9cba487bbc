//go:build amd64 || arm64

package kiln_test

import (
	"bytes"
	"embed"
	"os"
	"path"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/google/pprof/profile"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/work"
)

//go:embed profile_linux_test.go
var profiledSource embed.FS

func init() {
	kiln.Register[churn[uint32]](profiledSource)
	kiln.Register[churn[uint64]](profiledSource)
}

type churn[T uint32 | uint64] struct{ Out []T }

func (k churn[T]) Run(it work.Item) {
	x := T(it.Global(0))
	for range 100 {
		x = stir(x) // calls stir
	}
	k.Out[it.Global(0)] = x
}

//go:noinline
func stir[T uint32 | uint64](x T) T {
	for range 100 {
		x = twist(x) // calls twist
	}
	return x
}

func twist[T uint32 | uint64](x T) T {
	return ((x*x+1)*(x>>3|5) ^ x>>7) * (x + 9) // hot
}

// sampled launches a kernel until a profile has 30 samples of generated code. It gives their stacks, innermost first,
// with the comment of each line of this file.
func sampled(t *testing.T, q *kiln.Queue, k kiln.Kernel) (stacks []string) {
	lines := strings.Split(string(must(profiledSource.ReadFile("profile_linux_test.go"))), "\n")
	for launches := 2; len(stacks) < 30; launches *= 2 {
		var data bytes.Buffer
		if launches > 1<<12 {
			t.Fatal("there are no samples")
		} else if err := pprof.StartCPUProfile(&data); err != nil {
			t.Skip(err)
		}
		for range launches {
			succeed(t, q.Run(t.Context(), kiln.Range1(4096), k)) // launches
		}
		pprof.StopCPUProfile()
		for _, sample := range must(profile.Parse(&data)).Sample {
			stack := ""
			for _, location := range sample.Location {
				for _, line := range location.Line {
					stack += path.Base(line.Function.Name)
					if path.Base(line.Function.Filename) == "profile_linux_test.go" {
						_, comment, _ := strings.Cut(lines[line.Line-1], "// ")
						stack += " " + comment
					}
					stack += "; "
				}
			}
			if strings.Contains(stack, "_ExternalCode") || strings.Contains(stack, "generatedCode") ||
				strings.Contains(stack, ".churn[") {
				stacks = append(stacks, slices.Repeat([]string{stack}, int(sample.Value[0]))...)
			}
		}
	}
	return stacks
}

func mostHave(t *testing.T, stacks []string, parts ...string) {
	t.Helper()
	others := slices.DeleteFunc(slices.Clone(stacks), func(stack string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(stack, part) })
	})
	if len(others) > len(stacks)/3 {
		t.Errorf("%d of %d samples lack one of %q:\n%s", len(others), len(stacks), parts, strings.Join(others, "\n"))
	}
}

func TestProfilesShowKernelsAndTheirCallers(t *testing.T) {
	t.Setenv("KILN_THREADS", "3")
	t.Setenv("KILN_CHECKS", "safe")
	q, out := queueOn(t, "cpu"), make([]uint64, 4096)
	succeed(t, q.Run(t.Context(), kiln.Range1(4096), churn[uint64]{out})) // so the profile starts after it is compiled
	want := slices.Clone(out)
	stack := "stir[go.shape.uint64] calls twist; kiln_test.churn[go.shape.uint64].Run calls stir"
	if os.Getenv("KILN_EMULATOR") == "" { // an emulator takes signals only at jumps
		stack = "twist[go.shape.uint64] hot; kiln_test." + stack
	}
	mostHave(t, sampled(t, q, churn[uint64]{out}), stack, "kiln_test.sampled launches")
	equal(t, out, want...)

	program := must(kiln.BuildOpenCL("churn.cl", `kernel void churn(global uint *x) {
		uint own = x[get_global_id(0)];
		for (int i = 0; i < 20000; i++) own = own * own + i;
		x[get_global_id(0)] = own;
	}`))
	k := must(program.Kernel("churn", kiln.Args{"x": must(kiln.NewBuffer[uint32](4096)).ReadWriter()}))
	mostHave(t, sampled(t, q, k), "jit.generatedCode; ", "kiln_test.sampled launches")
}
