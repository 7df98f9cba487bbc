package cpu

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/specialize"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/sys/alloc"
)

func onEachISA(t *testing.T, test func(t *testing.T, isa string)) {
	if len(ISAs()) == 0 {
		t.Skip("there is no back end for this processor")
	}
	for _, isa := range ISAs() {
		t.Run(isa, func(t *testing.T) { test(t, isa) })
	}
}

func open(t *testing.T, options Options) device.Device {
	t.Helper()
	options.Passes.Verify = true
	d, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

// withKernel loads the kernel in text for each instruction set, with four threads.
func withKernel(t *testing.T, text string, test func(t *testing.T, e *executable)) {
	module, log := opencl.Compile(source.NewFile("k.cl", []byte(text)), opencl.Options{})
	if module == nil {
		t.Fatal(log)
	}
	onEachISA(t, func(t *testing.T, isa string) {
		e, err := open(t, Options{ISA: isa, Threads: 4}).Load(module.Kernels[0], check.Safe)
		if err != nil {
			t.Fatal(err)
		}
		defer e.Release()
		test(t, e.(*executable))
	})
}

func buffer(words []uint32) launch.Arg {
	return launch.Arg{Bytes: unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 4*len(words))}
}

func number(n int) launch.Arg {
	return launch.Arg{Bytes: binary.LittleEndian.AppendUint32(nil, uint32(n))}
}

func over(items int, args ...launch.Arg) *launch.Launch {
	return &launch.Launch{Range: launch.Range{Dims: 1, Global: [3]uint64{uint64(items), 1, 1}}, Args: args}
}

// expectFaults runs a launch that should meet so many faults in all.
func (e *executable) expectFaults(t *testing.T, l *launch.Launch, want int) {
	t.Helper()
	findings, err := e.Run(context.Background(), l)
	got := 0
	for _, f := range findings {
		got += int(f.Count)
	}
	if err != nil || got != want {
		t.Fatalf("%d faults, want %d: %v %v", got, want, findings, err)
	}
}

// watchBuilds returns the list to which e's compilations will be added.
func (e *executable) watchBuilds() *[]*compiled {
	var builds []*compiled
	e.variants.Build = func(job specialize.Job) (*variant, error) {
		v, err := e.build(job)
		if err == nil && job.Strategy == nil {
			builds = append(builds, v.first)
		}
		return v, err
	}
	return &builds
}

func expectWords(t *testing.T, words []uint32, want func(i int) int) {
	t.Helper()
	for i, got := range words {
		if got != uint32(want(i)) {
			t.Fatalf("element %d is %d, want %d", i, got, uint32(want(i)))
		}
	}
}

func TestOptionsAreRefusedWithTheChoices(t *testing.T) {
	onEachISA(t, func(t *testing.T, isa string) {
		if _, err := New(Options{ISA: "mmx"}); err == nil || !strings.Contains(err.Error(), `"mmx"`) ||
			!strings.Contains(err.Error(), isa) {
			t.Errorf("an unknown instruction set gives %v", err)
		}
	})
}

func TestChangingLaunchesStopCompiling(t *testing.T) {
	const text = `kernel void fill(global uint *out, int a, int b) { out[get_global_id(0)] = get_global_id(0) / a + b; }`
	withKernel(t, text, func(t *testing.T, e *executable) {
		builds := e.watchBuilds()
		for repeat := range 200 {
			a, b, offset := 1+repeat, repeat/50, repeat%3
			out := make([]uint32, 40+repeat)
			l := over(len(out)-offset, buffer(out), number(a), number(b))
			l.Offset[0] = uint64(offset)
			e.expectFaults(t, l, 0)
			expectWords(t, out[offset:], func(i int) int { return (i+offset)/a + b })
		}
		if count := len(*builds); count < 2 || count > 12 {
			t.Errorf("200 launches took %d compilations", count)
		}
	})
}

