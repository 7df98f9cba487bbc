// Powers and roots. A power is 2^(y log2(x)), with the logarithm held as an unevaluated sum of two numbers.

// log2(a) as a sum, good to about 29 bits. With s = m/(2 + m), log(1 + m) = 2 atanh(s); slip is the error in s,
// and the polynomial is 2 (atanh(s) - s) / (s^3 log(2)) in s^2.
//@ __log2_wide; T=float
$T2 f($T a) {
    const $T slope = 2.8853900817779268;
    $T2 parts = __split(a);
    $T m = parts.x, d = 1.0 / (2.0 + m), s = m * d, z = s * s, slip = d * fma(-s, m, fma(s, -2.0, m));
    $T high = s * slope, low = fma(slip, fma(z, slope, slope), fma(s, slope, -high));
    low = fma(s, fma(z, $poly(z, 0.9617983, 0.5767494, 0.4310947), 3.851926e-8), low);
    $T sum = parts.y + high;
    return ($T2)(sum, parts.y - sum + high + low);
}

// The same to about 63 bits, for which the cubic term needs two parts as well.
// The polynomial is 2 (atanh(s) - s - s^3/3) / (s^5 log(2)) in s^2.
//@ __log2_wide; T=double
$T2 f($T a) {
    const $T slope = 2.8853900817779268, third = 0.96179669392597560;
    $T2 parts = __split(a);
    $T m = parts.x, d = 1.0 / (2.0 + m), s = m * d, z = s * s, slip = d * fma(-s, m, fma(s, -2.0, m));
    $T p = $poly(z, 0.5770780163556182, 0.4121985830918269, 0.3205989022948941, 0.26230769916530444,
        0.22198409208688252, 0.19125287661401913, 0.19040739341238533);
    $T factor = fma(z, third, slope), factor_low = fma(z, third, slope - factor);
    factor_low += fma(fma(s, s, -z), third, fma(z, fma(z, p, 5.0577616648125907e-17), 4.0710547481862066e-17));
    $T high = s * factor, low = fma(slip, fma(fma(z, z, z), slope, slope), fma(s, factor, -high));
    $T sum = parts.y + high;
    return ($T2)(sum, parts.y - sum + high + fma(s, factor_low, low));
}

// 2^(y*high + low), where low is much the smaller term.
//@ __exp2_wide; T=floats
$T f($T y, $T high, $T low) {
    $T shift = $shifter + 2 * $bias;
    $T t = __ir_fmin(__ir_fmax(fma(y, high, low), -1.5 * $bias), 1.5 * $bias) + shift;
    $T r = fma(y, high, shift - t) + low;
    return __scale(__exp2_near(__ir_fmin(1.0, __ir_fmax(-1.0, r))), t);
}

// pow(x, y) where x is not positive or either is not finite; r is |x|^y if both are ordinary numbers.
//@ __pow_edge; T=floats
$T f($T x, $T y, $T r) {
    $T a = fabs(x);
    if (a == 0.0 || a == $inf || fabs(y) == $inf) r = a == 1.0 ? 1.0 : (a > 1.0) == (y > 0.0) ? $inf : 0.0;
    if (floor(y) != y) r = x < 0.0 && a < $inf ? $nan : r;
    else if (floor(0.5 * y) != 0.5 * y) r = __flip(r, x);
    return y == 0.0 || x == 1.0 ? 1.0 : x != x || y != y ? x + y : r;
}

// Squares are common, and a constant exponent leaves only the product.
//@ pow; elementwise; T=floats
$T f($T x, $T y) {
    if (y == 2.0) return x * x;
    $T2 l = __log2_wide(fabs(x));
    $T r = __exp2_wide(y, l.x, y * l.y);
    if ($rare(!(x > 0.0 && x + fabs(y) < $inf))) r = __pow_edge(x, y, r);
    return r;
}

//@ powr; elementwise; T=floats
$T f($T x, $T y) {
    $T2 l = __log2_wide(x);
    $T r = __exp2_wide(y, l.x, y * l.y);
    if ($rare(!(fabs(l.x) + fabs(y) < $inf))) {
        $T exponent = y * (x == 0.0 ? -$inf : x == $inf ? x : l.x);
        r = exponent < 0.0 ? 0.0 : exponent;
    }
    return r;
}

// A small number with the sign and parity of n, which a float may not hold.
//@ __stand_in
int f(int n) { return n > 0 ? 2 - (n & 1) : n < 0 ? (n & 1) - 2 : 0; }

//@ pown; elementwise; T=floats
$T f($T x, int n) {
    if (n == 2) return x * x;
    $T y = ($T)n, y_low = ($T)(n & -256) - y + ($T)(n & 255);
    $T2 l = __log2_wide(fabs(x));
    $T r = __exp2_wide(y, l.x, fma(y, l.y, y_low * l.x));
    if ($rare(!(x > 0.0 && x < $inf))) r = __pow_edge(x, ($T)__stand_in(n), r);
    return r;
}

//@ rootn; elementwise; T=floats
$T f($T x, int n) {
    $T y = 1.0 / ($T)n, y_low = y * fma(-y, ($T)n, 1.0);
    $T2 l = __log2_wide(fabs(x));
    $T r = __exp2_wide(y, l.x, fma(y, l.y, y_low * l.x));
    if ($rare(!(x > 0.0 && x < $inf))) r = __pow_edge(x, ($T)__stand_in(n), r);
    return n == 0 || x < 0.0 && (n & 1) == 0 ? $nan : r;
}

// One step of Halley's method toward the cube root of m, which triples the digits of y.
//@ __cbrt_step; T=floats
$T f($T y, $T m) {
    $T square = y * y, excess = fma(fma(y, y, -square), y, fma(square, y, -m));
    return fma(-y, excess / fma(m, 3.0, excess + excess), y);
}

// The first guess is a fit to cbrt(m), for m within a factor of sqrt(8) of 1.
//@ cbrt; elementwise; T=floats
$T f($T x) {
    $T2 parts = __split(fabs(x));
    $T k = rint(parts.y * 0.33333333333333333), m = (parts.x + 1.0) * __two_to_$T((int)fma(k, -3.0, parts.y));
    $T y = __cbrt_step($poly(m, 0.41514194, 1.0523783, -0.76114863, 0.38703594, -0.10449434, 0.011284342), m);
    return fabs(k) < $inf ? __flip($by(y; __cbrt_step(y, m)) * __two_to_$T((int)k), x) : x;
}

//@ hypot; elementwise; T=floats
$T f($T x, $T y) { return fabs(x) == $inf || fabs(y) == $inf ? $inf : length(($T2)(x, y)); }
