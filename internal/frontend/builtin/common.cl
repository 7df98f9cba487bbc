// The common functions, for floating types.

//@ clamp; elementwise; scalars 1 2; T=floats
$T f($T x, $T low, $T high) {
    x = low != low ? x : __ir_fmax(x, low);
    return high != high ? x : __ir_fmin(x, high);
}

//@ min max; elementwise; scalars 1; T=floats
$T f($T x, $T y) { return __ir_f$name(y, x); }

//@ degrees; elementwise; T=floats
$T f($T x) { return x * 57.295779513082321; }

//@ radians; elementwise; T=floats
$T f($T x) { return x * 0.017453292519943296; }

//@ mix; elementwise; scalars 2; T=floats
$T f($T x, $T y, $T a) { return fma(y - x, a, x); }

//@ step; elementwise; scalars 0; T=floats
$T f($T edge, $T x) { return x < edge ? 0.0 : 1.0; }

//@ smoothstep; elementwise; scalars 0 1; T=floats
$T f($T from, $T to, $T x) {
    $T t = __ir_fmin(__ir_fmax((x - from) / (to - from), 0.0), 1.0);
    return t * t * fma(t, -2.0, 3.0);
}

//@ sign; elementwise; T=floats
$T f($T x) { return x > 0.0 ? 1.0 : x < 0.0 ? -1.0 : x == x ? x : 0.0; }
