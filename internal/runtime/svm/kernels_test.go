package svm_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unsafe"

	_ "github.com/kiln/kiln/gpu"
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/compiler/lower"
	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/device/registry"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/queue"
	"github.com/kiln/kiln/internal/runtime/svm"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/testkit/gpusim"
	_ "github.com/kiln/kiln/internal/testkit/nocache"
)

// host is a program that shares a heap with a device.
type host struct {
	testing.TB
	*svm.Heap
	device device.Device
	level  check.Level
}

func onEachDevice(t *testing.T, levels []check.Level, test func(h *host)) {
	verify := pass.Options{Verify: true}
	for name, open := range map[string]func() (device.Device, error){
		"interp":    func() (device.Device, error) { return interp.New(), nil },
		"cpu":       func() (device.Device, error) { return cpu.New(cpu.Options{Passes: verify}) },
		"simulated": func() (device.Device, error) { return gpusim.Open(gpusim.Threads(discrete.PTX)), nil },
		"cuda":      func() (device.Device, error) { return registry.OpenGPU("cuda", verify) },
		"opencl":    func() (device.Device, error) { return registry.OpenGPU("opencl", verify) },
	} {
		t.Run(name, func(t *testing.T) {
			d, err := open()
			if err != nil && strings.Contains(os.Getenv("KILN_TEST_NEEDS"), name) {
				t.Fatal(err)
			} else if err != nil {
				t.Skip(err)
			}
			_, isDiscrete := d.(device.Discrete)
			for _, level := range levels {
				if name == "opencl" && !d.Info().IsGPU && level != check.Safe && len(levels) > 1 { // PoCL's compiler is slow.
					continue
				}
				t.Run(level.String(), func(t *testing.T) {
					test(&host{t, newHeap(t, svm.Options{IsDiscrete: isDiscrete, TracksUnset: level == check.All}), d, level})
				})
			}
		})
	}
}

var (
	everyLevel = []check.Level{check.Off, check.Safe, check.All}
	checking   = []check.Level{check.Safe, check.All}
)

// pointer is an argument or a field that points into the heap, or elsewhere.
type pointer uint64

func (h *host) allocate(size int, isExposed bool) pointer {
	a, err := h.Allocate(svm.Request{Size: int64(size), IsExposed: isExposed})
	if err != nil {
		h.Fatal(err)
	}
	return pointer(a.Address)
}

func at[T any](p pointer, count int) []T { return unsafe.Slice(*(**T)(unsafe.Pointer(&p)), count) }

// share returns a copy of values that the host may go on using.
func share[T any](h *host, values ...T) pointer {
	p := h.allocate(len(values)*int(unsafe.Sizeof(values[0])), true)
	copy(at[T](p, len(values)), values)
	return p
}

func (h *host) view(p pointer, size int) queue.View {
	a := h.Find(uint64(p))
	return queue.View{Memory: h.Memory(a, uint64(p)-a.Address, uint64(size)), Rect: queue.Run(0, uint64(size))}
}

func (h *host) do(command queue.Command) {
	if err := command.RunNow(); err != nil {
		h.Fatal(err)
	}
}

func viewOf(values []int32) queue.View {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(&values[0])), 4*len(values))
	return queue.View{Memory: queue.Borrow(bytes), Rect: queue.Run(0, uint64(len(bytes)))}
}

func (h *host) read(p pointer, count int) []int32 {
	values := make([]int32, count)
	h.do(queue.Copy(viewOf(values), h.view(p, 4*count)))
	return values
}

type kernel struct {
	*host
	*ir.Kernel
	device.Executable
}

func (h *host) build(text string) kernel {
	module, log := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{Version: 200})
	if module == nil {
		panic(log)
	}
	code := lower.WithHeap(module.Kernels[0])
	e, err := h.device.Load(code, h.level)
	if err != nil {
		h.Fatal(err)
	}
	h.Cleanup(e.Release)
	return kernel{h, code, e}
}

var addresses = regexp.MustCompile(`0x[0-9a-f]+`)