// The first launch proves its accesses safe. Each of the others breaks the proof in one way.
func TestProofsAreNotReusedWhereTheyFail(t *testing.T) {
	const text = `kernel void mark(global uint *out, int shift) { out[get_global_id(0) + shift] = 1; }`
	withKernel(t, text, func(t *testing.T, e *executable) {
		for range 2 {
			for _, c := range []struct{ items, offset, words, shift, faults int }{
				{64, 0, 64, 0, 0}, {65, 0, 64, 0, 1}, {64, 2, 64, 0, 2}, {64, 0, 61, 0, 3}, {64, 0, 64, 4, 4}, {64, 0, 64, -5, 5},
				{64, 1 << 32, 64, 0, 64}, {64, 0, 0, 0, 64},
			} {
				words := make([]uint32, 256)
				l := over(c.items, buffer(words[64:64+c.words]), number(c.shift))
				l.Offset[0] = uint64(c.offset)
				e.expectFaults(t, l, c.faults)
				if slices.Contains(words[:64], 1) || slices.Contains(words[64+c.words:], 1) {
					t.Fatalf("%+v wrote outside its buffer", c)
				}
			}
		}
	})
}

func TestArgumentsThatShareMemory(t *testing.T) {
	const text = `kernel void update(global uint *a, global uint *b, global uint *out) {
		int i = get_global_id(0);
		uint before = b[i];
		a[i + 64] = before + 10;
		out[i] = b[i];
	}`
	withKernel(t, text, func(t *testing.T, e *executable) {
		for _, start := range []int{128, 64, 128} {
			words, out := make([]uint32, 192), make([]uint32, 64)
			e.expectFaults(t, over(64, buffer(words[:128]), buffer(words[start:start+64]), buffer(out)), 0)
			expectWords(t, out, func(int) int { return map[int]int{64: 10, 128: 0}[start] })
		}
	})
}

func TestPrivatisedReductionsAddUp(t *testing.T) {
	const text = `kernel void count(global uint *bins, global long *total, global const uint *weight) {
		int i = get_global_id(0);
		atomic_add(&bins[i % 5], weight[0]);
		atom_add(total, -1L);
	}`
	const items = 2_000_000
	withKernel(t, text, func(t *testing.T, e *executable) {
		builds := e.watchBuilds()
		// The sums wrap, and the launches after the first get copies that have been used.
		bins, total, weight := []uint32{0, 1, 2, 3, 4}, make([]uint32, 2), 0x7654321
		for repeat := 1; repeat <= 3; repeat++ {
			e.expectFaults(t, over(items, buffer(bins), buffer(total), buffer([]uint32{uint32(weight)})), 0)
			expectWords(t, bins, func(i int) int { return i + repeat*items/5*weight })
			expectWords(t, total, func(i int) int { return -repeat * items >> (32 * i) })
		}
		if count := len((*builds)[0].manifest.Reductions); count != 2 {
			t.Errorf("%d buffers were tallied, want 2", count)
		}
		// A buffer that is also read, under another name, is updated in place.
		shared := []uint32{0, 0, 0, 0, 0, 3}
		e.expectFaults(t, over(items, buffer(shared), buffer(total), buffer(shared[5:])), 0)
		expectWords(t, shared[:5], func(int) int { return 3 * items / 5 })
	})
}

func largeBuffer(t *testing.T) []uint32 {
	const words = 4<<20 + 64
	block, err := alloc.Allocate(4 * words)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(block.Free)
	return unsafe.Slice((*uint32)(unsafe.Pointer(&block.Bytes[0])), words)
}

func TestStreamedOutputsAtAnyAlignment(t *testing.T) {
	const text = `kernel void fill(global uint *out) { out[get_global_id(0)] = get_global_id(0) + 1; }`
	withKernel(t, text, func(t *testing.T, e *executable) {
		words := largeBuffer(t)
		for _, start := range []int{0, 1, 8, 16} {
			clear(words)
			items := len(words) - 37
			e.expectFaults(t, over(items, buffer(words[start:start+items])), 0)
			expectWords(t, words, func(i int) int {
				if i < start || i >= start+items {
					return 0
				}
				return i - start + 1
			})
		}
	})
}

