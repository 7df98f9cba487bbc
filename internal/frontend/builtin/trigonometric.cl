// The trigonometric functions and their inverses.
//
// An angle is reduced to a pair (r, t): it is r plus a whole number of steps, and the low bits of t count the steps.

// Reduces a large magnitude, plus some quarter turns, to steps of a turn over 2^k (Payne and Hanek's method).
// Only the bits of 1/(2 pi) that reach the fraction of a turn are multiplied; the constants start 8 bits early.
//@ __reduce_large; T=float
$T2 f($T a, uint quarters, int k) {
    const uint8 c = (uint8)(0x0028be60, 0xdb939105, 0x4a7f09d5, 0xf47d4d37, 0x7036d8a5, 0x664f10e4, 0x107f9458, 0);
    uint m = as_uint(a) & 0x7fffff | 0x800000, at = (as_uint(a) >> 23) - 142;
    uint4 words = at < 32 ? c.s0123 : at < 64 ? c.s1234 : at < 96 ? c.s2345 : c.s3456;
    uint3 w = words.xyz << at | words.yzw >> 1 >> ~at;
    uint spill = __ir_mulhiu(m, w.z), low = m * w.y + spill;
    uint turns = m * w.x + __ir_mulhiu(m, w.y) + (low < spill) + (quarters << 30);
    // Both words are taken as signed, so that they cannot cancel.
    int next = low << k, high = (turns << k | low >> 32 - k) - (next >> 31);
    $T top = ($T)high, rest = fma(($T)next, 0x1p-32, ($T)(high - (int)top));
    $T r = fma(top, 6.2831853071795865, fma(rest, 6.2831853071795865, top * -1.7484555e-7));
    return ($T2)(fma(r, 0x1p-32 / (1 << k), a - a), as_$T((turns - (high >> k)) + (1 << 31 - k) >> 32 - k));
}

// The same with 128 bits of the fraction; the table starts 64 bits early.
//@ __reduce_large
double2 f(double a, uint quarters, int k) {
    constant ulong table[] = {
        0x0000000000000000, 0x28be60db9391054a, 0x7f09d5f47d4d3770, 0x36d8a5664f10e410, 0x7f9458eaf7aef158,
        0x6dc91b8e909374b8, 0x01924bba82746487, 0x3f877ac72c4a69cf, 0xba208d7d4baed121, 0x3a671c09ad17df90,
        0x4e64758e60d4ce7d, 0x272117e2ef7e4a0e, 0xc7fe25fff7816603, 0xfbcbc462d6829b47, 0xdb4d9fb3c9f2c26d,
        0xd3d18fd9a797fa8b, 0x5d49eeb1faf97c5e, 0xcf41ce7de294a4ba, 0x9afed7ec47e35742, 0x1580cc11bf1edaea,
    };
    ulong m = as_ulong(a) & 0xfffffffffffff | 0x10000000000000;
    uint at = (uint)(as_ulong(a) >> 52) - 1011, i = __ir_minu(at >> 6, 16u); // so that no check remains
    ulong w0 = table[i], w1 = table[i + 1], w2 = table[i + 2], w3 = table[i + 3];
    ulong middle = w1 << at | w2 >> 1 >> ~at;
    ulong spill = __ir_mulhiu(m, w2 << at | w3 >> 1 >> ~at), low = m * middle + spill;
    ulong turns = m * (w0 << at | w1 >> 1 >> ~at) + __ir_mulhiu(m, middle) + (low < spill) + ((ulong)quarters << 62);
    long high = turns << k | low >> 64 - k;
    low <<= k;
    // Three exact pieces, since the first two may cancel.
    double top = (double)(high >> 21) * 0x1p-43, next = (double)((high & 0x1fffff) << 22 | (long)(low >> 42)) * 0x1p-86;
    double sum = top + next, rest = top - sum + next + (double)(long)(low & 0x3ffffffffff) * 0x1p-128;
    double r = fma(sum, 6.2831853071795865, fma(rest, 6.2831853071795865, sum * 2.4492935982947064e-16));
    return (double2)(r / (1 << k) + (a - a), as_double((turns >> 63 - k) + 1 >> 1));
}

