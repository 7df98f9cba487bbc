package lower_test

import (
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
)

func TestFaultsWeighByHowLikelyTheirLoopIsToEnd(t *testing.T) {
	for weight, loops := range map[uint32][]string{
		0: {
			"p[n] = 1;",
			"for (int i = 0; i < n; i++) p[i] = 1;",
			"for (uint i = n; i > 0; i--) p[i] = 1;",
			"for (int i = 0; i < n && p[i] != 7; i++) {}",
			"for (int i = 0; ; ) { if (i >= q[0] - 1) break; if (p[i++]) continue; q[1] = 2; }",
			"for (int j = 0; j < 9; j++) for (int i = j; i < n; i++) p[i] = 1;",
		},
		check.WeightCounted: {
			"for (size_t i = 0; i < n; i++) p[i] = 1;",
			"for (int i = get_global_id(0); i < n; i += get_global_size(0)) p[i] = 1;",
			"for (int i = n; i >= 0; i--) p[i] = 1;",
			"for (uint i = 0; i < (uint)n - 1; i++) p[i] = 1;",
			"while (n--) *p++ = 1;",
			"for (global int *end = p + n; p < end; p++) *p = 1;",
		},
		check.WeightUncounted: {
			"for (;;) *p++ = 1;",
			"for (uint i = n; i >= 0; i--) p[i] = 1;",
			"for (int i = 0; i < n; i--) p[i] = 1;",
			"for (int i = 0; i != n; i += 2) p[i] = 1;",
			"for (uchar i = 0; i < 256; i++) p[i] = 1;",
			"for (int i = n; i != 0; i = q[i]) q[0] += p[i];",
			"for (int i = 0; (p[i] != 7) & (i < n); i++) {}",
			"for (int i = 0, done = 0; !done; i++) { done = p[i] == 7; if (i > n) done = 1; }",
			"while (n != 1) for (int i = 0; i < 9; i++) n += p[i];",
		},
		check.WeightSteering: {
			"while (p[n] != 7) n++;",
			"for (uint i = n; i >= 0; i--) { p[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); }",
			"for (long i = 0; i < LONG_MAX; i++) if (p[i] == 7) break;",
			"for (int i = 0; i < n; i += p[i]) {}",
		},
	} {
		for _, loop := range loops {
			text := "kernel void k(global int *p, global int *q, int n) { " + loop + " }"
			module, log := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
			if module == nil {
				t.Fatal(log)
			}
			program, err := lower.Kernel(module.Kernels[0], &launch.Launch{Args: make([]launch.Arg, 3)}, check.Safe)
			if err != nil {
				t.Fatal(err)
			}
			var sites []*ir.Site
			for v := range ir.Values(program.Func.Blocks) {
				if v.Flags&ir.Checked != 0 && v.Access().Object.Name == "p" {
					sites = append(sites, v.Access().Site)
				}
			}
			if len(sites) != 1 || sites[0].Weight != weight {
				t.Errorf("%s: the access weighs %d, want %d", loop, sites[0].Weight, weight)
			}
		}
	}
}
