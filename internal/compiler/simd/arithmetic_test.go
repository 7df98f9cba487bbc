package simd_test

import (
	"math/rand/v2"
	"testing"

	"github.com/kiln/kiln/internal/launch"
)

// expression is random arithmetic on the elements a and b, of the kinds that narrow lanes can do and a few that they
// cannot. E is the element's type, T that or a vector of them, and W the same of ints.
func (c *accessCase) expression(depth int) string {
	r := c.random
	if depth == 0 {
		return pick(r, "a", "b", "a", "b", "a", "b", "(T)(E)n", "(T)(E)1", "(T)(E)127", "(T)(E)128", "(T)(E)255", "(T)(E)-1")
	}
	form := pick(r, "@ + #", "@ - #", "@ * #", "@ & #", "@ | #", "@ ^ #", "min(@, #)", "max(@, #)", "add_sat(@, #)",
		"sub_sat(@, #)", "convert_T(abs_diff(@, #))", "@ < # ? (T)(E)255 : (T)(E)0", "@ >= # ? a : b", "@ > (T)(E)n ? # : b",
		"convert_T_sat(convert_W(@) + convert_W(#))", "convert_T_sat(convert_W(@) - convert_W(#))",
		"convert_T(abs(convert_W(@) - convert_W(#)))", "convert_T(min(convert_W(@) + convert_W(#), 254))",
		"convert_T(max(convert_W(@) - convert_W(#), 1))", "convert_T(min(convert_W(@) - convert_W(#), convert_W(a)))",
		"convert_T(min(convert_W(@), 300))", "hadd(@, #)", "@ / (T)(E)n", "@ % (T)(E)-n")
	return "((T)(" + fill(form, "@", c.expression(depth-1), "#", c.expression(r.IntN(depth))) + "))"
}

func newArithmeticCase(seed uint64) *accessCase {
	r := rand.New(rand.NewPCG(seed, 2))
	c := &accessCase{random: r}
	element := pick(r, "uchar", "uchar", "uchar", "char", "ushort", "short", "long", "ulong")
	count := pick(r, "", "", "", "2", "4", "4", "8")
	c.text = fill(`kernel void arithmetic(global const T *in, global T *other, global T *out, int n) {
		int i = get_global_id(0);
		T a = in[i], b = in[i + 160];
		out[i] = `+c.expression(1+r.IntN(3))+`;
	}`, "convert_T", "convert_"+element+count, "convert_W", "convert_int"+count, "T", element+count, "E", element)
	in := make([]byte, 320*64)
	for i := range in {
		in[i] = pick(r, byte(r.Uint32()), byte(r.Uint32()), 0, 0x7f, 0x80, 0xff)
	}
	items := pick[uint64](r, 128, 128, 150)
	c.launch.Range = launch.Range{Dims: 1, Local: [3]uint64{1, 1, 1}, Global: [3]uint64{items, 1, 1}}
	c.launch.Args = []launch.Arg{{Bytes: in}, {Bytes: make([]byte, 8)}, {Bytes: make([]byte, 160*64)},
		{Bytes: []byte{byte(1 + r.IntN(120)), 0, 0, 0}}}
	return c
}

func TestArithmeticMatchesTheInterpreter(t *testing.T) {
	matchTheInterpreter(t, *accesses, newArithmeticCase)
}