// Reduces a magnitude to quarter turns, with pi/2 in three parts.
//@ __reduce; T=floats
$T2 f($T a) {
    $T t = fma(a, 0.63661977236758134, $shifter), n = t - $shifter;
    $T r = fma(n, $by(4.371139e-8; -6.123233995736766e-17), fma(n, -1.5707963267948966, a));
    $T2 reduced = ($T2)(fma(n, $by(1.7151245e-15; 1.4973849048591698e-33), r), t);
    if ($rare(a > $by(0x1p17; 0x1p30))) reduced = __reduce_large(a, 0u, 2);
    return reduced;
}

// Reduces pi*a to quarter turns.
//@ __reduce_pi; T=floats
$T2 f($T a) {
    a = fma(floor(0.5 * a), -2.0, a);
    $T t = fma(a, 2.0, $shifter), r = fma(t - $shifter, -0.5, a);
    return ($T2)(fma(r, 3.1415926535897932, r * $by(-8.742278e-8; 1.2246467991473532e-16)), t);
}

// The sine and cosine of an angle in quarter turns.
// The polynomials are (sin(r) - r) / r^3 and (cos(r) - 1) / r^2 in r^2, |r| <= pi/4.
//@ __sincos; T=floats
$T2 f($T2 angle) {
    $T r = angle.x, z = r * r;
    $T s = fma(r * z, $by($poly(z, -0.16666654, 0.008332105, -0.00019507653);
        $poly(z, -0.16666666666666624, 0.008333333333320422, -0.00019841269828196542, 2.7557313127737076e-6,
              -2.5050669051372466e-8, 1.5891595542288596e-10)), r);
    $T c = fma(z, $by($poly(z, -0.5, 0.041666646, -0.0013887295, 2.4429633e-5);
        $poly(z, -0.4999999999999932, 0.041666666666464944, -0.001388888886874064, 2.4801578001540946e-5,
              -2.755514015758035e-7, 2.0624665241107324e-9)), 1.0);
    $U steps = as_$U(angle.y) << $bits - 2;
    $T2 both = ($I)(steps << 1) < 0 ? ($T2)(c, -s) : ($T2)(s, c);
    return ($T2)(__flip(both.x, as_$T(steps)), __flip(both.y, as_$T(steps)));
}

// The sine of an angle in half turns. The polynomial is (sin(r) - r) / r^3 in r^2, |r| <= pi/2,
// nudged so that the result reaches one and never passes it.
//@ __sin_near; T=float
$T f($T r, $T t) {
    $T z = r * r;
    return as_$T(as_$U(fma(r * z, $poly(z, -0.1666666, 0.008333066, -0.00019809282, 2.6044995e-6), r)) ^ as_$U(t) <<
        31);
}

// In float, sin and cos step by half turns, so as to need just one polynomial.
// This is the sine of a plus that many quarter turns, where a is about n half turns.
//@ __sin; T=float
$T f($T a, uint quarters, $T n, $T t) {
    $T r = fma(n, 3.430249e-15, fma(n, 8.742278e-8, fma(n, -3.1415926535897932, a)));
    $T2 angle = ($T2)(r, t);
    if ($rare(a > 0x1p17)) angle = __reduce_large(a, quarters, 1);
    return __sin_near(angle.x, angle.y);
}

//@ sin; elementwise; T=float
$T f($T x) {
    $T t = fma(fabs(x), 0.31830988618379067, $shifter);
    return __flip(__sin(fabs(x), 0u, t - $shifter, t), x);
}

//@ cos; elementwise; T=float
$T f($T x) {
    $T t = fma(fabs(x), 0.31830988618379067, 0.5) + $shifter;
    return __sin(fabs(x), 1u, t - $shifter - 0.5, t);
}

//@ sin; elementwise
double f(double x) { return __flip(__sincos(__reduce(fabs(x))).x, x); }

//@ cos; elementwise
double f(double x) { return __sincos(__reduce(fabs(x))).y; }

//@ sincos; elementwise; T=floats
$T f($T x, $T* cosine) {
    $T2 both = __sincos(__reduce(fabs(x)));
    *cosine = both.y;
    return __flip(both.x, x);
}

//@ tan; elementwise; T=floats
$T f($T x) {
    $T2 both = __sincos(__reduce(fabs(x)));
    return __flip(both.x / both.y, x);
}

