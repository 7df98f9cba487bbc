package builtin_test

import (
	"fmt"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
)

// value is the integer that these bits are in an integer type.
func (n number) value(x uint64) *big.Int {
	if n.signed {
		return big.NewInt(int64(x<<(64-n.bits)) >> (64 - n.bits))
	}
	return new(big.Int).SetUint64(x)
}

// wrap gives the low 64 bits of an integer, in two's complement.
func wrap(x *big.Int) uint64 { return new(big.Int).And(x, new(big.Int).SetUint64(^uint64(0))).Uint64() }

// saturate gives the bits of the type's value that is nearest to x.
func (n number) saturate(x *big.Int) uint64 {
	least, greatest := uint64(0), n.ones()
	if n.signed {
		least, greatest = greatest/2+1, greatest/2
	}
	switch {
	case x.Cmp(n.value(least)) < 0:
		return least
	case x.Cmp(n.value(greatest)) > 0:
		return greatest
	}
	return wrap(x)
}

// integerRows returns every tuple of edge values, and random ones of all magnitudes.
func integerRows(n number, arity int) [][]uint64 {
	top := n.ones()/2 + 1
	rows := tuples(slices.Repeat([][]uint64{{0, 1, 2, n.ones(), top, top - 1, top + 1, 1 << (n.bits / 2)}}, arity)...)
	r := rand.New(rand.NewPCG(*seed, 1))
	for range *samples / 4 {
		row := make([]uint64, arity)
		for i := range row {
			row[i] = uint64(int64(r.Uint64())>>(64-n.bits+r.IntN(n.bits))) & n.ones()
		}
		rows = append(rows, row)
	}
	return rows
}

func integerCases(n number) []exactCase {
	var cases []exactCase
	define := func(result number, call string, want func(x, y, z *big.Int) uint64) {
		cases = append(cases, exactCase{expression{result, call}, func(row []uint64) (uint64, bool) {
			return want(n.value(row[0]), n.value(row[1]), n.value(row[2])), true
		}})
	}
	width, raw := uint(n.bits), func(x *big.Int) uint64 { return wrap(x) & n.ones() }
	least := func(x, y *big.Int) *big.Int { return slices.MinFunc([]*big.Int{x, y}, (*big.Int).Cmp) }
	greatest := func(x, y *big.Int) *big.Int { return slices.MaxFunc([]*big.Int{x, y}, (*big.Int).Cmp) }
	define(n, "abs(x)", func(x, _, _ *big.Int) uint64 { return wrap(x.Abs(x)) })
	define(n, "abs_diff(x, y)", func(x, y, _ *big.Int) uint64 { return wrap(x.Abs(x.Sub(x, y))) })
	define(n, "add_sat(x, y)", func(x, y, _ *big.Int) uint64 { return n.saturate(x.Add(x, y)) })
	define(n, "sub_sat(x, y)", func(x, y, _ *big.Int) uint64 { return n.saturate(x.Sub(x, y)) })
	define(n, "mad_sat(x, y, z)", func(x, y, z *big.Int) uint64 { return n.saturate(x.Add(x.Mul(x, y), z)) })
	define(n, "hadd(x, y)", func(x, y, _ *big.Int) uint64 { return wrap(x.Rsh(x.Add(x, y), 1)) })
	define(n, "rhadd(x, y)", func(x, y, _ *big.Int) uint64 { return wrap(x.Rsh(x.Add(x.Add(x, y), big.NewInt(1)), 1)) })
	define(n, "mul_hi(x, y)", func(x, y, _ *big.Int) uint64 { return wrap(x.Rsh(x.Mul(x, y), width)) })
	define(n, "mad_hi(x, y, z)", func(x, y, z *big.Int) uint64 { return wrap(x.Rsh(x.Mul(x, y), width)) + wrap(z) })
	define(n, "min(x, y)", func(x, y, _ *big.Int) uint64 { return wrap(least(x, y)) })
	define(n, "max(x, y)", func(x, y, _ *big.Int) uint64 { return wrap(greatest(x, y)) })
	define(n, "clamp(x, y, z)", func(x, y, z *big.Int) uint64 { return wrap(least(greatest(x, y), z)) })
	define(n, "clz(x)", func(x, _, _ *big.Int) uint64 { return uint64(n.bits - bits.Len64(raw(x))) })
	define(n, "ctz(x)", func(x, _, _ *big.Int) uint64 { return uint64(min(n.bits, bits.TrailingZeros64(raw(x)))) })
	define(n, "popcount(x)", func(x, _, _ *big.Int) uint64 { return uint64(bits.OnesCount64(raw(x))) })
	define(n, "rotate(x, y)", func(x, y, _ *big.Int) uint64 {
		left := uint(raw(y) % uint64(width))
		return raw(x)<<left | raw(x)>>(width-left)
	})
	if n.bits < 64 {
		call := fmt.Sprintf("upsample(x, (%s)y)", n.unsigned().name)
		define(integerOf(2*n.bits, n.signed), call, func(x, y, _ *big.Int) uint64 { return wrap(x)<<width | raw(y) })
	}
	if n.bits == 32 {
		define(n, "mul24(x >> 8, y >> 8)", func(x, y, _ *big.Int) uint64 { return wrap(x.Mul(x.Rsh(x, 8), y.Rsh(y, 8))) })
		define(n, "mad24(x >> 8, y >> 8, z)", func(x, y, z *big.Int) uint64 {
			return wrap(x.Mul(x.Rsh(x, 8), y.Rsh(y, 8))) + wrap(z)
		})
	}
	return cases
}

func TestIntegerFunctions(t *testing.T) {
	for _, n := range integers {
		checkExact(t, []number{n, n, n}, integerRows(n, 3), integerCases(n))
	}
}
