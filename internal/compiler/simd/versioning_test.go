package simd_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/launch"
)

var interiors = flag.Uint64("interiors", 300, "how many random kernels with long rows and loops to try")

// edgeCase makes a kernel with long rows or loops, in which guards, clamps, quotients, wraps and the ends of buffers
// each come at some place along the way.
type edgeCase struct {
	*accessCase
	variables []string
}

// Each type's numbers next to which it wraps, or a proof of narrowness ends.
var brinks = map[string][]string{
	"int":   {"0x7fffffff", "(1 << 29)", "(-(1 << 29))"},
	"uint":  {"0x80000000u", "0u", "(1u << 29)"},
	"long":  {"0x7fffffffffffffffL", "0x80000000L", "0x100000000L"},
	"ulong": {"0x8000000000000000UL", "0UL", "0x100000000UL"},
}

func (c *edgeCase) bound() string {
	return pick(c.random, "n", "n", "n - 1", "(int)get_global_size(0) - 1", "in[1]", "in[y & 3]", "0", "1", "y",
		fmt.Sprint(c.random.IntN(700)), fmt.Sprint(32*c.random.IntN(12)+c.random.IntN(3)-1))
}

func (c *edgeCase) number(depth int) string {
	r := c.random
	if depth == 0 {
		return pick(r, c.variables...)
	}
	t := pick(r, "int", "int", "uint", "long", "ulong")
	form := pick(r, "(@ + 1)", "(@ - 1)", "(@ + #)", "(@ - #)", "(# - @)", "(@ * 2)", "(@ + V)", "(@ + y * n)", "(T)@",
		"((T)@ + B - R)", "(B + R - (T)@)", "min((T)@, (T)#)", "max((T)@, (T)#)", "clamp((int)@, 0, n - 1)", "((T)@ / D)",
		"((T)@ % D)", "((T)@ % D)", "(@ & 255)", "(@ >> 8)")
	return fill(form, "@", c.number(depth-1), "#", "("+c.bound()+")", "T", t, "B", pick(r, brinks[t]...),
		"V", pick(r, c.variables...), "D", pick(r, "256", "512", "300", "199", "n", "in[2]", "(n - 200)"),
		"R", fmt.Sprint(r.IntN(400)))
}

func (c *edgeCase) test(depth int) string {
	r := c.random
	if depth > 0 && r.IntN(2) == 0 {
		return "(" + c.test(depth-1) + pick(r, " && ", " && ", " || ") + c.test(depth-1) + ")"
	}
	t := pick(r, "int", "int", "uint", "long", "ulong")
	form := pick(r, "@ ? #", "@ ? #", "(T)@ ? (T)#", "# ? @", "(T)@ + B - 150 ? B", "B + 150 - (T)@ ? (T)#", "y ? 1",
		"in[x & 63] ? 300", "in[0] ? 300")
	return fill(form, "@", c.number(r.IntN(3)), "#", "("+c.bound()+")", "T", t, "B", pick(r, brinks[t]...),
		"?", pick(r, "<", "<", "<=", ">", ">=", "!=", "=="))
}

func (c *edgeCase) statements(count int) (text string) {
	for r := c.random; count > 0; count-- {
		form := pick(r, "h = h * 3 + in[@];", "h = h * 3 + in[@];", "if (?) h = h * 3 + in[@];",
			"if (?) h += in[@]; else h ^= in[x] * 5;", "{ long p = @; out[p] = p * 3; }",
			"if (?) { long p = @; out[p] = p * 3; }", "h += (?) + in[in[3]];")
		text += fill(form, "@", c.number(r.IntN(4)), "?", c.test(2)) + "\n"
	}
	return text
}

