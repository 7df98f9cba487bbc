package cpu

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/sys/diskcache"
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

func TestInliningStartsAgainOnlyIfItWasCutShort(t *testing.T) {
	for _, isCutShort := range []bool{false, true} {
		in := newInlining(1)
		in.started.Store(true)
		ctx, cancel := context.WithCancel(t.Context())
		in.compile(ctx, func(context.Context) (*specialize.Variant[*variant], error) {
			if isCutShort {
				cancel()
			}
			return nil, errors.New("no code")
		})
		cancel()
		in.free()
		if in.started.Load() == isCutShort {
			t.Errorf("cut short: %v; may start again: %v", isCutShort, !in.started.Load())
		}
	}
}

func TestInlinedCodeFromDiskHasInlinedAlternatives(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("code is kept on disk only on Linux")
	}
	const text = `uint next(uint x) { return x * x + 1; }
		kernel void k(global uint *data) {
			uint i = get_global_id(0), x = data[i];
			while (x > 1 << 30) x = next(x);
			data[i] = x;
		}`
	withKernel(t, text, func(t *testing.T, e *executable) {
		must := func(err error) {
			t.Helper()
			if err != nil {
				t.Fatal(err)
			}
		}
		folder := t.TempDir()
		must(errors.Join(os.Chmod(filepath.Dir(folder), 0o700), os.Chmod(folder, 0o700)))
		disk := &specialize.Disk{Cache: diskcache.New(folder, nil)}
		d := open(t, Options{Passes: pass.Options{AsIfLarge: true}, Disk: disk}).(*cpu)
		l, err := over(1<<16, buffer(make([]uint32, 1<<16))).Prepared(e.kernel)
		must(err)
		first, second := newExecutable(d, e.kernel, e.level), newExecutable(d, e.kernel, e.level)
		defer first.Release()
		defer second.Release()
		v, err := first.variants.For(t.Context(), l)
		must(err)
		defer v.Release()
		inlined, err := first.variants.Inlined(v, l)(t.Context())
		must(err)
		defer inlined.Release()
		restored, err := second.variants.For(t.Context(), l)
		must(err)
		defer restored.Release()
		if v.Code.inlining == nil || restored.Code.inlining != nil {
			t.Fatal("only the first run should start with subroutines")
		}
		other, err := second.variants.Alternative(t.Context(), restored, l, &abi.Strategy{Parts: 1})
		must(err)
		defer other.free()
		if other.inlining != nil {
			t.Error("the alternative has subroutines")
		}
	})
}
