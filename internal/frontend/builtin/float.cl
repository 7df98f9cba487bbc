// The maths functions whose results are exact or rounded once: signs, rounding, exponents and remainders.

//@ fabs sqrt rsqrt floor ceil rint; elementwise; T=floats
$T f($T x) { return __ir_$name(x); }

//@ trunc; elementwise; T=floats
$T f($T x) { return trunc(x); }

//@ fma mad; elementwise; T=floats
$T f($T a, $T b, $T c) { return fma(a, b, c); }

//@ fmin fmax; elementwise; scalars 1; T=floats
$T f($T x, $T y) { return y != y ? x : __ir_$name(x, y); }

//@ copysign; elementwise; T=floats half
$T f($T x, $T y) { return as_$T(($U)(as_$U(x) & ~$sign | as_$U(y) & $sign)); }

// x, negated if y's sign bit is set.
//@ __flip; T=floats
$T f($T x, $T y) { return as_$T(as_$U(x) ^ as_$U(y) & $sign); }

// 2^n, for n in the normal range.
//@ __two_to_$T; T=floats
$T f(int n) { return as_$T(($U)(uint)(n + $bias) << $frac); }

// The addend is the number just below a half, since a half would carry that very number up to one.
//@ round; elementwise; T=floats
$T f($T x) { return trunc(x + __flip($by(0x1.fffffep-2; 0x1.fffffffffffffp-2), x)); }

//@ fdim; elementwise; T=floats
$T f($T x, $T y) { return x <= y ? 0.0 : x - y; }

//@ maxmag; elementwise; T=floats
$T f($T x, $T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }

//@ minmag; elementwise; T=floats
$T f($T x, $T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

//@ nan; elementwise; T=floats half
$T f($U code) { return as_$T(($U)(as_$U($nan) | code & ~$sign)); }

//@ nextafter; elementwise; T=floats half
$T f($T x, $T y) {
    if (x != x || y != y) return x + y;
    if (x == y) return y;
    if (x == 0) return as_$T(($U)(as_$U(y) & $sign | 1));
    return as_$T(($I)(as_$I(x) + ((x < y) == (x > 0) ? 1 : -1)));
}

//@ modf; elementwise; T=floats
$T f($T x, $T* whole) {
    *whole = trunc(x);
    return copysign(fabs(x) == $inf ? 0.0 : x - trunc(x), x);
}

//@ fract; elementwise; T=floats
$T f($T x, $T* whole) {
    *whole = floor(x);
    $T part = __ir_fmin($by(0x1.fffffep-1; 0x1.fffffffffffffp-1), x - floor(x));
    return x == 0.0 || fabs(x) == $inf ? __flip(0.0, x) : part;
}

// The exponent of a finite x other than zero, as if it were normalised.
//@ __exponent; T=floats
int f($T x) {
    int small = fabs(x) < $tiny;
    return (int)(as_$U(fabs(x) * (small ? 0x1p64 : 1.0)) >> $frac) - (small ? $bias + 64 : $bias);
}

//@ ilogb; elementwise; T=floats
int f($T x) { return x == 0.0 ? (int)0x80000000 : fabs(x) < $inf ? __exponent(x) : 0x7fffffff; }

//@ logb; elementwise; T=floats
$T f($T x) { return x == 0.0 ? -$inf : fabs(x) < $inf ? ($T)__exponent(x) : fabs(x); }

// A finite x other than zero, scaled to a magnitude in [1/2, 1).
//@ __significand; T=floats
$T f($T x) { return as_$T(as_$U(x * (fabs(x) < $tiny ? 0x1p64 : 1.0)) & ~as_$U($inf) | as_$U(0.5)); }

//@ frexp; elementwise; T=floats
$T f($T x, int* exponent) {
    int ordinary = x != 0.0 && fabs(x) < $inf;
    *exponent = ordinary ? __exponent(x) + 1 : 0;
    return ordinary ? __significand(x) : x;
}

// Where two factors are needed, the first product is exact, so that a denormal result is rounded only once.
//@ ldexp; elementwise; scalars 1; T=floats
$T f($T x, int n) {
    if ($rare((uint)n + ($bias - 1) >= 2 * $bias)) {
        n = clamp(__exponent(x) + 1 + clamp(n, -4 * $bias, 4 * $bias), -$bias - 64, $bias + 64);
        if (x != 0.0 && fabs(x) < $inf) x = __significand(x) * __two_to_$T(n >> 1);
        n -= n >> 1;
    }
    return x * __two_to_$T(n);
}

// The exact remainder and quotient of magnitudes, when the quotient is small enough to be held exactly.
//@ __divide_once; T=floats
$T2 f($T a, $T b) {
    $T quotient = trunc(a / b), rest = a < b ? a : fma(-quotient, b, a);
    return rest < 0.0 ? ($T2)(rest + b, quotient - 1.0) : ($T2)(rest, quotient);
}

// The same for any magnitudes. Taking out multiples of 128b leaves the quotient's low seven bits as they were.
//@ __divide; T=floats
$T2 f($T a, $T b) {
    const $T stride = $by(0x1p22; 0x1p51);
    if ($rare(a / b > stride && a < $inf && b > 0.0)) {
        $T multiple = b * 128.0;
        while (multiple * stride <= a) multiple *= stride;
        for (; multiple > b; multiple *= 1.0 / stride) a = __divide_once(a, multiple).x;
    }
    return __divide_once(a, b);
}

// The same with the quotient rounded to nearest, ties to even.
//@ __divide_nearest; T=floats
$T2 f($T a, $T b) {
    $T2 d = __divide(a, b);
    $T twice = d.x + d.x, halved = 0.5 * d.y;
    return twice > b || twice == b && floor(halved) != halved ? ($T2)(d.x - b, d.y + 1.0) : d;
}

//@ fmod; elementwise; T=floats
$T f($T x, $T y) { return __flip(__divide(fabs(x), fabs(y)).x, x); }

//@ remainder; elementwise; T=floats
$T f($T x, $T y) { return __flip(__divide_nearest(fabs(x), fabs(y)).x, x); }

//@ remquo; elementwise; T=floats
$T f($T x, $T y, int* quotient) {
    $T2 d = __divide_nearest(fabs(x), fabs(y));
    int low = d.x != d.x ? 0 : (int)(($I)d.y & 127);
    *quotient = (as_$I(x) ^ as_$I(y)) < 0 ? -low : low;
    return __flip(d.x, x);
}