// run returns the findings as text, with "@" for each address. An argument is a pointer, a buffer or a value.
func (k kernel) run(items int, args ...any) string {
	k.Helper()
	l := &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{uint64(items), 1, 1}},
		Args: make([]launch.Arg, len(k.Params))}
	memories := make([]*queue.Memory, len(k.Params))
	for i, arg := range args {
		switch arg := arg.(type) {
		case pointer:
			l.Args[i].Address = uint64(arg)
		case *queue.Memory:
			memories[i] = arg
		default:
			l.Args[i].Bytes, _ = binary.Append(nil, binary.LittleEndian, arg)
		}
	}
	svm.ReadFields(k.Kernel, l.Args)
	k.Bind(k.Kernel, l, memories)
	findings, err := queue.RunKernel(k.Context(), k.Executable, l, memories)
	if err != nil {
		k.Fatal(err)
	}
	var text strings.Builder
	for _, f := range findings {
		fmt.Fprintf(&text, "%d: %s: %s\n%s\n", f.Pos.Line, f.Kind, f.Message, strings.Join(f.Notes, "\n"))
	}
	return addresses.ReplaceAllString(text.String(), "@")
}

func (h *host) says(got string, wanted ...string) {
	h.Helper()
	isMissing := func(s string) bool { return !strings.Contains(got, s) }
	if len(wanted) == 0 && got != "" || slices.ContainsFunc(wanted, isMissing) {
		h.Errorf("got\n%s\nwant %q", got, wanted)
	}
}

func (h *host) holds(p pointer, wanted ...int32) {
	h.Helper()
	if got := h.read(p, len(wanted)); !slices.Equal(got, wanted) {
		h.Errorf("got %v, want %v", got, wanted)
	}
}

type node struct {
	next     pointer
	value, _ int32
}

const sumLists = `typedef struct node { global struct node *next; int value; } node;
kernel void k(global node *heads, global int *sums) {
	int sum = 0;
	for (global node *p = &heads[get_global_id(0)]; p; p = p->next)
		sum += p->value;
	sums[get_global_id(0)] = sum;
}`

func TestListsOfUnevenLength(t *testing.T) {
	onEachDevice(t, everyLevel, func(h *host) {
		heads, sums := make([]node, 70), make([]int32, 70)
		for i := range heads {
			for n := range int32(i * 7 % 23) {
				heads[i].next, sums[i] = share(h, node{next: heads[i].next, value: n}), sums[i]+n
			}
		}
		out := h.allocate(4*len(sums), false)
		h.says(h.build(sumLists).run(len(heads), share(h, heads...), out))
		h.holds(out, sums...)
	})
}

func TestFaultsInLists(t *testing.T) {
	onEachDevice(t, checking, func(h *host) {
		k, out := h.build(sumLists), h.allocate(4*40, false)
		freed := share(h, node{value: 100})
		h.Free(h.Find(uint64(freed)))
		h.says(k.run(2, share(h, node{value: 1}, node{next: freed, value: 2}), out),
			"5: use-after-free: read of 4 bytes at byte 8 of the allocation of 16 bytes at @, which has been freed\nwork-item 1",
			"the pointer was loaded at k.cl:4")
		h.holds(out, 1, 2)
		h.says(k.run(1, share(h, node{next: 0x5555_0000_1000, value: 3}), out),
			"5: host-pointer: read of 4 bytes at address @, which the device was never given")
		h.says(k.run(1, share(h, node{next: share(h, pointer(0)), value: 4}), out),
			"5: out-of-bounds: read of 4 bytes at byte 8 is outside the allocation of 8 bytes at @")
		// The heads past the end are in the next allocation.
		share(h, slices.Repeat([]node{{value: 9}}, 30)...)
		h.says(k.run(20, share(h, node{value: 5}), out), "at byte 24 is outside the allocation of 16 bytes at @\nwork-item 1",
			"19 reads in all")
		h.holds(out, append([]int32{5}, make([]int32, 19)...)...)
	})
}

const doubleRows = `kernel void k(global int *global *rows, int first, int end) {
	global int *row = rows[get_global_id(0)];
	for (int j = first; j < end; j++)
		row[j] *= 2;
}`

func TestRows(t *testing.T) {
	onEachDevice(t, everyLevel, func(h *host) {
		var rows []pointer
		for i := range int32(40) {
			row := h.allocate(12<<(i%20), true) // some small and some large
			copy(at[int32](row, 3), []int32{i, 1, 2})
			rows = append(rows, row+4)
		}
		h.says(h.build(doubleRows).run(len(rows), share(h, rows...), int32(-1), int32(2)))
		for i, row := range rows {
			if got := at[int32](row-4, 3); !slices.Equal(got, []int32{2 * int32(i), 2, 4}) {
				h.Errorf("row %d is %v", i, got)
			}
		}
	})
}

