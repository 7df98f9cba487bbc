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
	"github.com/kiln/kiln/internal/compiler/pass"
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

// fill replaces each placeholder in a template with the text after it.
func fill(template string, replacements ...string) string {
	return strings.NewReplacer(replacements...).Replace(template)
}

func (c *accessCase) index(depth int) string {
	r := c.random
	if depth == 0 {
		return fmt.Sprintf("(x * %d + y * %d + z * %d + %s)",
			pick(r, 1, 1, 1, 1, 2, 3, 4, 5, 8, -1, -2, 0, 16, 17, 36, -20), pick(r, 0, 1, 1, 1, 4, 8, 16, 19, -8),
			pick(r, 0, 3, 32), pick(r, "0", "0", "1", "-1", "-3", "7", "40", "n", "n", "-n", "0x7ffffffa"))
	}
	form := pick(r, "(@ + #)", "(@ - #)", "(@ * 2 + #)", "(@ / #)", "(@ % #)", "(@ & #)", "(@ ^ #)", "(@ | #)",
		"(@ >> 1)", "(@ >> 5)", "(# - @)", "(long)@", "(uint)@", "(int)@", "(uchar)@", "min((int)@, #)", "max((int)@, #)",
		"min((uint)@, (uint)#)", "(x < # ? # : @)", "(@ + 0x80000005)", "(@ / 2 * 4 + (x & 1))",
		"(int)((int)@ * 0.7f)", "(int)((int)@ * 1.0f)", "(int)abs((int)@ - #)", "((long)(int)@ + (int)(y * 1.5f))")
	operand := pick(r, "1", "2", "3", "4", "7", "8", "16", "63", "64", "100", "255", "n")
	return fill(form, "@", c.index(depth-1), "#", operand)
}

// statement makes an access with count elements at p, maybe under a test, and maybe in a loop that walks on from there.
func (c *accessCase) statement(access string, count int) string {
	r := c.random
	bound := pick(r, "n", "n / 4", "16", "x")
	return fmt.Sprintf("{ long p = %s; if (%s) %s %s; }", c.index(pick(r, 0, 0, 1, 1, 2, 3)),
		pick(r, "1", "1", "x < n", "x > 2", "x % 3", "y != 1", "p >= 0 && p < n", "x == 5"),
		pick(r, "", "", fmt.Sprintf("\n#pragma unroll 1\nfor (int k = 0; k < %s; k++, p += %d)", bound, count)), access)
}

func newAccessCase(seed uint64) *accessCase {
	r := rand.New(rand.NewPCG(seed, 1))
	c := &accessCase{random: r}
	size, count := pick(r, 1, 2, 4, 4, 8), pick(r, 1, 1, 1, 2, 3, 4, 8)
	load, store := "value = value * (T)3 + from[p]", "out[p] = p * 3 + 1"
	if count > 1 {
		ramp := map[int]string{2: "0, 3", 3: "0, 3, 6", 4: "0, 3, 6, 9", 8: "0, 3, 6, 9, 12, 15, 18, 21"}[count]
		load = "value = value * (T)3 + vloadN(0, from + p)"
		store = "vstoreN((TN)(T)(p * 3 + 1) + (TN)(" + ramp + "), 0, out + p)"
	} else if r.IntN(3) == 0 {
		load = fill(`{ int q = in[x & 7] % 50 + p;
			for (int j = -1; j < 4; j++) value = value * (T)3 + from[@(q * # + j * j)]; }`,
			"@", pick(r, "(int)", "(uint)"), "#", pick(r, "1", "3", "4"))
	}
	const (
		fromGlobal  = "global const T *from = in;"
		setAll      = "for (int i = 0; i < 50; i++) from[i] = i * 7 + x;"
		fromPrivate = "T from[50]; " + setAll
		fromLocal   = "local T from[50]; if (get_local_id(0) + get_local_id(1) + get_local_id(2) == 0) " + setAll +
			" barrier(CLK_LOCAL_MEM_FENCE);"
	)
	text := fmt.Sprintf(`kernel void access(global const T *in, global TN *seen, global T *out, int n) {
		%s x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
		%s
		TN value = 0;
		%s
		seen[(z * get_global_size(1) + y) * get_global_size(0) + x] = value;
		%s
	}`, pick(r, "int", "int", "uint", "long"), pick(r, fromGlobal, fromGlobal, fromPrivate, fromLocal),
		c.statement(load, count), c.statement(store, count))
	t, n := map[int]string{1: "uchar", 2: "short", 4: "int", 8: "long"}[size], strings.TrimPrefix(fmt.Sprint(count), "1")
	c.text = fill(text, "TN", t+n, "T *", t+" *", "T from", t+" from", "(T)", "("+t+")", "N(", n+"(")

	local := pick(r, [][3]uint64{{64, 1, 1}, {37, 1, 1}, {8, 2, 2}, {4, 4, 1}, {16, 3, 1}, {2, 2, 4}, {16, 4, 1},
		{16, 8, 1}, {3, 19, 1}, {4, 16, 2}}...)
	global := [3]uint64{local[0] * pick[uint64](r, 1, 1, 2), local[1], local[2]}
	c.launch.Range = launch.Range{Dims: 3, Local: local, Global: global}
	buffer := func() []byte { return make([]byte, size*pick(r, 9, 37, 64, 130, 1024, 6000, 6000)) }
	in := buffer()
	for i := range in {
		in[i] = byte(r.Uint32())
	}
	c.launch.Args = []launch.Arg{{Bytes: in}, {Bytes: make([]byte, 256*8*size)}, {Bytes: buffer()},
		{Bytes: []byte{byte(1 + r.IntN(70)), 0, 0, 0}}}
	return c
}

// run returns the findings and all the memory around the buffers. Each, with its padding, touches a guard page.
func (c *accessCase) run(t *testing.T, d device.Device, kernel *ir.Kernel, padding int, atEnd bool) (string, []byte) {
	l := c.launch
	l.Args = slices.Clone(l.Args)
	var blocks [][]byte
	for i := range l.Args[:3] {
		arg := &l.Args[i]
		block, free, err := filetest.AllocateGuarded(len(arg.Bytes) + 2*padding)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = free() }()
		start := padding
		if atEnd {
			start = len(block) - padding - len(arg.Bytes)
		}
		arg.Bytes, arg.Slack = block[start:][:copy(block[start:], arg.Bytes)], padding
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
	found := ""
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
			options := cpu.Options{ISA: isa, Passes: pass.Options{Disabled: disabled, Verify: true}}
			if devices[i], err = cpu.New(options); err != nil {
				t.Fatal(err)
			}
		}
		for seed := range seeds {
			c := newCase(seed)
			module, log := opencl.Compile(source.NewFile("access.cl", []byte(c.text)), opencl.Options{})
			if module == nil {
				t.Fatal(log)
			}
			padding, atEnd := pick(c.random, 0, alloc.Slack), pick(c.random, true, false)
			wantFound, want := c.run(t, interp.New(), module.Kernels[0], padding, atEnd)
			found, got := c.run(t, devices[seed%4/3], module.Kernels[0], padding, atEnd)
			if found != wantFound || !bytes.Equal(got, want) {
				t.Fatalf("%s, seed %d, %+v: memory agrees: %v; found\n%swant\n%s%s", isa, seed, c.launch.Range,
					bytes.Equal(got, want), found, wantFound, c.text)
			}
		}
	}
}
