package ptx_test

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/device/interp"
)

// TestInstructions runs each line of the table, whose last instruction's first register is to get the bits after "=".
func TestInstructions(t *testing.T) {
	for line := range strings.Lines(read(t, "testdata/instructions.txt")) {
		body, want, isCase := strings.Cut(strings.TrimSpace(line), " = ")
		if !isCase {
			continue
		}
		result := strings.Trim(strings.Fields(body[strings.LastIndex(body, ";")+1:])[1], ",")
		store := map[byte]string{'h': "st.b16", 'r': "st.b32", 'd': "st.b64", 'p': "@" + result + " st.b8"}[result[1]]
		if result[1] == 'p' {
			result = "1"
		}
		k, data := compile(t, kernel("", body+";"+store+" [%out], "+result+";")).Kernels[0], make([]byte, 8)
		run(t, interp.New(), k, check.Safe, 1, 1, data)
		if got := fmt.Sprintf("%x", binary.LittleEndian.Uint64(data)); got != want {
			t.Errorf("%s gives %s, want %s", body, got, want)
		}
	}
}

// format is a type of float, as math/big needs to know it.
type format struct{ bits, precision, leastExponent int }

func (f format) decode(bits uint64) float64 {
	if f.bits == 32 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// round gives the neighbour of an exact number, which is not zero, on one side.
func (f format) round(exact *big.Float, mode string) float64 {
	unit := max(exact.MantExp(nil)-f.precision, f.leastExponent)
	units, accuracy := new(big.Float).SetMantExp(exact, -unit).Int(nil)
	isOutward := mode == "rp" && exact.Sign() > 0 || mode == "rm" && exact.Sign() < 0
	if isOutward && accuracy != big.Exact {
		units.Add(units, big.NewInt(int64(exact.Sign())))
	}
	size, greatest := math.Abs(math.Ldexp(float64(units.Int64()), unit)), math.MaxFloat64
	if f.bits == 32 {
		greatest = math.MaxFloat32
	}
	if size > greatest {
		size = map[bool]float64{true: math.Inf(1), false: greatest}[isOutward]
	}
	return math.Copysign(size, float64(exact.Sign()))
}

func TestDirectedRounding(t *testing.T) {
	const cases = 512
	operations := map[string]func(z, a, b, c *big.Float) *big.Float{
		"add%s A, A, B":    func(z, a, b, _ *big.Float) *big.Float { return z.Add(a, b) },
		"sub%s A, A, B":    func(z, a, b, _ *big.Float) *big.Float { return z.Sub(a, b) },
		"mul%s A, A, B":    func(z, a, b, _ *big.Float) *big.Float { return z.Mul(a, b) },
		"div%s A, A, B":    func(z, a, b, _ *big.Float) *big.Float { return z.Quo(a, b) },
		"fma%s A, A, B, C": func(z, a, b, c *big.Float) *big.Float { return z.Add(z.Mul(a, b), c) },
		"sqrt%s A, C":      func(z, _, _, c *big.Float) *big.Float { return z.Sqrt(c) },
	}
	for _, f := range []format{{32, 24, -149}, {64, 53, -1074}} {
		random, words := rand.New(rand.NewPCG(1, 2)), make([]uint64, 3*cases)
		for i := range words {
			for x := 0.0; x == 0 || x-x != 0 || i%3 == 2 && x < 0; x = f.decode(words[i]) {
				words[i] = random.Uint64() >> (64 - f.bits)
				words[i] &^= [...]uint64{0, 0x7f << (f.bits - 8), 0x3f << (f.bits - 8), 1<<(f.precision-4) - 1}[random.IntN(4)]
			}
		}
		for text, exact := range operations {
			for _, mode := range []string{"rz", "rm", "rp"} {
				if f.bits == 64 && text[0] == 'f' {
					continue
				}
				instruction := fmt.Sprintf(text, fmt.Sprint(".", mode, ".f", f.bits))
				k := compile(t, kernel("", strings.ReplaceAll(`.reg .T A, B, C; mov.u32 %r0, %tid.x;
					mad.wide.u32 %d0, %r0, 24, %out; ld.T A, [%d0]; ld.T B, [%d0+8]; ld.T C, [%d0+16];`+instruction+
					"; st.T [%d0], A;", "T", fmt.Sprint("f", f.bits)))).Kernels[0]
				data, _ := binary.Append(nil, binary.LittleEndian, words)
				run(t, interp.New(), k, check.Safe, 1, cases, data)
				for i := range cases {
					x := func(n int) *big.Float { return big.NewFloat(f.decode(words[3*i+n])) }
					z, got := exact(new(big.Float).SetPrec(2400), x(0), x(1), x(2)), f.decode(binary.LittleEndian.Uint64(data[24*i:]))
					if z.Sign() != 0 && math.Float64bits(got) != math.Float64bits(f.round(z, mode)) {
						t.Fatalf("%s of %x gives %x, want %x", instruction, words[3*i:][:3], got, f.round(z, mode))
					}
				}
			}
		}
	}
}