func TestFaultsInRows(t *testing.T) {
	onEachDevice(t, checking, func(h *host) {
		k, after, row := h.build(doubleRows), share[int32](h, 7), share[int32](h, 1, 2, 3)
		h.says(k.run(1, share(h, row), int32(1), int32(100)),
			"4: out-of-bounds: read of 4 bytes at byte 12 is outside the allocation of 12 bytes at @",
			`the pointer was loaded at k.cl:2:20 from index 0 of buffer "rows"`)
		h.holds(row, 1, 4, 6)
		h.holds(after, 7)
		h.says(k.run(1, share(h, row), int32(-1), int32(0)), "at byte -4 is outside")
		h.says(k.run(1, share(h, row+12), int32(-1), int32(0))) // A pointer to the end belongs to the allocation.
		h.holds(row, 1, 4, 12)
		h.says(k.run(2, share(h, row, 0x7f00_0000_0000), int32(0), int32(1)), "4: host-pointer",
			`the pointer was loaded at k.cl:2:20 from index 1 of buffer "rows"`)
		h.says(k.run(1, share[pointer](h, 0), int32(1<<20), int32(1<<20+1)), "4: null-pointer")
		h.says(k.run(1, share[pointer](h, 1<<63), int32(0), int32(1)), "4: out-of-bounds", "into no buffer or variable")
	})
}

func TestAnArgumentMayPointAnywhereInItsAllocation(t *testing.T) {
	onEachDevice(t, checking, func(h *host) {
		k := h.build(`kernel void k(global int *p, int i, global int *q) { p[i] += 1 + (p + i == q); }`)
		all := share[int32](h, 0, 0, 0, 0)
		h.says(k.run(1, all, int32(0), pointer(0)))
		h.says(k.run(1, all+8, int32(-1), all+4))
		h.says(k.run(1, all+16, int32(-1), all))
		h.says(k.run(1, all+4, int32(1), all))
		h.holds(all, 1, 2, 1, 1)
		h.says(k.run(1, all+8, int32(2), all), `at index 4 is outside buffer "p" (4 elements)`, `"p" points 8 bytes into it`)
		h.says(k.run(1, pointer(0x7f00_0000_0000), int32(2), all), "1: host-pointer", `the pointer is argument "p"`)
		h.Free(h.Find(uint64(all)))
		h.says(k.run(1, all+4, int32(2), all), "1: use-after-free: read of 4 bytes at byte 12 of the allocation of 16 bytes")
	})
}

func TestPointersInStructArgumentsNeedNoHeap(t *testing.T) {
	onEachDevice(t, checking, func(h *host) {
		k := h.build(`typedef struct { long n; struct { global int *from, *to; } both; } job;
			kernel void k(job j) { job own = j; own.both.to[get_global_id(0)] = j.both.from[get_global_id(0)] + j.n; }`)
		if len(k.Params) != 3 || k.Params[1].Role != ir.FieldPointer || k.Params[2].Role != ir.FieldPointer {
			h.Fatalf("the parameters are %v", k.Params)
		}
		from, to := share[int32](h, 1, 2, 3, 4), h.allocate(12, false)
		h.says(k.run(3, []pointer{10, from + 4, to}))
		h.holds(to, 12, 13, 14)
		h.says(k.run(4, []pointer{10, from, to}), `write at index 3 is outside buffer "j.both.to" (3 elements)`)
		h.says(k.run(1, []pointer{10, 0x7f00_0000_0000, to}), "host-pointer", `the pointer is argument "j.both.from"`)
		h.says(k.run(1, []pointer{10, 0, to}), "null-pointer")
	})
}

func TestAKernelStoresRealAddresses(t *testing.T) {
	onEachDevice(t, everyLevel, func(h *host) {
		nodes, out := share(h, make([]node, 50)...), h.allocate(4, false)
		h.says(h.build(`typedef struct node { global struct node *next; int value; } node;
			kernel void k(global node *nodes) {
				int i = get_global_id(0);
				nodes[i] = (node){i < 49 ? &nodes[i + 1] : 0, i};
			}`).run(50, nodes))
		if next := at[node](nodes, 50)[7].next; next != nodes+8*16 {
			h.Errorf("node 7 of those at %#x points to %#x", nodes, next)
		}
		h.says(h.build(sumLists).run(1, nodes, out))
		h.holds(out, 49*50/2)
	})
}

