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
    if ($rare(!__well_scaled(sum))) {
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

// A long vector is scaled down last, so that its small components keep their bits.
//@ __normalize_extreme; T=floats; N=2 3 4
$T$N f($T$N v, $T scale) {
    $T sum = dot(v * scale, v * scale);
    if (sum == $inf) {
        $each(v.s$i = __flip(fabs(v.s$i) == $inf ? 1.0 : 0.0, v.s$i);)
        sum = dot(v, v);
        scale = 1.0;
    }
    return v * __ir_fmax(scale, 1.0) * rsqrt(sum == 0.0 ? 1.0 : sum) * __ir_fmin(scale, 1.0);
}

//@ normalize; T=floats; N=2 3 4
$T$N f($T$N v) {
    $T sum = dot(v, v);
    $T$N unit = v * rsqrt(sum);
    if ($rare(!__well_scaled(sum))) unit = __normalize_extreme(v, __rescaling(sum));
    return unit;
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
