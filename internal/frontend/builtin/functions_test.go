package builtin_test

// This file lists the maths functions with their bounds and references.

import (
	"math"
	"math/big"
	"slices"
)

// function is a maths function under test.
type function struct {
	call  string // an expression
	args  string // a letter for each: r for the type under test, i for int
	ulps  bounds
	plain func(a []float64) float64 // the reference for half and float, and for edge cases
	exact func(a []float64) wide    // the reference for double, where plain is not exact
	spans []span                    // where the function is most interesting
	// integer says that the result is an int. eitherZero says that a zero may have either sign.
	integer, eitherZero bool
	// absolute, if set, is the least magnitude at which errors are measured, since the function cancels near zero.
	absolute float64
	// limit, if set, keeps the magnitude of each argument between 0.001/limit and limit.
	limit float64
}

// bounds are the errors allowed in half, float and double. Zero asks for correct rounding.
type bounds [3]float64

// absent marks a type that the function does not take.
const absent = -1

type span struct{ low, high float64 }

func (b bounds) of(n number) float64 { return b[slices.Index(reals, n)] }

func one(f func(x float64) float64) func([]float64) float64 {
	return func(a []float64) float64 { return f(a[0]) }
}

func two(f func(x, y float64) float64) func([]float64) float64 {
	return func(a []float64) float64 { return f(a[0], a[1]) }
}

func unary(call string, halfUlps, ulps float64, plain func(float64) float64, exact func(wide) wide,
	spans ...span) function {
	return function{
		call: call, args: "r", ulps: bounds{halfUlps, ulps, ulps}, plain: one(plain), spans: spans,
		exact: func(a []float64) wide { return exact(num(a[0])) },
	}
}

func binaryOf(call, args string, halfUlps, ulps float64, plain func(x, y float64) float64,
	exact func(x, y float64) wide) function {
	return function{
		call: call, args: args, ulps: bounds{halfUlps, ulps, ulps}, plain: two(plain), spans: []span{{0.5, 2}, {-40, 40}},
		exact: func(a []float64) wide { return exact(a[0], a[1]) },
	}
}

func isOdd(y float64) bool { return math.Abs(math.Mod(y, 2)) == 1 }

func overPi(f func(float64) float64) func(float64) float64 {
	return func(x float64) float64 { return f(x) / math.Pi }
}

func sinpi(x float64) float64 {
	r := math.Remainder(x, 2)
	if math.Abs(r) > 0.5 {
		r = math.Copysign(1, r) - r
	}
	if r == 0 {
		return math.Copysign(0, x)
	}
	return math.Sin(math.Pi * r)
}

func cospi(x float64) float64 { return math.Sin(math.Pi * (0.5 - math.Abs(math.Remainder(x, 2)))) }

func powr(x, y float64) float64 {
	if x < 0 || math.IsNaN(x) || math.IsNaN(y) || y == 0 && (x == 0 || math.IsInf(x, 0)) || x == 1 && math.IsInf(y, 0) {
		return math.NaN()
	}
	return pow(math.Abs(x), y)
}

func pow(x, y float64) float64 {
	if x < 0 && y != math.Floor(y) || x == 0 || math.IsInf(x, 0) || math.IsInf(y, 0) || math.Abs(x) == 1 || y == 0 {
		return math.Pow(x, y)
	}
	r := math.Exp(y * math.Log(math.Abs(x))) // math.Pow loses accuracy with a large exponent
	if isOdd(y) {
		return math.Copysign(r, x)
	}
	return r
}

func rootn(x, n float64) float64 {
	switch {
	case n == 0 || x < 0 && !isOdd(n):
		return math.NaN()
	case isOdd(n):
		return math.Copysign(pow(math.Abs(x), 1/n), x)
	}
	return pow(math.Abs(x), 1/n)
}

func gammaSign(x float64) float64 {
	if x > 0 {
		return 1
	}
	if s := sinpi(x); math.Abs(s) > 0 {
		return math.Copysign(1, s)
	}
	return 0
}

func lgamma(x float64) float64 {
	r, _ := math.Lgamma(x)
	if math.IsInf(r, 0) {
		return math.Inf(1)
	}
	return r
}