func TestRawPointersBesideThoseToObjects(t *testing.T) {
	onEachDevice(t, everyLevel, func(h *host) {
		buffer, out := viewOf([]int32{20}).Memory, h.allocate(4*4, false)
		h.says(h.build(`kernel void k(global int *global *stored, global int *buffer, global int *direct, global int *out) {
				int own = 40, *all[] = {stored[0], buffer, direct, &own};
				out[get_global_id(0)] = *all[get_global_id(0)];
			}`).run(4, share(h, share[int32](h, 10)), buffer, share[int32](h, 30), out))
		h.holds(out, 10, 20, 30, 40)
	})
}

func TestWritesThroughAPointerAreSeenThroughAnArgument(t *testing.T) {
	onEachDevice(t, everyLevel, func(h *host) {
		counts := share[int32](h, 0, 0)
		h.says(h.build(`kernel void k(global int *global *stored, global int *same) {
				for (int i = 0; i < 10; i++) { **stored += 1; same[1] += same[0]; }
			}`).run(1, share(h, counts), counts))
		h.holds(counts, 10, 55)
		h.says(h.build(`kernel void k(global int *global *stored) { atomic_add(*stored, 2); }`).run(100, share(h, counts)))
		h.holds(counts, 210)
	})
}

func TestThePartOfAVectorThatIsInsideIsMoved(t *testing.T) {
	onEachDevice(t, checking, func(h *host) {
		three, out := share[int32](h, 1, 2, 3), h.allocate(16, false)
		h.says(h.build(`kernel void k(global int *global *stored, global int *out) {
				int4 v = vload4(0, *stored);
				vstore4(v + 5, 0, *stored);
				vstore4(v, 0, out);
			}`).run(1, share(h, three), out), "2: out-of-bounds", "3: out-of-bounds")
		h.holds(out, 1, 2, 3, 0)
		h.holds(three, 6, 7, 8)
	})
}

func TestEveryCheckFollowsPointers(t *testing.T) {
	onEachDevice(t, []check.Level{check.All}, func(h *host) {
		k, row := h.build(doubleRows), share[int32](h, 1, 2)
		h.says(k.run(2, share(h, row, row), int32(1), int32(2)),
			"4: data-race: write at byte 4 of the allocation of 8 bytes at @")
		h.says(k.run(1, share(h, h.allocate(8, false)), int32(0), int32(1)), "4: uninitialized: a value from an allocation")
		h.says(k.run(1, share(h, row+1), int32(0), int32(1)), "4: misaligned: read of 4 bytes at byte 1 of the allocation")
		h.says(k.run(1, h.allocate(8, false), int32(0), int32(1)), "uninitialized", "is used as a pointer")
		h.says(h.build(`kernel void k(global int *global *stored, global int *same) {
				if (get_global_id(0)) **stored = 1; else *same = 2;
			}`).run(2, share(h, row), row), "data-race")
		h.says(h.build(`typedef struct { int a[1], b; } pair;
			kernel void k(global pair *global *stored, int i) { (*stored)->a[i] = 1; }`).run(1, share(h, row), int32(1)),
			`write at index 1 is outside "a" (1 element), in another part of an allocation`)
		hidden := h.allocate(4, false)
		begin, end := queue.Map(h.view(hidden, 4), true)
		h.do(begin)
		h.says(k.run(1, share(h, hidden), int32(0), int32(1)), "which the host has mapped")
		h.do(end)
		h.says(k.run(1, share(h, hidden), int32(0), int32(1)))
	})
}

// On a discrete device, each step here moves the data, or must not.
func TestAReadThatNothingUsesIsCheckedAgainstItsAllocation(t *testing.T) {
	onEachDevice(t, []check.Level{check.Safe}, func(h *host) {
		k := h.build(`kernel void k(global int *global *rows, int i) { int unused = rows[0][i]; }`)
		rows := share(h, share[int32](h, 1, 2))
		h.says(k.run(1, rows, int32(1)))
		h.says(k.run(1, rows, int32(2)), "out-of-bounds")
	})
}

