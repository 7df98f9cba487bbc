package simd_test

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/device/cpu"
	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/frontend/opencl"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/sys/alloc"
	"github.com/kiln/kiln/internal/testkit/filetest"
)

var accesses = flag.Uint64("accesses", 400, "how many random patterns of access to try")

// accessCase is a kernel that reads and writes at nearly regular places, of which some lie outside their objects.
// What it writes follows from where, so work-items that meet in one place agree.
type accessCase struct {
	random *rand.Rand
	text   string
	launch launch.Launch
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

func (c *accessCase) index(depth int) string {
	r := c.random
	if depth == 0 {
		return fmt.Sprintf("(x * %d + y * %d + z * %d + %s)", pick(r, 1, 1, 1, 1, 2, 3, 4, 5, 8, -1, -2, 0, 16, 17, 36, -20), pick(r, 0, 1, 1, 1, 4, 8, 16, 19, -8),
			pick(r, 0, 3, 32), pick(r, "0", "0", "1", "-1", "-3", "7", "40", "n", "n", "-n", "0x7ffffffa"))
	}
	return strings.NewReplacer("@", c.index(depth-1), "#", pick(r, "1", "2", "3", "4", "7", "8", "16", "63", "64", "100", "255", "n")).Replace(
		pick(r, "(@ + #)", "(@ - #)", "(@ * 2 + #)", "(@ / #)", "(@ % #)", "(@ & #)", "(@ ^ #)", "(@ | #)", "(@ >> 1)", "(@ >> 5)", "(# - @)",
			"(long)@", "(uint)@", "(int)@", "(uchar)@", "min((int)@, #)", "max((int)@, #)", "min((uint)@, (uint)#)", "(x < # ? # : @)",
			"(@ + 0x80000005)", "(@ / 2 * 4 + (x & 1))"))
}

func newAccessCase(seed uint64) *accessCase {
	r := rand.New(rand.NewPCG(seed, 1))
	c := &accessCase{random: r}
	index := func() string { return c.index(pick(r, 0, 0, 1, 1, 2, 3)) }
	test := func() string {
		return pick(r, "1", "1", "x < n", "x > 2", "x % 3", "y != 1", "p >= 0 && p < n", "x == 5")
	}
	size := pick(r, 1, 2, 4, 4, 8)
	scalar, count := map[int]string{1: "uchar", 2: "short", 4: "int", 8: "long"}[size], pick(r, 1, 1, 1, 2, 3, 4, 8)
	load, store := "value = value * (T)3 + from[p]", "out[p] = p * 3 + 1"
	if count > 1 {
		ramp := map[int]string{2: "0, 3", 3: "0, 3, 6", 4: "0, 3, 6, 9", 8: "0, 3, 6, 9, 12, 15, 18, 21"}[count]
		load, store = "value = value * (T)3 + vloadN(0, from + p)", "vstoreN((TN)(T)(p * 3 + 1) + (TN)("+ramp+"), 0, out + p)"
	}
	if count == 1 && r.IntN(3) == 0 {
		load = strings.NewReplacer("@", pick(r, "(int)", "(uint)"), "#", pick(r, "1", "3", "4")).Replace(
			"{ int q = in[x & 7] % 50 + p; for (int j = -1; j < 4; j++) value = value * (T)3 + from[@(q * # + j * j)]; }")
	}
	walk := func() string {
		return pick(r, "", "", fmt.Sprintf("\n#pragma unroll 1\nfor (int k = 0; k < %s; k++, p += %d)", pick(r, "n", "n / 4", "16", "x"), count))
	}
	const fill = "for (int i = 0; i < 50; i++) from[i] = i * 7 + x;"
	c.text = fmt.Sprintf(`kernel void access(global const T *in, global TN *seen, global T *out, int n) {
		%s x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
		%s
		TN value = 0;
		{ long p = %s; if (%s) %s %s; }
		seen[(z * get_global_size(1) + y) * get_global_size(0) + x] = value;
		{ long p = %s; if (%s) %s %s; }
	}`, pick(r, "int", "int", "uint", "long"), pick(r, "global const T *from = in;", "global const T *from = in;", "T from[50]; "+fill,
		"local T from[50]; if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) "+fill+" barrier(CLK_LOCAL_MEM_FENCE);"),
		index(), test(), walk(), load, index(), test(), walk(), store)
	suffix := strings.TrimPrefix(fmt.Sprint(count), "1")
	c.text = strings.NewReplacer("TN", scalar+suffix, "T *", scalar+" *", "T from", scalar+" from", "(T)", "("+scalar+")", "N(", suffix+"(").Replace(c.text)

	local := pick(r, [3]uint64{64, 1, 1}, [3]uint64{37, 1, 1}, [3]uint64{8, 2, 2}, [3]uint64{4, 4, 1}, [3]uint64{16, 3, 1}, [3]uint64{2, 2, 4},
		[3]uint64{16, 4, 1}, [3]uint64{16, 8, 1}, [3]uint64{3, 19, 1}, [3]uint64{4, 16, 2})
	c.launch.Range = launch.Range{Dims: 3, Local: local, Global: [3]uint64{local[0] * pick[uint64](r, 1, 1, 2), local[1], local[2]}}
	in := make([]byte, size*pick(r, 9, 37, 64, 130, 1024, 6000, 6000))
	for i := range in {
		in[i] = byte(r.Uint32())
	}
	c.launch.Args = []launch.Arg{{Bytes: in}, {Bytes: make([]byte, 256*8*size)}, {Bytes: make([]byte, size*pick(r, 9, 37, 64, 130, 1024, 6000, 6000))},
		{Bytes: []byte{byte(1 + r.IntN(70)), 0, 0, 0}}}
	return c
}

// run returns the findings and all the memory around the buffers, each of which touches a guard page, or its slack does.
func (c *accessCase) run(t *testing.T, d device.Device, kernel *ir.Kernel, slack int, atEnd bool) (found string, contents []byte) {
	l := c.launch
	l.Args = slices.Clone(l.Args)
	var blocks [][]byte
	for i := range l.Args[:3] {
		arg := &l.Args[i]
		block, free, err := filetest.AllocateGuarded(len(arg.Bytes) + 2*slack)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = free() }()
		start := slack
		if atEnd {
			start = len(block) - slack - len(arg.Bytes)
		}
		arg.Bytes, arg.Slack = block[start:][:copy(block[start:], arg.Bytes)], slack
		blocks = append(blocks, block)
	}
	e, err := d.Load(kernel, check.Safe)
	if err != nil {
		t.Fatal(err)
	}
	defer e.Release()
	findings, err := e.Run(context.Background(), &l)
	if err != nil {
		t.Fatalf("%v\n%s", err, c.text)
	}
	for _, f := range findings {
		found += fmt.Sprintln(f.Message, f.WorkItem, f.Count)
	}
	return found, slices.Concat(blocks...)
}