func newEdgeCase(seed uint64) *accessCase {
	r := rand.New(rand.NewPCG(seed, 2))
	c := &edgeCase{&accessCase{random: r}, []string{"x"}}
	local := pick(r, [][3]uint64{{1, 1, 1}, {32, 1, 1}, {16, 2, 1}, {256, 1, 1}}...)
	if r.IntN(2) == 0 {
		body := pick(r, "", "if (!("+c.test(2)+")) return;\n") + c.statements(1+r.IntN(3))
		return c.finish(body, local, uint64(400+r.IntN(300)))
	}
	c.variables = []string{"k", "k", "x", "(x + k)"}
	head := pick(r, "k = 0; k < n; k++", "k = x; k < 9 * n; k += 64", "k = n; k > (int)x + 2; k -= 3",
		"k = -40; k != 90; k++", "k = 0; k < in[0]; k += 7")
	jump := pick(r, "", "", "if ("+c.test(0)+") "+pick(r, "break", "continue", "return")+";\n")
	body := fmt.Sprintf("if (%s)\n#pragma unroll 1\nfor (%s %s) {\n%s%s}\n", pick(r, "1", "1", "x < 70", "in[x] > 9"),
		pick(r, "int", "uint", "long"), head, jump, c.statements(1+r.IntN(2)))
	return c.finish(body, local, pick[uint64](r, 40, 64, 128))
}

// finish puts a body in a kernel, and gives it a launch whose rows have at least so many work-items.
func (c *edgeCase) finish(body string, local [3]uint64, items uint64) *accessCase {
	r := c.random
	x := pick(r, "get_global_id(0)", "get_global_id(0)", "get_group_id(0) * get_local_size(0) + get_local_id(0)")
	c.text = fmt.Sprintf(`kernel void edges(global const int *in, global uint *seen, global int *out, int n) {
		%s x = %s, y = get_global_id(1);
		uint h = 0;
		%s
		seen[y * get_global_size(0) + x] = h;
	}`, pick(r, "int", "int", "uint", "long"), x, body)

	width := (items + local[0] - 1) / local[0] * local[0]
	c.launch.Range = launch.Range{Dims: 2, Local: local, Global: [3]uint64{width, local[1] * pick[uint64](r, 1, 2), 1}}
	elements := func() int { return pick(r, 130+r.IntN(600), 130+r.IntN(600), 4000) }
	var in []byte
	for range elements() {
		in = binary.LittleEndian.AppendUint32(in, r.Uint32N(600))
	}
	c.launch.Args = []launch.Arg{{Bytes: in}, {Bytes: make([]byte, 16*width)}, {Bytes: make([]byte, 4*elements())},
		{Bytes: binary.LittleEndian.AppendUint32(nil, 60+r.Uint32N(400))}}
	return c.accessCase
}

func TestEdgesMatchTheInterpreter(t *testing.T) { matchTheInterpreter(t, *interiors, newEdgeCase) }

// newLoneCase makes one work-item with a long loop, whose iterations may or may not depend on each other.
func newLoneCase(seed uint64) *accessCase {
	r := rand.New(rand.NewPCG(seed, 3))
	c := &edgeCase{&accessCase{random: r}, []string{"k"}}
	var body string
	for range 1 + r.IntN(3) {
		form := pick(r, "h += in[@];", "h -= in[@] * 3;", "h = in[@] - h;", "if (?) h += k;", "if (?) h = in[@];",
			"h ^= in[in[k] & 63];", "m = max(m, (T)(in[@] - 300));", "if (in[k] < m) m = in[k];", "m |= (T)in[@] << 20;",
			"m &= in[@] | 0x1f3;", "m += h;", "out[k + #] = in[@] + k;", "out[k] += out[k + #] + 1;", "if (?) out[@] = k;",
			"out[2 * k + #] = out[2 * k] + 1;", "out[k] = h;", "h += k / in[0] + in[k] % (n - 200);")
		body += fill(form, "@", c.number(pick(r, 0, 0, 1, 2)), "?", pick(r, c.test(1), "in[k] > 300"),
			"#", pick(r, "0", "0", "1", "2", "9")) + "\n"
	}
	head := pick(r, "k = 0; k < n; k++", "k = 3; k < in[0]; k += 2", "k = n; k > 2; k--")
	body = fmt.Sprintf(`T m = in[5];
		local int alone[1];
		alone[0] = n;
		for (int again = 0; again < in[6] %% 3 + 1; again++)
			for (%s %s) { %s }
		h += (uint)m + (m >> 31) + atomic_inc(alone);`, pick(r, "int", "uint", "long"), head, body)
	made := c.finish(fill(body, "T", pick(r, "int", "uint", "long", "ulong")), [3]uint64{1, 1, 1}, 1)
	made.launch.Global[1] = 1
	return made
}

func TestLoneLoopsMatchTheInterpreter(t *testing.T) { matchTheInterpreter(t, *interiors, newLoneCase) }
