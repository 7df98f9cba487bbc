// Conversions from S to T, with N components and rounding mode R.

// To an integer from an integer.

//@ convert_$T$N$R; elementwise; T=integers; N=- widths; R=- modes; S=integers
$T f($S x) { return ($T)x; }

//@ convert_$T$N_sat$R; elementwise; T=integers; N=- widths; R=- modes; S=integers
$T f($S x) { return ($T)clamp(x, $low, $high); }

// To an integer from a floating type.

//@ convert_$T$N$R; elementwise; T=integers; N=- widths; R=- _rtz; S=floats
$T f($S x) { return ($T)x; }

//@ convert_$T$N_sat$R; elementwise; T=uchar ushort; N=- widths; R=- _rtz; S=floats
$T f($S x) { return ($T)(int)__ir_fmin(__ir_fmax(x, ($S)0), ($S)$max); }

//@ convert_$T$N_sat$R; elementwise; T=char short; N=- widths; R=- _rtz; S=floats
$T f($S x) { return ($T)(int)(x != x ? ($S)0 : __ir_fmin(__ir_fmax(x, ($S)$min), ($S)$max)); }

//@ convert_$T$N_sat$R; elementwise; T=uint ulong; N=- widths; R=- _rtz; S=floats
$T f($S x) { return x >= ($S)$max ? $max : ($T)__ir_fmax(x, ($S)0); }

// The cast itself gives the least integer for whatever lies below it.
//@ convert_$T$N_sat$R; elementwise; T=int long; N=- widths; R=- _rtz; S=floats
$T f($S x) { return x >= ($S)$max ? $max : x != x ? ($T)0 : ($T)x; }

//@ convert_$T$N$Z_rte; elementwise; T=integers; N=- widths; Z=- _sat; S=floats
$T f($S x) { return convert_$T$Z(rint(x)); }

//@ convert_$T$N$Z_rtp; elementwise; T=integers; N=- widths; Z=- _sat; S=floats
$T f($S x) { return convert_$T$Z(ceil(x)); }

//@ convert_$T$N$Z_rtn; elementwise; T=integers; N=- widths; Z=- _sat; S=floats
$T f($S x) { return convert_$T$Z(floor(x)); }

//@ convert_$T$N$Z$R; elementwise; T=integers; N=- widths; Z=- _sat; R=- modes
$T f(half x) { return convert_$T$Z$R((float)x); }

// To a floating type. A directed mode rounds to nearest, then steps back if that went the wrong way.

//@ convert_$T$N$R; elementwise; T=floats; N=- widths; R=- _rte; S=numbers
$T f($S x) { return ($T)x; }

//@ convert_$T$N$R; elementwise; T=floats; N=- widths; R=_rtz _rtp _rtn; S=char uchar short ushort half float
$T f($S x) { return ($T)x; }

//@ convert_double$N$R; elementwise; N=- widths; R=_rtz _rtp _rtn; S=int uint double
double f($S x) { return (double)x; }

//@ convert_float$N$R; elementwise; N=- widths; R=_rtz _rtp _rtn; S=int uint long ulong
float f($S x) { return __to_float$R(x); }

//@ convert_double$N$R; elementwise; N=- widths; R=_rtz _rtp _rtn; S=long ulong
double f($S x) { return __to_double$R(x); }

//@ __to_$T$R; T=floats; R=_rtz _rtp _rtn; S=int uint long ulong
$T f($S x) {
    $T nearest = ($T)x;
    $S back = convert_$S_sat(nearest);
    return as_$T(__step$R(as_$I(nearest), back < x, back > x || nearest >= ($T)$high));
}

//@ convert_float$N$R; elementwise; N=- widths; R=_rtz _rtp _rtn
float f(double x) {
    float nearest = (float)x;
    return as_float(__step$R(as_int(nearest), nearest < x, nearest > x));
}

// An integer that float must round is far beyond the range of half.
//@ convert_half$N$R; elementwise; N=- widths; R=- modes; S=integers half float
half f($S x) { return as_half(__half_bits$R((float)x)); }

//@ convert_half$N$R; elementwise; N=- widths; R=- modes
half f(double x) { return as_half(__half_bits$R(x)); }

//@ __half_bits$R; elementwise; R=- _rte
ushort f(float x) { return (ushort)__ir_floattohalf(x); }

//@ __half_bits$R; elementwise; R=_rtz _rtp _rtn
ushort f(float x) {
    uint bits = __ir_floattohalf(x);
    float nearest = __ir_halftofloat(bits);
    return (ushort)__step$R((int)(short)bits, nearest < x, nearest > x);
}

// Rounding to an odd float first keeps enough to round once more, in any mode.
//@ __half_bits$R; elementwise; R=- modes
ushort f(double x) {
    float inner = convert_float_rtz(x);
    return __half_bits$R(as_float(as_int(inner) | (inner != x)));
}

// These take the bits of a rounded number, and whether it lies below or above the exact one.

//@ __step_rtz; T=int long
$T f($T bits, int below, int above) { return bits - (bits < 0 ? below : above); }

//@ __step_rtp; T=int long
$T f($T bits, int below, int above) { return bits < 0 ? bits - below : bits + below; }

//@ __step_rtn; T=int long
$T f($T bits, int below, int above) { return bits < 0 ? bits + above : bits - above; }
