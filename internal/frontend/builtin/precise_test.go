package builtin_test

// This file is the reference for double: elementary functions on math/big, by plain series that share nothing with
// the library's methods. Arguments are finite and within the function's domain.

import (
	"math"
	"math/big"
	"sync"
)

const precision = 128

type wide = *big.Float

func fresh() wide         { return new(big.Float).SetPrec(precision) }
func num(x float64) wide  { return fresh().SetFloat64(x) }
func add(a, b wide) wide  { return fresh().Add(a, b) }
func sub(a, b wide) wide  { return fresh().Sub(a, b) }
func mul(a, b wide) wide  { return fresh().Mul(a, b) }
func quo(a, b wide) wide  { return fresh().Quo(a, b) }
func neg(a wide) wide     { return fresh().Neg(a) }
func abs(a wide) wide     { return fresh().Abs(a) }
func root(a wide) wide    { return fresh().Sqrt(a) }
func inc(a wide) wide     { return add(a, num(1)) }
func near(a wide) float64 { x, _ := a.Float64(); return x }

func scale(a wide, n int) wide { return fresh().SetMantExp(a, n) }

// signed gives magnitude the sign of x.
func signed(magnitude wide, x float64) wide { return mul(magnitude, num(math.Copysign(1, x))) }

// series sums terms from first, each being the last times x*p/q for step k's ratio, until they no longer count.
func series(first, x wide, ratio func(k int64) (p, q int64)) wide {
	sum, term, factor := new(big.Float).Copy(first), new(big.Float).Copy(first), new(big.Float)
	for k := int64(1); term.Sign() != 0 && term.MantExp(nil) > sum.MantExp(nil)-int(first.Prec()); k++ {
		p, q := ratio(k)
		term.Mul(term, x).Mul(term, factor.SetInt64(p)).Quo(term, factor.SetInt64(q))
		sum.Add(sum, term)
	}
	return sum
}

// oddPowers is x + x*square/3 + x*square^2/5 + ...: atanh(x) or atan(x), by the sign of square.
func oddPowers(x, square wide) wide {
	return series(x, square, func(k int64) (int64, int64) { return 2*k - 1, 2*k + 1 })
}

// pi is long enough to reduce any double. It is 4 atan(1/2) + 4 atan(1/3).
var pi = sync.OnceValue(func() wide {
	const long = 1300
	sum := new(big.Float).SetPrec(long)
	for _, n := range []float64{2, 3} {
		x := new(big.Float).SetPrec(long).Quo(num(1), num(n))
		sum.Add(sum, oddPowers(x, new(big.Float).SetPrec(long).Quo(num(-1), num(n*n))))
	}
	return sum.SetMantExp(sum, 2)
})

var (
	ln2  = sync.OnceValue(func() wide { return scale(oddPowers(quo(num(1), num(3)), quo(num(1), num(9))), 1) })
	ln10 = sync.OnceValue(func() wide { return log(num(10)) })
)

func expm1(x wide) wide {
	if math.Abs(near(x)) > 0.5 {
		return sub(exp(x), num(1))
	}
	return series(x, x, func(k int64) (int64, int64) { return 1, k + 1 })
}

func exp(x wide) wide {
	if math.Abs(near(x)) > 2000 { // far beyond the range of double either way
		return scale(num(1), 3000*x.Sign())
	}
	n := math.Round(near(x) / math.Ln2)
	return scale(inc(expm1(sub(x, mul(num(n), ln2())))), int(n))
}

func log1p(x wide) wide {
	if math.Abs(near(x)) > 0.4 {
		return log(inc(x))
	}
	s := quo(x, add(x, num(2)))
	return scale(oddPowers(s, mul(s, s)), 1)
}

func log(x wide) wide {
	if x.Sign() == 0 {
		return num(math.Inf(-1))
	}
	n := mul(x, num(0.75)).MantExp(nil)
	return add(mul(num(float64(n)), ln2()), log1p(sub(scale(x, -n), num(1))))
}

// power is |x|^y, negated if x is negative and odd is set.
func power(x float64, y wide, odd bool) wide {
	r := exp(mul(y, log(num(math.Abs(x)))))
	if odd {
		return signed(r, x)
	}
	return r
}

// sinTurned is sin(pi * (x + quarters/2)), for an x of any precision.
func sinTurned(x wide, quarters float64) wide {
	x = new(big.Float).SetPrec(pi().Prec()).Add(x, num(quarters/2))
	n, _ := new(big.Float).Add(x, num(math.Copysign(0.5, near(x)))).Int(nil)
	r := mul(sub(x, new(big.Float).SetInt(n)), pi())
	if n.Bit(0) == 1 {
		r = neg(r)
	}
	return series(r, mul(r, r), func(k int64) (int64, int64) { return -1, 2 * k * (2*k + 1) })
}

func inHalfTurns(x float64) wide { return new(big.Float).Quo(num(x), pi()) }

func atan(x wide) wide {
	if math.Abs(near(x)) > 0.1 {
		return scale(atan(quo(x, inc(root(inc(mul(x, x)))))), 1)
	}
	return oddPowers(x, neg(mul(x, x)))
}

func atan2(y, x wide) wide {
	switch x.Sign() {
	case 0:
		return signed(scale(pi(), -1), near(y))
	case 1:
		return atan(quo(y, x))
	}
	return add(atan(quo(y, x)), signed(pi(), near(y)))
}

// otherSide is sqrt(1 - x^2).
func otherSide(x wide) wide { return root(mul(inc(x), inc(neg(x)))) }

func erf(x wide) wide {
	if math.Abs(near(x)) > 4 {
		return signed(sub(num(1), erfc(abs(x))), near(x))
	}
	sum := series(x, mul(x, x), func(k int64) (int64, int64) { return 2, 2*k + 1 })
	return quo(mul(scale(sum, 1), exp(neg(mul(x, x)))), root(pi()))
}

func erfc(x wide) wide {
	if near(x) <= 4 {
		return sub(num(1), erf(x))
	}
	fraction := x
	for k := 60.0; k > 0; k-- {
		fraction = add(x, quo(num(k/2), fraction))
	}
	return quo(exp(neg(mul(x, x))), mul(fraction, root(pi())))
}

// logGamma is log|gamma(x)|, by reflection and by Stirling's series at 64 or more.
func logGamma(x wide) wide {
	if x.Sign() < 0 {
		return sub(log(quo(pi(), abs(mul(x, sinTurned(x, 0))))), logGamma(neg(x)))
	}
	product := num(1)
	for ; near(x) < 64; x = inc(x) {
		product = mul(product, x)
	}
	sum := add(sub(mul(sub(x, num(0.5)), log(x)), x), log(quo(root(scale(pi(), 1)), product)))
	odd := x
	for k, b := range [][2]float64{{1, 6}, {-1, 30}, {1, 42}, {-1, 30}, {5, 66}, {-691, 2730}, {7, 6}} { // Bernoulli's
		sum = add(sum, quo(num(b[0]), mul(num(b[1]*float64((2*k+2)*(2*k+1))), odd)))
		odd = mul(odd, mul(x, x))
	}
	return sum
}
