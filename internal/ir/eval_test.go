package ir

import (
	gomath "math"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

// The references here work in unbounded integers and exact floats, and so share no method with Eval.

func integerSamples(t Type) []uint64 {
	random := rand.New(rand.NewPCG(1, 2))
	list := []uint64{0, 1, 2, 31, 32, 63, 64, 0x80, 0x8000, t.SignBit(), t.SignBit() - 1, t.Ones(), t.Ones() - 1,
		1<<24 + 1, (1<<62 + 1<<38 + 1) & t.Ones(), (1<<63 + 1<<39 + 1) & t.Ones()}
	for range 30 {
		list = append(list, random.Uint64()&t.Ones()>>random.IntN(20))
	}
	return list
}

func exactInteger(t Type, bits uint64, signed bool) *big.Int {
	n := new(big.Int).SetUint64(bits)
	if signed && bits&t.SignBit() != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*t.Bytes())))
	}
	return n
}

func wrap(t Type, n *big.Int) uint64 {
	return new(big.Int).And(n, new(big.Int).SetUint64(t.Ones())).Uint64()
}

func referenceInteger(op Op, t Type, a, b uint64) *big.Int {
	signed := op == OpAbs || strings.HasSuffix(op.String(), "s")
	x, y, z, width := exactInteger(t, a, signed), exactInteger(t, b, signed), new(big.Int), uint(8*t.Bytes())
	count, order := uint(b%uint64(width)), x.Cmp(y)
	if holds, ok := map[Op]bool{OpEq: order == 0, OpNe: order != 0, OpLtS: order < 0, OpLtU: order < 0, OpLeS: order <= 0,
		OpLeU: order <= 0}[op]; ok {
		return z.SetUint64(boolBits(holds))
	}
	if method, ok := map[Op]func(x, y *big.Int) *big.Int{
		OpAdd: z.Add, OpSub: z.Sub, OpMul: z.Mul, OpAnd: z.And, OpOr: z.Or, OpXor: z.Xor, OpAndNot: z.AndNot,
	}[op]; ok {
		return method(x, y)
	}
	switch op {
	case OpMulHiS, OpMulHiU:
		return z.Rsh(z.Mul(x, y), width)
	case OpDivS, OpDivU:
		if b == 0 {
			return z
		}
		return z.Quo(x, y)
	case OpRemS, OpRemU:
		if b == 0 {
			return x
		}
		return z.Rem(x, y)
	case OpNot:
		return z.Not(x)
	case OpShl:
		return z.Lsh(x, count)
	case OpShrS, OpShrU:
		return z.Rsh(x, count)
	case OpRotl:
		return z.Add(z.Lsh(x, count), x.Rsh(x, width-count))
	case OpMinS, OpMinU, OpMaxS, OpMaxU:
		return map[bool]*big.Int{true: x, false: y}[(order < 0) == (op == OpMinS || op == OpMinU)]
	case OpAbs:
		return z.Abs(x)
	case OpClz:
		return z.SetInt64(int64(width) - int64(x.BitLen()))
	case OpPopcount:
		return z.SetInt64(int64(strings.Count(x.Text(2), "1")))
	case OpSExt8:
		return z.SetInt64(int64((a+128)%256) - 128)
	case OpSExt16:
		return z.SetInt64(int64((a+32768)%65536) - 32768)
	}
	return z.Mul(x.SetUint64(a%(1<<32)), y.SetUint64(b%(1<<32))) // OpMulWideU
}

func TestEvalIntegers(t *testing.T) {
	for op := range opCount {
		if class := op.Info().Class; class != IntMath && class != Bitwise && class != IntCompare {
			continue
		}
		for _, typ := range []Type{I32, I64} {
			result, samples := ResultType(op, []*Value{{Type: typ}}), integerSamples(typ)
			for _, a := range samples {
				for _, b := range samples {
					if got, want := Eval(op, result, typ, a, b, 0), wrap(result, referenceInteger(op, typ, a, b)); got != want {
						t.Fatalf("%v %v %#x, %#x = %#x, want %#x", op, typ, a, b, got, want)
					}
				}
			}
		}
	}
}

func exactFloat() *big.Float { return new(big.Float).SetPrec(5000) }

func roundExact(t Type, x *big.Float) uint64 {
	if t == F32 {
		single, _ := x.Float32()
		return uint64(gomath.Float32bits(single))
	}
	double, _ := x.Float64()
	return gomath.Float64bits(double)
}