func TestAccessesMatchTheInterpreter(t *testing.T) { matchTheInterpreter(t, *accesses, newAccessCase) }

func matchTheInterpreter(t *testing.T, seeds uint64, newCase func(seed uint64) *accessCase) {
	if len(cpu.ISAs()) == 0 {
		t.Skip("there is no back end for this processor")
	}
	for _, isa := range cpu.ISAs() {
		devices := make([]device.Device, 2)
		for i, disabled := range [][]string{nil, {"specialise"}} {
			var err error
			if devices[i], err = cpu.New(cpu.Options{ISA: isa, Disabled: disabled, Verify: true}); err != nil {
				t.Fatal(err)
			}
		}
		for seed := range seeds {
			c := newCase(seed)
			module, log := opencl.Compile(source.NewFile("access.cl", []byte(c.text)), opencl.Options{})
			if module == nil {
				t.Fatal(log)
			}
			slack, atEnd := pick(c.random, 0, alloc.Slack), pick(c.random, true, false)
			wantFound, want := c.run(t, interp.New(), module.Kernels[0], slack, atEnd)
			found, got := c.run(t, devices[seed%4/3], module.Kernels[0], slack, atEnd)
			if found != wantFound || !bytes.Equal(got, want) {
				t.Fatalf("%s, seed %d, %+v: memory agrees: %v; found\n%swant\n%s%s", isa, seed, c.launch.Range, bytes.Equal(got, want),
					found, wantFound, c.text)
			}
		}
	}
}