func sin(x wide) wide  { return sinTurned(inHalfTurns(near(x)), 0) }
func cos(x wide) wide  { return sinTurned(inHalfTurns(near(x)), 1) }
func asin(x wide) wide { return atan2(x, otherSide(x)) }
func acos(x wide) wide { return atan2(otherSide(x), x) }
func sinh(x wide) wide { return scale(sub(expm1(x), expm1(neg(x))), -1) }
func cosh(x wide) wide { return scale(add(exp(x), exp(neg(x))), -1) }

func asinh(x wide) wide {
	return signed(log1p(add(abs(x), quo(mul(x, x), inc(root(inc(mul(x, x))))))), near(x))
}

func exponentialFunctions() []function {
	growth := []span{{-1, 1}, {-18, 18}, {-160, 160}, {-1100, 1100}}
	logs := []span{{0.5, 2}, {0.99, 1.01}, {0, 100}}
	exp10 := func(x float64) float64 { return math.Exp(x * math.Ln10) }
	return []function{
		unary("exp(x)", 2, 3, math.Exp, exp, growth...),
		unary("exp2(x)", 2, 3, math.Exp2, func(x wide) wide { return exp(mul(x, ln2())) }, growth...),
		unary("exp10(x)", 2, 3, exp10, func(x wide) wide { return exp(mul(x, ln10())) }, growth...),
		unary("expm1(x)", 2, 3, math.Expm1, expm1, growth...),
		unary("log(x)", 2, 3, math.Log, log, logs...),
		unary("log2(x)", 2, 3, func(x float64) float64 { return math.Log(x) / math.Ln2 },
			func(x wide) wide { return quo(log(x), ln2()) }, logs...),
		unary("log10(x)", 2, 3, math.Log10, func(x wide) wide { return quo(log(x), ln10()) }, logs...),
		unary("log1p(x)", 2, 2, math.Log1p, log1p, span{-1, 2}, span{0, 100}),
		unary("sinh(x)", 2, 4, math.Sinh, sinh, growth...),
		unary("cosh(x)", 2, 4, math.Cosh, cosh, growth...),
		unary("tanh(x)", 2, 5, math.Tanh, func(x wide) wide { return quo(sinh(x), cosh(x)) }, growth[:2]...),
		unary("asinh(x)", 2, 4, math.Asinh, asinh, growth[:2]...),
		unary("acosh(x)", 2, 4, math.Acosh, func(x wide) wide { return asinh(root(sub(mul(x, x), num(1)))) }, logs...),
		unary("atanh(x)", 2, 5, math.Atanh, func(x wide) wide { return scale(sub(log1p(x), log1p(neg(x))), -1) }, growth[0]),
	}
}

func powerFunctions() []function {
	exactPow := func(x, y float64) wide { return power(x, num(y), isOdd(y)) }
	sqrt := unary("sqrt(x)", 1.5, 3, math.Sqrt, root, span{0, 4})
	sqrt.ulps[2] = 0
	return []function{
		sqrt,
		unary("rsqrt(x)", 1, 2, func(x float64) float64 { return 1 / math.Sqrt(x) },
			func(x wide) wide { return quo(num(1), root(x)) }, span{0, 4}),
		unary("cbrt(x)", 2, 2, math.Cbrt,
			func(x wide) wide { return power(near(x), quo(num(1), num(3)), true) }, span{-8, 8}),
		binaryOf("hypot(x, y)", "rr", 2, 4, math.Hypot, func(x, y float64) wide { return exactLength([]float64{x, y}) }),
		binaryOf("pow(x, y)", "rr", 4, 16, pow, exactPow),
		binaryOf("powr(x, y)", "rr", 4, 16, powr, exactPow),
		binaryOf("pown(x, y)", "ri", 4, 16, pow, exactPow),
		binaryOf("rootn(x, y)", "ri", 4, 16, rootn, func(x, n float64) wide {
			return power(x, quo(num(1), num(n)), isOdd(n))
		}),
	}
}

