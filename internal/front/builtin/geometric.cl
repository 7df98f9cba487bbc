// The geometric functions.

//@ dot; T=floats
$T f($T a, $T b) { return a * b; }

//@ dot; T=floats; N=2 3 4
$T f($T$N a, $T$N b) {
    $T sum = a.s0 * b.s0;
    $rest(sum = fma(a.s$i, b.s$i, sum);)
    return sum;
}

//@ cross; T=floats
$T3 f($T3 a, $T3 b) { return a.yzx * b.zxy - a.zxy * b.yzx; }

//@ cross; T=floats
$T4 f($T4 a, $T4 b) { return ($T4)(cross(a.xyz, b.xyz), 0.0); }

// Whether a sum of squares has neither overflowed nor lost precision to underflow.
//@ __well_scaled; T=floats
int f($T sum) { return sum >= $by(0x1p-102; 0x1p-970) && sum < $inf; }

// A factor for the components that brings any other sum into range.
//@ __rescaling; T=floats
$T f($T sum) { return sum < 1.0 ? $by(0x1p100; 0x1p600) : $by(0x1p-100; 0x1p-600); }

//@ length fast_length; T=floats
$T f($T v) { return fabs(v); }

//@ length; T=floats; N=2 3 4
$T f($T$N v) {
    $T sum = dot(v, v), unit = 1.0;
    if (!__well_scaled(sum)) {
        unit = 1.0 / __rescaling(sum);
        v *= __rescaling(sum);
        sum = dot(v, v);
    }
    return sqrt(sum) * unit;
}

//@ distance; T=floats; N=- 2 3 4
$T f($T$N a, $T$N b) { return length(a - b); }

//@ normalize fast_normalize; T=floats
$T f($T v) { return v > 0.0 ? 1.0 : v < 0.0 ? -1.0 : v; }

//@ normalize; T=floats; N=2 3 4
$T$N f($T$N v) {
    $T sum = dot(v, v);
    if (!__well_scaled(sum)) {
        $T scale = __rescaling(sum);
        if (dot(v * scale, v * scale) == $inf) {
            $each(v.s$i = __flip(fabs(v.s$i) == $inf ? 1.0 : 0.0, v.s$i);)
            scale = 1.0;
        }
        sum = dot(v * scale, v * scale);
        if (sum == 0.0) sum = 1.0;
        // Scaling a small component down would lose bits that the result has room for, so the factor takes half.
        $T share = scale < 1.0 ? $by(0x1p-60; 0x1p-500) : scale;
        v *= share;
        sum *= (share / scale) * (share / scale);
    }
    return v * rsqrt(sum);
}

//@ fast_length; T=floats; N=2 3 4
$T f($T$N v) { return sqrt(dot(v, v)); }

//@ fast_distance; T=floats; N=- 2 3 4
$T f($T$N a, $T$N b) { return fast_length(a - b); }

//@ fast_normalize; T=floats; N=2 3 4
$T$N f($T$N v) {
    $T sum = dot(v, v);
    return v * rsqrt(sum == 0.0 ? 1.0 : sum);
}
