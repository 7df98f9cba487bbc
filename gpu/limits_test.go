package gpu

// What must not depend on the size of a launch. Each test also runs on the CPU and on a simulated GPU.

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/discrete"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/testkit/gpusim"
)

func onEveryDevice(t *testing.T, test func(t *testing.T, d device.Device)) {
	onEachDevice(t, func(t *testing.T, d device.Discrete) { test(t, d) })
	t.Run("interp", func(t *testing.T) { test(t, interp.New()) })
	t.Run("cpu", func(t *testing.T) {
		d, err := cpu.New(cpu.Options{})
		skipUnless(t, "cpu", err)
		test(t, d)
	})
	t.Run("simulated", func(t *testing.T) {
		found, err := gpusim.Text()
		skipUnless(t, "cpu", err)
		test(t, gpusim.Open(found))
	})
}

func TestFiniteLaunchesRunToTheirEndHoweverManyTheirFaults(t *testing.T) {
	const text = `kernel void k(global const uint *one, global uint *out, int n) {
		int i = 0;
		while (i < n && one[1 + i] != 7) i++;
		out[get_global_id(0)] = i;
	}`
	onEveryDevice(t, func(t *testing.T, d device.Device) {
		e := load(t, d, text)
		for _, c := range [][2]int{{1_100_000, 1}, {4_000, 300}, {1, 1_100_000}} {
			items, n := c[0], c[1]
			if d.Info().IsGPU && items > 1 {
				items = 8 << 20
			}
			out := make([]uint32, items)
			findings, err := e.Run(t.Context(), over(uint64(items), buffer([]uint32{0}), buffer(out), number(n)))
			if err != nil || len(findings) != 1 || findings[0].Count != uint64(items*n) ||
				findings[0].WorkItem[0] != 0 || out[items-1] != uint32(n) {
				t.Errorf("%d work-items with %d faults each gave %d, %v, %v", items, n, out[items-1], findings, err)
			}
		}
	})
}

func TestARunawayLoopInEveryWorkItemIsStopped(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, d device.Device) {
		e := load(t, d, `kernel void k(global uint *p) { long i = get_global_id(0); while (p[i] != 7) i++; }`)
		findings, err := e.Run(t.Context(), over(8<<20, buffer([]uint32{0})))
		if !errors.Is(err, check.ErrTooManyFaults) || len(findings) != 1 || findings[0].Kind != check.OutOfBounds {
			t.Errorf("got %v, %v", findings, err)
		}
		runCleanly(t, e, over(1, buffer([]uint32{7})))
	})
}

// A GPU undoes a grid whose calls overflow its log, so the kernels also count in a way that must not be repeated.
func TestPrintfIsDeliveredWhole(t *testing.T) {
	const line = `printf("%d %d\n", (int)get_global_id(0), next[get_global_id(0)]++);`
	onEveryDevice(t, func(t *testing.T, d device.Device) {
		calls := 6_000
		if _, isDiscrete := d.(device.Discrete); d.Info().Name != "simulated" && isDiscrete {
			calls = 1_200_000
		}
		once := load(t, d, "kernel void k(global int *next, global int *n) {"+line+"}")
		often := load(t, d, "kernel void k(global int *next, global int *n) { for (int i = 0; i < *n; i++) "+line+"}")
		for e, each := range map[device.Executable][]int{once: {1}, often: {6, calls}} {
			for _, n := range each {
				var printed bytes.Buffer
				l := over(uint64(calls/n), buffer(make([]uint32, calls/n)), buffer([]uint32{uint32(n)}))
				l.Output = &printed
				runCleanly(t, e, l)
				next, lines := make([]int, calls/n), 0
				for text := range strings.Lines(printed.String()) {
					first, second, _ := strings.Cut(text, " ")
					item, _ := strconv.Atoi(first)
					if second != strconv.Itoa(next[item])+"\n" {
						t.Fatalf("%d calls each: line %d is %q", n, lines, text)
					}
					next[item]++
					lines++
				}
				if lines != calls {
					t.Errorf("%d calls each: %d lines, want %d", n, lines, calls)
				}
			}
		}
	})
}

func TestAFailedWriteFailsTheLaunch(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, d device.Device) {
		reader, writer := io.Pipe()
		l := over(1 << 40)
		l.Output = writer
		_ = reader.Close()
		_, err := load(t, d, `kernel void k() { printf("x"); }`).Run(t.Context(), l)
		if !errors.Is(err, launch.ErrOutput) || !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("got %v", err)
		}
	})
}

// manyArguments makes a kernel that adds up its buffers' first words and the words of a struct.
func manyArguments(buffers, words int) (text string, args []launch.Arg, sum uint32) {
	var params, terms strings.Builder
	args = []launch.Arg{buffer([]uint32{0}), {}}
	for i := range words {
		fmt.Fprintf(&terms, " + as_uint(s.x[%d]) * %[1]d", i)
		args[1].Bytes, sum = binary.LittleEndian.AppendUint32(args[1].Bytes, uint32(i)), sum+uint32(i*i)
	}
	for i := range buffers {
		fmt.Fprintf(&params, ", global uint *p%d", i)
		fmt.Fprintf(&terms, " + *p%d", i)
		args, sum = append(args, buffer([]uint32{uint32(i)})), sum+uint32(i)
	}
	const form = "typedef struct { float x[%d]; } S; kernel void k(global uint *out, S s%s) { *out = 0%s; }"
	return fmt.Sprintf(form, words, &params, &terms), args, sum
}

func TestMoreArgumentsThanParameters(t *testing.T) {
	onEveryDevice(t, func(t *testing.T, d device.Device) {
		text, args, sum := manyArguments(120, 600)
		runCleanly(t, load(t, d, text), over(1, args...))
		if got := binary.LittleEndian.Uint32(args[0].Bytes); got != sum {
			t.Errorf("the sum is %d, want %d", got, sum)
		}
	})
	text, args, _ := manyArguments(512, 1)
	_, err := load(t, gpusim.Open(gpusim.Threads(discrete.PTX)), text).Run(t.Context(), over(1, args...))
	if err == nil || !strings.Contains(err.Error(), "has parameters for 512") {
		t.Errorf("too many buffers gave %v", err)
	}
}
