package cpu

import (
	"testing"
	"time"

	"github.com/kiln/kiln/internal/compiler/pass"
)

// Each work-item must run once, whether the code is replaced between launches or within one.
func TestAKernelThatGoesOnRunningIsInlined(t *testing.T) {
	const text = `uint twice(uint x) { return 2 * x; }
		kernel void add(global uint *data) {
			uint i = get_global_id(0), x = data[i];
			while (x > 1 << 30) x = x * x + 1; // never, but it makes a launch look long
			data[i] = x + twice(i);
		}`
	for name, items := range map[string]int{"between launches": 64, "within one": 1 << 18} {
		t.Run(name, func(t *testing.T) {
			withKernel(t, text, func(t *testing.T, e *executable) {
				e = newExecutable(open(t, Options{Passes: pass.Options{AsIfLarge: true}, EagerTrials: true}).(*cpu),
					e.kernel, e.level)
				defer e.Release()
				data := make([]uint32, items)
				l, err := over(items, buffer(data)).Prepared(e.kernel)
				if err != nil {
					t.Fatal(err)
				}
				v, err := e.variants.For(t.Context(), l)
				if err != nil {
					t.Fatal(err)
				}
				defer v.Release()
				e.expectFaults(t, l, 0)
				for deadline := time.Now().Add(time.Minute); v.Code.inlining.result.Load() == nil; time.Sleep(time.Millisecond) {
					if items > 64 || time.Now().After(deadline) {
						t.Fatal("the kernel was not inlined")
					}
				}
				if v.Code.inlining.result.Load().Code.inlining != nil {
					t.Error("the new code has subroutines too")
				}
				e.expectFaults(t, l, 0)
				expectWords(t, data, func(i int) int { return 4 * i })
			})
		})
	}
}
