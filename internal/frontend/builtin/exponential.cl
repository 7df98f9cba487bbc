// Exponentials, logarithms and the hyperbolic functions.
//
// Here and in the other maths files, a polynomial is the minimax fit, for the result's relative error, to the
// function and interval that its comment gives.

// p * 2^n, where t is n + shifter + 2*bias. Two factors reach the denormals and infinity with no branch.
//@ __scale; T=floats
$T f($T p, $T t) {
    $U first = as_$U(t) >> 1 << $frac;
    return p * as_$T(first) * as_$T((as_$U(t) << $frac) - first);
}

// e^x / 2^k. The order of the bounds' operands lets a NaN through. The polynomial is e^r, |r| <= log(2)/2.
//@ __exp; T=floats
$T f($T x, $T k) {
    x = __ir_fmin($by(90.0; 711.0), __ir_fmax($by(-150.0; -1100.0), x));
    $T shift = $shifter + 2 * $bias - k, t = fma(x, 1.4426950408889634, shift), n = t - shift;
    $T r = fma(n, $by(1.9046542e-9; -2.3190468138462996e-17), fma(n, -0.69314718055994531, x));
    return __scale($by($poly(r, 1.0, 0.9999997, 0.49999148, 0.16667637, 0.04189816, 0.0082903085);
        $poly(r, 1.0, 1.0, 0.5000000000000012, 0.16666666666666216, 0.041666666666517194, 0.008333333333550045,
              0.0013888888946532922, 0.0001984126943633953, 2.4801490437195174e-5, 2.7557626812359457e-6,
              2.763110935020388e-7, 2.4991493451624154e-8)), t);
}

//@ exp; elementwise; T=floats
$T f($T x) { return __exp(x, 0.0); }

// 2^r, |r| <= 1/2.
//@ __exp2_near; T=floats
$T f($T r) {
    return $by($poly(r, 1.0, 0.693147, 0.24022241, 0.055507343, 0.009671567, 0.0013264717);
        $poly(r, 1.0, 0.6931471805599453, 0.2402265069591013, 0.05550410866482008, 0.009618129107593973,
              0.0013333558146775186, 0.00015403530457311967, 1.5252733492774611e-5, 1.3215435176105295e-6,
              1.0178199614663222e-7, 7.073802530135387e-9, 4.4347820511173723e-10));
}

//@ exp2; elementwise; T=floats
$T f($T x) {
    x = __ir_fmin($bias + 2.0, __ir_fmax(-1.5 * $bias, x));
    $T shift = $shifter + 2 * $bias, t = x + shift;
    return __scale(__exp2_near(x - (t - shift)), t);
}

// The polynomial is 10^r, |r| <= log10(2)/2.
//@ exp10; elementwise; T=floats
$T f($T x) {
    x = __ir_fmin($by(39.0; 309.0), __ir_fmax($by(-60.0; -450.0), x));
    $T shift = $shifter + 2 * $bias, t = fma(x, 3.3219280948873623, shift), n = t - shift;
    $T r = fma(n, $by(1.4320989e-8; 2.8037281277851704e-18), fma(n, -0.30102999566398120, x));
    return __scale($by($poly(r, 1.0, 2.3025851, 2.6509488, 2.0346498, 1.1712928, 0.5420277, 0.20632082);
        $poly(r, 1.0, 2.302585092994046, 2.650949055239206, 2.0346785922934214, 1.1712551489080651, 0.5393829292096083,
              0.20699584955597752, 0.0680893636848361, 0.019597618086265433, 0.005013984798080335, 0.001157591178554339,
              0.00024108199980582228)), t);
}

// e^x - 1, for |x| <= 80. The polynomial is (e^r - 1 - r) / r^2, |r| <= log(2)/2.
//@ __expm1; T=floats
$T f($T x) {
    $T shift = $shifter + $bias, t = fma(x, 1.4426950408889634, shift), n = t - shift;
    $T r = fma(n, $by(1.9046542e-9; -2.3190468138462996e-17), fma(n, -0.69314718055994531, x));
    $T p = $by($poly(r, 0.49999997, 0.16666543, 0.0416672, 0.008366547, 0.00138825);
        $poly(r, 0.5000000000000006, 0.16666666666666588, 0.041666666666576486, 0.008333333333389573,
              0.0013888888931662677, 0.00019841269719144867, 2.4801505147214316e-5, 2.7557407240608886e-6,
              2.7626091222052295e-7, 2.5053929709233582e-8));
    $T scale = as_$T(as_$U(t) << $frac);
    return fma(fma(r * r, p, r), scale, scale - 1.0);
}

//@ expm1; elementwise; T=floats
$T f($T x) {
    if ($rare(x > 80.0)) return exp(x);
    return x == 0.0 ? x : __expm1(__ir_fmax(-80.0, x));
}