func TestEvalRoundsOnce(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for i := range 3000 {
		typ := []Type{F32, F64}[i%2]
		var bits [3]uint64
		var x [3]*big.Float
		for k := range bits {
			exponent := random.IntN(40) - []int{20, 20, 85}[i%3] // the last gives denormal products
			bits[k] = FloatBits(typ, gomath.Ldexp(random.NormFloat64(), exponent))
			x[k] = big.NewFloat(FloatOf(typ, bits[k]))
		}
		for op, exact := range map[Op]*big.Float{
			OpFAdd: exactFloat().Add(x[0], x[1]), OpFSub: exactFloat().Sub(x[0], x[1]),
			OpFMul: exactFloat().Mul(x[0], x[1]), OpFDiv: exactFloat().Quo(x[0], x[1]),
			OpFma: exactFloat().Add(exactFloat().Mul(x[0], x[1]), x[2]),
		} {
			if got, want := Eval(op, typ, typ, bits[0], bits[1], bits[2]), roundExact(typ, exact); got != want {
				t.Fatalf("%v %v %v = %#x, want %#x", op, typ, x, got, want)
			}
		}
		root := new(big.Float).SetPrec(200).Sqrt(x[0].Abs(x[0]))
		if got, want := Eval(OpSqrt, typ, typ, bits[0]&^typ.SignBit(), 0, 0), roundExact(typ, root); got != want {
			t.Fatalf("sqrt %v %v = %#x, want %#x", typ, x[0], got, want)
		}
	}
}

func TestEvalIntegerToFloat(t *testing.T) {
	for _, op := range []Op{OpSToF, OpUToF} {
		for _, pair := range [][2]Type{{I32, F32}, {I32, F64}, {I64, F32}, {I64, F64}} {
			from, to := pair[0], pair[1]
			for _, a := range integerSamples(from) {
				want := roundExact(to, exactFloat().SetInt(exactInteger(from, a, op == OpSToF)))
				if got := Eval(op, to, from, a, 0, 0); got != want {
					t.Errorf("%v %v %#x to %v = %#x, want %#x", op, from, a, to, got, want)
				}
			}
		}
	}
}

func TestEvalSpecialCases(t *testing.T) {
	for _, c := range []string{
		"fma 1.0000001:f32, 5.9604638e-08:f32, 1.0000001:f32 = 1.0000001:f32", // rounding twice gives the next float up
		"fmin NaN:f32, 1:f32 = 1:f32", "fmax 0:f64, -0:f64 = -0:f64", "fneg 0:f32 = -0:f32", "fabs -Inf:f64 = Inf:f64",
		"fdiv -1:f32, 0:f32 = -Inf:f32", "rsqrt 4:f32 = 0.5:f32",
		"floor -0.5:f32 = -1:f32", "ceil -0.5:f32 = -0:f32", "ftrunc -1.5:f64 = -1:f64", "rint 2.5:f32 = 2:f32",
		"rint 3.5:f64 = 4:f64",
		"feq 0:f32, -0:f32 = true:bool", "fne NaN:f32, NaN:f32 = true:bool", "flt 1:f32, NaN:f32 = false:bool",
		"fle 1:f64, 1:f64 = true:bool",
		"ftos -2.9:f32 = -2:i32", "ftos 3e9:f32 = 0x80000000:i32", "ftos NaN:f64 = 0x8000000000000000:i64",
		"ftou 3e9:f32 = 3000000000:i32", "ftou -1:f32 = -1:i32", "ftou 1e10:f64 = 0:i32",
		"ftou 1e19:f64 = 10000000000000000000:i64",
		"fconvert 1e39:f64 = Inf:f32", "fconvert 0.1:f32 = 0.10000000149011612:f64", "bitcast 1:f32 = 0x3f800000:i32",
		"sext -2:i32 = -2:i64", "zext -2:i32 = 0xfffffffe:i64", "trunc 0x100000005:i64 = 5:i32", "not true:bool = false:bool",
		"halftofloat 0xffff0001:i32 = 5.9604645e-08:f32", "floattohalf 65520:f32 = 0x7c00:i32",
		"floattohalf -2049:f32 = 0xe800:i32",
	} {
		operation, result, _ := strings.Cut(c, " = ")
		f, err := Parse("func f\nb0:\nv0 = " + operation + "\nreturn " + result)
		if err != nil {
			t.Fatal(err)
		}
		v, want := f.Entry().Values[0], f.Entry().Results[0]
		var bits [3]uint64
		for i, arg := range v.Args {
			bits[i] = arg.Imm
		}
		if got := Eval(v.Op, want.Type, v.Args[0].Type, bits[0], bits[1], bits[2]); got != want.Imm {
			t.Errorf("%s, but got %v", c, f.Const(want.Type, got))
		}
	}
}