func trigonometricFunctions() []function {
	angles := []span{{-2, 2}, {-100, 100}, {-3e5, 3e5}, {-2e9, 2e9}}
	unit := span{-1, 1}
	exactAtan2 := func(y, x float64) wide { return atan2(num(y), num(x)) }
	atan2 := func(y, x float64) float64 { return math.Copysign(math.Atan2(y, x), y) }
	return []function{
		unary("sin(x)", 2, 4, math.Sin, sin, angles...),
		unary("cos(x)", 2, 4, math.Cos, cos, angles...),
		unary("sincos(x, &t)", 2, 4, math.Sin, sin, angles...),
		unary("sincos(x, &t), t", 2, 4, math.Cos, cos, angles...),
		unary("tan(x)", 2.5, 5, math.Tan, func(x wide) wide { return quo(sin(x), cos(x)) }, angles...),
		unary("sinpi(x)", 2, 4, sinpi, func(x wide) wide { return sinTurned(x, 0) }, angles...),
		unary("cospi(x)", 2, 4, cospi, func(x wide) wide { return sinTurned(x, 1) }, angles...),
		unary("tanpi(x)", 2, 6, func(x float64) float64 { return sinpi(x) / cospi(x) },
			func(x wide) wide { return quo(sinTurned(x, 0), sinTurned(x, 1)) }, angles...),
		unary("asin(x)", 2, 4, math.Asin, asin, unit),
		unary("acos(x)", 2, 4, math.Acos, acos, unit),
		unary("atan(x)", 2, 5, math.Atan, atan, angles[:2]...),
		unary("asinpi(x)", 2, 5, overPi(math.Asin), func(x wide) wide { return quo(asin(x), pi()) }, unit),
		unary("acospi(x)", 2, 5, overPi(math.Acos), func(x wide) wide { return quo(acos(x), pi()) }, unit),
		unary("atanpi(x)", 2, 5, overPi(math.Atan), func(x wide) wide { return quo(atan(x), pi()) }, angles[:2]...),
		binaryOf("atan2(x, y)", "rr", 2, 6, atan2, exactAtan2),
		binaryOf("atan2pi(x, y)", "rr", 2, 6, func(y, x float64) float64 { return atan2(y, x) / math.Pi },
			func(y, x float64) wide { return quo(exactAtan2(y, x), pi()) }),
		unary("degrees(x)", 2, 2, func(x float64) float64 { return x * (180 / math.Pi) },
			func(x wide) wide { return quo(mul(x, num(180)), pi()) }, angles[0]),
		unary("radians(x)", 2, 2, func(x float64) float64 { return x * (math.Pi / 180) },
			func(x wide) wide { return quo(mul(x, pi()), num(180)) }, angles[1]),
	}
}

func specialFunctions() []function {
	spans := []span{{-1, 1}, {-6, 6}, {-30, 30}, {-190, 190}}
	// The specification sets no bound for lgamma; this one is kiln's own.
	logarithm := unary("lgamma(x)", 2, 16, lgamma, logGamma, spans...)
	logarithm.absolute = 1
	withSign := logarithm
	withSign.call = "lgamma_r(x, &q)"
	return []function{
		unary("erf(x)", 4, 16, math.Erf, erf, spans[:2]...),
		unary("erfc(x)", 4, 16, math.Erfc, erfc, spans[:3]...),
		unary("tgamma(x)", 4, 16, math.Gamma,
			func(x wide) wide { return mul(exp(logGamma(x)), num(gammaSign(near(x)))) }, spans...),
		logarithm, withSign,
		{call: "lgamma_r(x, &q), q", args: "r", plain: one(gammaSign), spans: spans, integer: true},
	}
}

func exactLength(a []float64) wide {
	sum := fresh()
	for _, x := range a {
		sum = add(sum, mul(num(x), num(x)))
	}
	return root(sum)
}

func length(a []float64) float64 {
	sum := 0.0
	for _, x := range a {
		sum += x * x
	}
	if slices.ContainsFunc(a, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		return sum
	}
	return near(exactLength(a))
}

// firstOfUnit is the first component of the normalised vector.
func firstOfUnit(a []float64) float64 {
	switch {
	case slices.ContainsFunc(a, math.IsNaN):
		return math.NaN()
	case length(a) == 0:
		return a[0]
	case slices.ContainsFunc(a, func(x float64) bool { return math.IsInf(x, 0) }):
		a = slices.Clone(a)
		for i, x := range a {
			a[i] = 0 * x
			if math.IsInf(x, 0) {
				a[i] = math.Copysign(1, x)
			}
		}
	}
	return near(quo(num(a[0]), exactLength(a)))
}