func TestDataOutlastsTheHeapsGrowth(t *testing.T) {
	onEachDevice(t, []check.Level{check.Safe}, func(h *host) {
		k, hidden, mapped := h.build(doubleRows), h.allocate(8, false), h.allocate(8, false)
		h.do(queue.Copy(h.view(hidden, 8), viewOf([]int32{1, 2})))
		exposed := share[int32](h, 1, 0)
		rows := share(h, hidden, exposed)
		begin, end := queue.Map(h.view(mapped, 8), true)
		h.do(begin)
		for i := range int32(4) {
			h.says(k.run(2, rows, int32(0), int32(1)))
			at[int32](exposed, 2)[1]++
			at[int32](mapped, 2)[1] = i
			for range 50 {
				h.allocate(2000<<i, i%2 == 0)
			}
			h.allocate(1<<20<<i, false)
		}
		h.says(k.run(2, rows, int32(0), int32(2)))
		h.do(end)
		h.holds(hidden, 32, 4)
		h.holds(exposed, 32, 8)
		h.says(k.run(1, share(h, mapped), int32(0), int32(2)))
		h.do(queue.Copy(h.view(exposed, 8), h.view(mapped, 8)))
		if got := at[int32](exposed, 2); !slices.Equal(got, []int32{0, 6}) {
			h.Errorf("a copy to exposed memory left %v there", got)
		}
		h.do(queue.Copy(h.view(hidden, 8), h.view(mapped, 8)))
		h.holds(hidden, 0, 6)
	})
}

// Nodes of one size that lie side by side are checked by a formula, which must leave out each that differs.
func TestEachNodeOfAListIsChecked(t *testing.T) {
	onEachDevice(t, []check.Level{check.Safe}, func(h *host) {
		k, out := h.build(sumLists), h.allocate(4, false)
		var nodes []pointer
		for i := range 9 {
			if nodes = append(nodes, share(h, node{value: 1})); i > 0 {
				at[node](nodes[i-1], 1)[0].next = nodes[i]
			}
		}
		short, head := share(h, pointer(0)), share(h, node{next: nodes[0]})
		h.says(k.run(1, head, out))
		h.holds(out, 9)
		for _, wrong := range []pointer{short, nodes[4] + 8, nodes[4] + 64, nodes[0] + 128} {
			at[node](nodes[8], 1)[0].next = wrong
			h.says(k.run(1, head, out), "5: ")
		}
		h.Free(h.Find(uint64(nodes[5])))
		h.says(k.run(1, head, out), "5: use-after-free")
		h.holds(out, 5)

		pool := share(h, make([]node, 100)...)
		at[node](pool, 100)[0].next, at[node](pool, 100)[99] = pool+99*16, node{next: pool + 100*16, value: 7}
		h.says(k.run(1, pool, out), "5: out-of-bounds: read of 4 bytes at byte 1608 is outside the allocation of 1,600 bytes")
		h.holds(out, 7)
	})
}

func TestAPointerThatStepsKeepsItsBounds(t *testing.T) {
	onEachDevice(t, checking, func(h *host) {
		after, text, out := share[int32](h, 0), share[int32](h, 5, 6, 7), h.allocate(4, false)
		k := h.build(`kernel void k(global int *global *stored, global int *out, int n) {
			int sum = 0;
			for (global int *p = *stored; n > 0; n--) sum += *p++;
			*out = sum;
		}`)
		at[int32](after, 1)[0] = 1000
		h.says(k.run(1, share(h, text), out, int32(3)))
		h.says(k.run(1, share(h, text), out, int32(100)), "at byte 12 is outside", "97 reads in all")
		h.holds(out, 18)
	})
}

func TestAKernelWithASamplerGetsTheHeap(t *testing.T) {
	module, log := opencl.Compile(source.NewFile("k.cl", []byte(`kernel void k(image2d_t in, sampler_t s, ulong out) {
		*(global float4 *)out = read_imagef(in, s, (int2)0);
	}`)), opencl.Options{})
	if module == nil {
		t.Fatal(log)
	}
	if params := lower.WithHeap(module.Kernels[0]).Params; len(params) < 4 || params[3].Role != ir.WholeHeap {
		t.Errorf("the parameters are %v", params)
	}
}

func TestALoopUsesTheResultOfTheOneBefore(t *testing.T) {
	onEachDevice(t, []check.Level{check.Safe}, func(h *host) {
		row := share[int32](h, 3, 9, 4)
		h.says(h.build(`kernel void k(global int *global *stored, int n) {
			global int *x = *stored;
			int top = 0;
			for (int i = 0; i < n; i++) top = max(top, x[i]);
			for (int i = 0; i < n; i++) x[i] -= top;
		}`).run(1, share(h, row), int32(3)))
		h.holds(row, -6, 0, -5)
	})
}

func TestAReadThatIsNotUsedIsChecked(t *testing.T) {
	onEachDevice(t, checking, func(h *host) {
		h.says(h.build(`#define BOTH(p) (p[0], p[9])
			kernel void k(global int *global *stored) { global int *a = *stored;
			BOTH(a); }`).run(1, share(h, share[int32](h, 1))), "3: out-of-bounds: read of 4 bytes at byte 36")
	})
}
