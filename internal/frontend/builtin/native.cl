// The half_ and native_ functions, which may trade accuracy for speed.

//@ half_$F; elementwise; F=cos exp exp2 exp10 log log2 log10 rsqrt sin sqrt tan
float f(float x) { return $F(x); }

//@ half_powr; elementwise
float f(float x, float y) { return powr(x, y); }

//@ half_divide native_divide; elementwise
float f(float x, float y) { return x / y; }

//@ half_recip native_recip; elementwise
float f(float x) { return 1.0f / x; }

//@ native_$F; elementwise; F=log log2 log10 rsqrt sqrt
float f(float x) { return $F(x); }

// One factor scales the result, so it is zero below 2^-126.5 and infinite above 2^127.5.
//@ native_exp2; elementwise; T=float
$T f($T x) {
    x = __ir_fmin(128.0, __ir_fmax(-127.0, x));
    $T shift = $shifter + $bias, t = x + shift;
    return __exp2_near(x - (t - shift)) * as_$T(as_$U(t) << $frac);
}

//@ native_exp; elementwise
float f(float x) { return native_exp2(x * 1.44269504f); }

//@ native_exp10; elementwise
float f(float x) { return native_exp2(x * 3.32192809f); }

//@ native_powr; elementwise
float f(float x, float y) { return native_exp2(y * log2(x)); }

// These have no path for large arguments: accuracy falls off beyond 2^17, and is gone by 2^23.
//@ native_sin; elementwise; T=float
$T f($T x) {
    $T t = fma(x, 0.31830988618379067, $shifter);
    return __sin_near(__native_reduce(x, t - $shifter), t);
}

//@ native_cos; elementwise; T=float
$T f($T x) {
    $T t = fma(x, 0.31830988618379067, 0.5) + $shifter;
    return __sin_near(__native_reduce(x, t - $shifter - 0.5), t);
}

//@ __native_reduce; T=float
$T f($T x, $T n) { return fma(n, 8.742278e-8, fma(n, -3.1415926535897932, x)); }

//@ native_tan; elementwise
float f(float x) { return native_sin(x) / native_cos(x); }