// Each row starts at another place in a line, so its gangs begin early by another number of lanes.
func TestStreamedRowsOfOddLength(t *testing.T) {
	const text = `kernel void fill(global uint *out, global const uint *in, int pitch) {
		int x = get_global_id(0), y = get_global_id(1);
		out[y * pitch + x + 1] = in[x - 1] + y;
	}`
	const width, pitch, height = 1500, 1503, 40
	withKernel(t, text, func(t *testing.T, e *executable) {
		words, in := largeBuffer(t), slices.Repeat([]uint32{100}, width)
		for _, start := range []int{0, 5} {
			clear(words)
			l := over(width, buffer(words[start:]), buffer(in), number(pitch))
			l.Dims, l.Global[1] = 2, height
			findings, err := e.Run(context.Background(), l)
			if err != nil || len(findings) != 1 || findings[0].Count != height || findings[0].WorkItem != [3]uint64{} {
				t.Fatalf("want %d faults from the first work-item on: %+v, %v", height, findings, err)
			}
			expectWords(t, words, func(i int) int {
				x, y := (i-start-1)%pitch, (i-start-1)/pitch
				if x < 0 || x >= width || y >= height {
					return 0
				}
				return 100*min(x, 1) + y
			})
		}
	})
}

// The second row's fault comes later, but in an earlier group, and its gang begins before the range does.
func TestLowestFaultInAGangThatBeginsEarly(t *testing.T) {
	const text = `kernel void fill(global uint *out, global const uint *in, int pitch) {
		int x = get_global_id(0), y = get_global_id(1);
		out[y * pitch + x + 1] = in[x == 2 - 2 * y ? -1 : x];
	}`
	const width, pitch = 1500, 1504
	withKernel(t, text, func(t *testing.T, e *executable) {
		l := over(width, buffer(largeBuffer(t)), buffer(make([]uint32, width)), number(pitch))
		l.Dims, l.Global[1], l.Local = 2, 2, [3]uint64{2, 2, 1}
		findings, err := e.Run(context.Background(), l)
		if err != nil || len(findings) != 1 || findings[0].Count != 2 || findings[0].WorkItem != [3]uint64{0, 1} {
			t.Fatalf("want two faults, the lowest at (0, 1): %+v, %v", findings, err)
		}
	})
}

// The rows of a gang span as many bytes as they hold, but they overlap, so not all of them are aligned.
func TestStreamedRowsThatOverlap(t *testing.T) {
	const text = `kernel void fill(global uint *out) {
		out[get_global_id(0) + get_global_id(1) + (3 * get_global_size(0) - 1) * get_global_id(2)] = 1;
	}`
	for _, width := range []int{8, 16} {
		withKernel(t, text, func(t *testing.T, e *executable) {
			words := largeBuffer(t)
			l := over(width, buffer(words))
			l.Dims, l.Global[1], l.Global[2] = 3, 2, 2
			e.expectFaults(t, l, 0)
			row := slices.Repeat([]uint32{1}, width+1)
			if want := slices.Concat(row, make([]uint32, 2*width-2), row, []uint32{0}); !slices.Equal(words[:len(want)], want) {
				t.Errorf("wrote %v, want %v", words[:len(want)], want)
			}
		})
	}
}