func geometricFunctions() []function {
	var all []function
	for i, vector := range []string{"x", "(T2)(x, y)", "(T3)(x, y, z)", "(T4)(x, y, z, w)"} {
		n, args, spans := float64(i+1), "rrrr"[:i+1], []span{{-2, 2}}
		unit := func(a []float64) wide { return quo(num(a[0]), exactLength(a)) }
		first := ".x"[:2*min(i, 1)]
		all = append(all,
			function{call: "length(" + vector + ")", args: args, ulps: bounds{0.25 + n/2, 2.75 + n/2, 5.5 + n},
				plain: length, exact: exactLength, spans: spans},
			function{call: "normalize(" + vector + ")" + first, args: args, ulps: bounds{1 + n, 2 + n, 4.5 + n},
				plain: firstOfUnit, exact: unit, spans: spans},
			function{call: "fast_length(" + vector + ")", args: args, ulps: bounds{absent, 8191.5 + n, absent},
				plain: length, spans: spans, limit: 1e15},
			function{call: "fast_normalize(" + vector + ")" + first, args: args, ulps: bounds{absent, 8192 + n, absent},
				plain: firstOfUnit, spans: spans, limit: 1e15},
		)
	}
	return append(all, function{
		call: "distance((T2)(x, y), (T2)(z, w))", args: "rrrr", ulps: bounds{4, 6.5, 9.5}, spans: []span{{-2, 2}},
		plain: func(a []float64) float64 { return length([]float64{a[0] - a[2], a[1] - a[3]}) },
	})
}

// reducedFunctions are the half_ and native_ forms. The native_ bounds are kiln's own.
func reducedFunctions(full []function) []function {
	full = append(slices.Clone(full),
		function{call: "divide(x, y)", args: "rr", plain: func(a []float64) float64 { return a[0] / a[1] }},
		function{call: "recip(x)", args: "r", plain: func(a []float64) float64 { return 1 / a[0] }})
	var all []function
	for _, native := range []struct {
		call        string
		ulps, limit float64
	}{
		{"cos(x)", 8, 100}, {"sin(x)", 8, 100}, {"tan(x)", 16, 100}, {"exp(x)", 128, 80}, {"exp2(x)", 3, 125},
		{"exp10(x)", 128, 36}, {"log(x)", 3, 0}, {"log2(x)", 3, 0}, {"log10(x)", 3, 0}, {"powr(x, y)", 512, 8},
		{"rsqrt(x)", 2, 0}, {"sqrt(x)", 3, 0}, {"divide(x, y)", 2.5, 0}, {"recip(x)", 2.5, 0},
	} {
		f := full[slices.IndexFunc(full, func(f function) bool { return f.call == native.call })]
		f.call, f.ulps = "half_"+native.call, bounds{absent, 8192, absent}
		all = append(all, f)
		f.call, f.ulps[1], f.limit = "native_"+native.call, native.ulps, native.limit
		all = append(all, f)
	}
	return all
}

func fmin(x, y float64) float64 { return -fmax(-x, -y) }

func fmax(x, y float64) float64 {
	if math.IsNaN(x) || y > x {
		return y
	}
	return x
}

func maxmag(x, y float64) float64 { return byMagnitude(x, y, math.Abs(x)-math.Abs(y), fmax) }
func minmag(x, y float64) float64 { return byMagnitude(x, y, math.Abs(y)-math.Abs(x), fmin) }

func byMagnitude(x, y, favour float64, tie func(x, y float64) float64) float64 {
	return choose(favour > 0, x, choose(favour < 0, y, tie(x, y)))
}

func choose(condition bool, then, otherwise float64) float64 {
	if condition {
		return then
	}
	return otherwise
}

// lowQuotient is remquo's second result.
func lowQuotient(x, y float64) float64 {
	rest := math.Remainder(x, y)
	if math.IsNaN(rest) || math.IsInf(y, 0) {
		return 0
	}
	exact := func(x float64) *big.Rat { return new(big.Rat).SetFloat64(x) }
	q := new(big.Rat).Sub(exact(x), exact(rest))
	return float64(new(big.Int).Rem(q.Quo(q, exact(y)).Num(), big.NewInt(128)).Int64())
}

func fract(n number, x float64) float64 {
	if x == 0 || math.IsInf(x, 0) {
		return math.Copysign(0, x)
	}
	return min(x-math.Floor(x), 1-n.ulp(0.5))
}

func nextafter(n number, x, y float64) float64 {
	next := math.Nextafter(x, y)
	if x == y {
		return y
	}
	if n == double || math.IsNaN(next) {
		return next
	}
	if math.IsInf(x, 0) {
		return math.Copysign(n.decode(n.encode(math.Inf(1))-1), x)
	}
	return math.Copysign(x+math.Copysign(n.ulp(next), y-x), next)
}

