// The integer functions.

//@ min max; elementwise; scalars 1; T=integers
$T f($T x, $T y) { return ($T)__ir_$name$s(($P)x, ($P)y); }

//@ clamp; elementwise; scalars 1 2; T=integers
$T f($T x, $T low, $T high) { return ($T)__ir_min$s(__ir_max$s(($P)x, ($P)low), ($P)high); }

//@ abs; elementwise; T=signed
$U f($T x) { return ($U)__ir_abs(($P)x); }

//@ abs; elementwise; T=unsigned
$T f($T x) { return x; }

//@ abs_diff; elementwise; T=integers
$U f($T x, $T y) { return ($U)(__ir_max$s(($P)x, ($P)y) - __ir_min$s(($P)x, ($P)y)); }

//@ hadd; elementwise; T=integers
$T f($T x, $T y) { return ($T)((x & y) + ((x ^ y) >> 1)); }

//@ rhadd; elementwise; T=integers
$T f($T x, $T y) { return ($T)((x | y) - ((x ^ y) >> 1)); }

//@ add_sat; elementwise; T=char uchar short ushort
$T f($T x, $T y) { return convert_$T_sat(x + y); }

//@ add_sat; elementwise; T=uint ulong
$T f($T x, $T y) { return x + __ir_minu(y, ~x); }

//@ add_sat; elementwise; T=int long
$T f($T x, $T y) {
    $T sum = x + y;
    return ((sum ^ x) & (sum ^ y)) < 0 ? x >> $bits - 1 ^ $max : sum;
}

//@ sub_sat; elementwise; T=char short
$T f($T x, $T y) { return convert_$T_sat(x - y); }

//@ sub_sat; elementwise; T=unsigned
$T f($T x, $T y) { return ($T)(__ir_maxu(($P)x, ($P)y) - y); }

//@ sub_sat; elementwise; T=int long
$T f($T x, $T y) {
    $T difference = x - y;
    return ((x ^ y) & (x ^ difference)) < 0 ? x >> $bits - 1 ^ $max : difference;
}

//@ mul_hi; elementwise; T=char uchar short ushort
$T f($T x, $T y) { return ($T)(($P)x * ($P)y >> $bits); }

//@ mul_hi; elementwise; T=int uint long ulong
$T f($T x, $T y) { return __ir_mulhi$s(x, y); }

//@ mad_hi; elementwise; T=integers
$T f($T a, $T b, $T c) { return ($T)(mul_hi(a, b) + c); }

//@ mad_sat; elementwise; T=char uchar short ushort
$T f($T a, $T b, $T c) { return convert_$T_sat(($P)a * ($P)b + ($P)c); }

//@ mad_sat; elementwise; T=uint ulong
$T f($T a, $T b, $T c) { return __ir_mulhiu(a, b) != 0 ? $max : add_sat(a * b, c); }

// The sum fits if its high word only repeats the sign of its low word.
//@ mad_sat; elementwise; T=int long
$T f($T a, $T b, $T c) {
    $T low = a * b + c;
    $T high = __ir_mulhis(a, b) + (c >> $bits - 1) + (($U)low < ($U)c);
    return high == low >> $bits - 1 ? low : high >> $bits - 1 ^ $max;
}

//@ mul24; elementwise; T=int uint
$T f($T x, $T y) { return x * y; }

//@ mad24; elementwise; T=int uint
$T f($T a, $T b, $T c) { return a * b + c; }

//@ clz; elementwise; T=char uchar short ushort
$T f($T x) { return ($T)(__ir_clz((uint)($U)x) - (32 - $bits)); }

//@ popcount; elementwise; T=char uchar short ushort
$T f($T x) { return ($T)__ir_popcount((uint)($U)x); }

//@ clz popcount; elementwise; T=int uint long ulong
$T f($T x) { return __ir_$name(x); }

//@ ctz; elementwise; T=integers
$T f($T x) { return ($T)($bits - clz(($T)(~x & x - 1))); }

//@ rotate; elementwise; T=char uchar short ushort
$T f($T x, $T count) {
    uint bits = ($U)x, left = count & $bits - 1;
    return ($T)(bits << left | bits >> $bits - left);
}

//@ rotate; elementwise; T=int uint long ulong
$T f($T x, $T count) { return __ir_rotl(x, count); }

//@ upsample; elementwise; T=char uchar short ushort int uint
$W f($T high, $U low) { return ($W)(($W)high << $bits | low); }