// Large transpositions ask for the next tile, or stream several rows of a gang at once.
func TestLargeTranspositions(t *testing.T) {
	const side = 2048
	for _, body := range []string{
		`out[get_global_id(0) * 2048 + get_global_id(1)] = in[get_global_id(1) * 2048 + get_global_id(0)];`,
		`local uint tile[16][17];
		int x = get_local_id(0), y = get_local_id(1), left = 16 * get_group_id(0), top = 16 * get_group_id(1);
		tile[y][x] = in[(top + y) * 2048 + left + x];
		barrier(CLK_LOCAL_MEM_FENCE);
		out[(left + y) * 2048 + top + x] = tile[x][y];`,
	} {
		text := "kernel void turn(global const uint *in, global uint *out) {" + body + "}"
		withKernel(t, text, func(t *testing.T, e *executable) {
			in, words := largeBuffer(t)[:side*side], largeBuffer(t)
			for i := range in {
				in[i] = uint32(i)
			}
			for _, start := range []int{0, 3} {
				out := words[start:][:side*side]
				l := over(side, buffer(in), buffer(out))
				l.Dims, l.Global[1], l.Local = 2, side, [3]uint64{16, 16, 1}
				e.expectFaults(t, l, 0)
				expectWords(t, out, func(i int) int { return i%side*side + i/side })
			}
		})
	}
}

func TestKernelsThatWouldTakeTooLongToCompileAreRefused(t *testing.T) {
	const lines = 1300
	for reason, line := range map[string]string{
		"entered at too many places": "at%[1]d: x = x * 3 + 1; if (x %% 7 == 0) goto at%[2]d;",
		"too many places at once":    "if (y < %[1]d) barrier(CLK_LOCAL_MEM_FENCE); x = x * x + %[2]d;",
	} {
		var body strings.Builder
		for i := range lines {
			fmt.Fprintf(&body, line+"\n", i, i*319%lines)
		}
		text := "kernel void maze(global uint *data) { uint x = data[0], y = x;\n" + body.String() + "data[0] = x; }"
		withKernel(t, text, func(t *testing.T, e *executable) {
			e.device.passes.Verify = false
			_, err := e.Run(t.Context(), over(64, buffer(make([]uint32, 1))))
			if err == nil || !strings.HasPrefix(err.Error(), `kernel "maze": it`) || !strings.Contains(err.Error(), reason) {
				t.Errorf("want a refusal for being %s, got %v", reason, err)
			}
		})
	}
}

// None of these launches would end for days. Each is cancelled once it has been seen to start.
func TestCancellationEndsEveryKindOfLongLaunch(t *testing.T) {
	for name, c := range map[string]struct {
		items int
		body  string
	}{
		"endless": {256, "for (;;) x = x * x + 1;"},
		"counted": {256, "for (int a = 0; a < 30000; a++) for (int b = 0; b < 30000; b++) for (int c = 0; c < 30000; " +
			"c++) x = x * x + 1;"},
		"barriers": {256, "while (!data[1]) barrier(CLK_GLOBAL_MEM_FENCE);"},
		"waiting":  {256, "while (atomic_add(&data[1], 0) == 0) x++;"},
		"tangled":  {256, "if (x & 1) goto second; first: x += 2; second: x += 4; if (x | data[0]) goto first;"},
		"range":    {1 << 50, ""},
	} {
		t.Run(name, func(t *testing.T) {
			text := fmt.Sprintf(`kernel void spin(global uint *data) {
				uint x = get_global_id(0);
				if (x == 0) atomic_xchg(data, 1);
				%s
				if (x == 77) data[2] = x;
			}`, c.body)
			withKernel(t, text, func(t *testing.T, e *executable) {
				data := make([]uint32, 3)
				ctx, cancel := context.WithCancel(t.Context())
				go func() {
					for atomic.LoadUint32(&data[0]) == 0 && ctx.Err() == nil {
						time.Sleep(time.Millisecond)
					}
					cancel()
				}()
				if findings, err := e.Run(ctx, over(c.items, buffer(data))); !errors.Is(err, context.Canceled) || findings != nil {
					t.Errorf("cancelling gives %v, %v", findings, err)
				}
				ctx, cancel = context.WithTimeout(t.Context(), 5*time.Millisecond)
				defer cancel()
				if findings, err := e.Run(ctx, over(c.items, buffer(data))); err != nil || len(findings) != 1 ||
					findings[0].Kind != check.Timeout {
					t.Errorf("a deadline gives %v, %v", findings, err)
				}
			})
		})
	}
}