//@ sinh; elementwise; T=floats
$T f($T x) {
    $T a = fabs(x), e = __expm1(a), r = 0.5 * (e + e / (e + 1.0));
    if ($rare(a > 20.0)) r = __exp(a, 1.0);
    return __flip(r, x);
}

//@ cosh; elementwise; T=floats
$T f($T x) {
    $T h = __exp(fabs(x), 1.0);
    return h + 0.25 / h;
}

//@ tanh; elementwise; T=floats
$T f($T x) {
    $T e = __expm1(__ir_fmin(40.0, fabs(x + x)));
    return __flip(e / (e + 2.0), x);
}

// Splits x into (m, e), where x = (1 + m) * 2^e and 1 + m is within a factor of sqrt(2) of 1.
// Where the logarithm is not finite, e is that logarithm.
//@ __split; T=floats
$T2 f($T x) {
    const $U start = as_$U(0.70710678118654752);
    $U bits = as_$U(x) - start;
    $T e = ($T)$by(((int)bits >> 23); ((int)(bits >> 32) >> 20));
    if ($rare(as_$U(x) - as_$U($tiny) >= as_$U($inf) - as_$U($tiny))) {
        bits = as_$U(x * 0x1p64) - start;
        e = x == 0.0 ? -$inf : x < 0.0 ? $nan : x < 1.0 ? ($T)((int)(($I)bits >> $frac) - 64) : x;
    }
    return ($T2)(as_$T((bits & as_$U($tiny) - 1) + start) - 1.0, e);
}

// log(1 + m)/m - 1, for an m from __split.
//@ __log_excess; T=float
$T f($T m) {
    return m * $poly(m, -0.4999999, 0.3333395, -0.25001755, 0.19962074, -0.16570507, 0.14917958, -0.14307512,
        0.08734866);
}

// With s = m/(2 + m), log(1 + m) = 2 atanh(s). The polynomial is (2 atanh(s) - 2s) / s^3 in s^2.
//@ __log_excess; T=double
$T f($T m) {
    $T d = 1.0 / (2.0 + m), s = m * d, z = s * s;
    $T p = $poly(z, 0.6666666666666735, 0.3999999999940932, 0.28571428743698385, 0.2222219842740829,
        0.18183572452064214, 0.15313829318994218, 0.1479829060539537);
    return d * fma(z, p, -m);
}

//@ log; elementwise; T=floats
$T f($T x) {
    $T2 s = __split(x);
    return fma(s.y, 0.69314718055994531, fma(s.x, __log_excess(s.x), s.x));
}

//@ log2; elementwise; T=floats
$T f($T x) {
    $T2 s = __split(x);
    return fma(s.x, fma(__log_excess(s.x), 1.4426950408889634, 1.4426950408889634), s.y);
}

// The constants' low parts make the logarithms of powers of ten whole.
//@ log10; elementwise; T=floats
$T f($T x) {
    $T2 s = __split(x);
    $T low = s.x * fma(__log_excess(s.x), 0.43429448190325183, $by(-1.010305e-8; 1.098319650216765e-17));
    low = fma(s.y, $by(1.5481334e-8; 5.270742310347266e-17), low);
    return fma(s.y, $by(0.30102998; 0.30102999566398114), fma(s.x, 0.43429448190325183, low));
}

// What rounding 1 + x loses is put back through the logarithm's slope.
//@ log1p; elementwise; T=floats
$T f($T x) {
    $T sum = 1.0 + x;
    $T2 s = __split(sum);
    $T m = s.y == 0.0 ? x : s.x, low = s.y == 0.0 ? 0.0 : fma(s.y, $by(-1.9046542e-9; 2.3190468138462996e-17), (x - (sum
        - 1.0)) / sum);
    $T r = fma(s.y, 0.69314718055994531, m + fma(m, __log_excess(m), low));
    return x == 0.0 ? x : fabs(s.y) < $inf ? r : s.y;
}

// Where the square would overflow, this and acosh are log(2a).
//@ asinh; elementwise; T=floats
$T f($T x) {
    $T a = fabs(x), rise = fma(a, a / (1.0 + sqrt(fma(a, a, 1.0))), a);
    return __flip(log1p(a > 0x1p60 ? a : rise) + (a > 0x1p60 ? 0.69314718055994531 : 0.0), x);
}

//@ acosh; elementwise; T=floats
$T f($T x) {
    $T t = x - 1.0, rise = t + sqrt(fma(t, t, t + t));
    return log1p(x > 0x1p60 ? x : rise) + (x > 0x1p60 ? 0.69314718055994531 : x < 1.0 ? $nan : 0.0);
}

//@ atanh; elementwise; T=floats
$T f($T x) { return __flip(0.5 * log1p(2.0 * (fabs(x) / (1.0 - fabs(x)))), x); }