// Adding zero makes an exact zero positive, which gives these three the signs that the specification asks for.
//@ sinpi; elementwise; T=floats
$T f($T x) { return __flip(__sincos(__reduce_pi(fabs(x))).x + 0.0, x); }

//@ cospi; elementwise; T=floats
$T f($T x) { return __sincos(__reduce_pi(fabs(x))).y + 0.0; }

//@ tanpi; elementwise; T=floats
$T f($T x) {
    $T2 both = __sincos(__reduce_pi(fabs(x)));
    return __flip((both.x + 0.0) / (both.y + 0.0), x);
}

// asin(a) up to a half, and acos(a)/2 beyond it. The polynomial is (asin(s) - s) / s^3 in s^2, s <= 1/2.
//@ __asin_folded; T=floats
$T f($T a) {
    $T z = __ir_fmin(a * a, fma(a, -0.5, 0.5)), s = a > 0.5 ? sqrt(z) : a;
    $T p = $by($poly(z, 0.16666752, 0.074953094, 0.04546915, 0.024184784, 0.042158283);
        $poly(z, 0.16666666666665408, 0.07500000000337165, 0.04464285682819818, 0.030381959142408144,
              0.022371757918594113, 0.01735970677982033, 0.013885215182381028, 0.012169347684068127,
              0.006527372992507429, 0.0195299542527385, -0.016226969718940724, 0.03191417827304578));
    return fma(s * z, p, s);
}

//@ asin; elementwise; T=floats
$T f($T x) {
    $T p = __asin_folded(fabs(x));
    return __flip(fabs(x) > 0.5 ? fma(p, -2.0, 1.5707963267948966) + $by(-4.371139e-8; 6.123233995736766e-17) : p, x);
}

//@ acos; elementwise; T=floats
$T f($T x) {
    $T p = __flip(__asin_folded(fabs(x)), x);
    return fabs(x) > 0.5 ? fma(p, 2.0, x < 0.0 ? 3.1415926535897932 : 0.0) : 1.5707963267948966 - p;
}

// The angle of the point (x, y), for magnitudes. The polynomial is (atan(q) - q) / q^3 in q^2, q <= 1.
//@ __angle; T=floats
$T f($T y, $T x) {
    $T q = __ir_fmin(x, y) / __ir_fmax(y, x), z = q * q;
    $T p = $by($poly(z, -0.33333153, 0.19993767, -0.14211008, 0.10665822, -0.07551839, 0.043207604, -0.016365409,
        0.002920085);
        $poly(z, -0.3333333333333307, 0.19999999999951756, -0.14285714282588588, 0.11111111007356854,
              -0.09090907008050796, 0.07692279891716375, -0.06666404445238838, 0.058805299338970635,
              -0.05253527328447853, 0.047223501985750746, -0.04219248382363386, 0.03664325838375607,
              -0.029905904917194255, 0.02198727325433571, -0.013902762874454678, 0.00719801582562054,
              -0.002885675928363149, 0.0008315827518016184, -0.0001522161066181196, 1.3230493818679228e-5));
    p = fma(q * z, p, q);
    return y > x ? 1.5707963267948966 - p : p;
}

//@ atan; elementwise; T=floats
$T f($T x) { return __flip(__angle(fabs(x), 1.0), x); }

//@ atan2; elementwise; T=floats
$T f($T y, $T x) {
    $T angle = __angle(fabs(y), fabs(x));
    if (fabs(y) == fabs(x)) angle = y == 0.0 ? 0.0 : 0.78539816339744831;
    return __flip(as_$I(x) < 0 ? 3.1415926535897932 - angle : angle, y);
}

// The low part of 1/pi makes the rounded multiples of pi/4 come out exact.
//@ __over_pi; T=floats
$T f($T angle) { return copysign(fma(angle, 0.31830988618379067, angle * $by(1.28412765e-8; -1.9678676675182486e-17)),
        angle); }

//@ a$Fpi; elementwise; F=sin cos tan; T=floats
$T f($T x) { return __over_pi(a$F(x)); }

//@ atan2pi; elementwise; T=floats
$T f($T y, $T x) { return __over_pi(atan2(y, x)); }