// exactFunctions are those whose results the specification fixes.
func exactFunctions(n number) []function {
	all := []function{
		{call: "fabs(x)", plain: one(math.Abs)},
		{call: "ceil(x)", plain: one(math.Ceil)},
		{call: "floor(x)", plain: one(math.Floor)},
		{call: "trunc(x)", plain: one(math.Trunc)},
		{call: "rint(x)", plain: one(math.RoundToEven)},
		{call: "round(x)", plain: one(math.Round)},
		{call: "logb(x)", plain: one(math.Logb)},
		{call: "ilogb(x)", integer: true, plain: func(a []float64) float64 { return float64(math.Ilogb(a[0])) }},
		{call: "frexp(x, &q)", plain: func(a []float64) float64 { m, _ := math.Frexp(a[0]); return m }},
		{call: "frexp(x, &q), q", integer: true,
			plain: func(a []float64) float64 { _, e := math.Frexp(a[0]); return float64(e) }},
		{call: "fract(x, &t)", plain: func(a []float64) float64 { return fract(n, a[0]) }},
		{call: "fract(x, &t), t", plain: one(math.Floor)},
		{call: "modf(x, &t)",
			plain: one(func(x float64) float64 { return math.Copysign(choose(math.IsInf(x, 0), 0, x-math.Trunc(x)), x) })},
		{call: "modf(x, &t), t", plain: one(math.Trunc)},
		{call: "sign(x)",
			plain: one(func(x float64) float64 { return choose(math.IsNaN(x), 0, choose(x == 0, x, math.Copysign(1, x))) })},
		{call: "ldexp(x, y)", args: "ri", plain: two(func(x, e float64) float64 { return math.Ldexp(x, int(e)) })},
		{call: "copysign(x, y)", args: "rr", plain: two(math.Copysign)},
		{call: "fdim(x, y)", args: "rr", plain: two(func(x, y float64) float64 { return choose(x <= y, 0, x-y) })},
		{call: "fmax(x, y)", args: "rr", plain: two(fmax), eitherZero: true},
		{call: "fmin(x, y)", args: "rr", plain: two(fmin), eitherZero: true},
		{call: "maxmag(x, y)", args: "rr", plain: two(maxmag), eitherZero: true},
		{call: "minmag(x, y)", args: "rr", plain: two(minmag), eitherZero: true},
		{call: "max(x, y)", args: "rr", plain: two(func(x, y float64) float64 { return choose(x < y, y, x) })},
		{call: "min(x, y)", args: "rr", plain: two(func(x, y float64) float64 { return choose(y < x, y, x) })},
		{call: "step(x, y)", args: "rr", plain: two(func(edge, x float64) float64 { return choose(x < edge, 0, 1) })},
		{call: "fmod(x, y)", args: "rr", plain: two(math.Mod)},
		{call: "remainder(x, y)", args: "rr", plain: two(math.Remainder)},
		{call: "remquo(x, y, &q)", args: "rr", plain: two(math.Remainder)},
		{call: "remquo(x, y, &q), q", args: "rr", integer: true, plain: two(lowQuotient)},
		{call: "nextafter(x, y)", args: "rr", plain: two(func(x, y float64) float64 { return nextafter(n, x, y) })},
		{call: "clamp(x, y, z)", args: "rrr", eitherZero: true,
			plain: func(a []float64) float64 { return fmin(fmax(a[0], a[1]), a[2]) }},
		{call: "fma(x, y, z)", args: "rrr", plain: func(a []float64) float64 { return fma(n, a[0], a[1], a[2]) }},
	}
	for i := range all {
		all[i].spans = []span{{-4, 4}, {-300, 300}}
		if all[i].args == "" {
			all[i].args = "r"
		}
	}
	return all
}

func fma(n number, x, y, z float64) float64 {
	r := math.FMA(x, y, z)
	if n != float || r == 0 || math.IsNaN(r) || math.IsInf(r, 0) {
		return r
	}
	once, _ := new(big.Float).SetPrec(1000).Add(num(x*y), num(z)).Float32()
	return float64(once)
}

func functions(n number) []function {
	all := slices.Concat(exponentialFunctions(), powerFunctions(), trigonometricFunctions(), specialFunctions())
	return slices.Concat(all, geometricFunctions(), reducedFunctions(all), exactFunctions(n))
}
