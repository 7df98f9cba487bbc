// The functions of the type half, computed in float. Those that work on bits are with their float forms.

//@ acos acosh acospi asin asinh asinpi atan atanh atanpi cos cosh cospi sin sinh sinpi tan tanh tanpi; elementwise
half f(half x) { return (half)$name((float)x); }

//@ cbrt erf erfc exp exp2 exp10 expm1 lgamma log log2 log10 log1p logb rsqrt sqrt tgamma; elementwise
half f(half x) { return (half)$name((float)x); }

//@ ceil degrees fabs floor radians rint round sign trunc; elementwise
half f(half x) { return (half)$name((float)x); }

//@ atan2 atan2pi fdim fmod hypot maxmag minmag pow powr remainder; elementwise
half f(half x, half y) { return (half)$name((float)x, (float)y); }

//@ fmax fmin max min; elementwise; scalars 1
half f(half x, half y) { return (half)$name((float)x, (float)y); }

//@ step; elementwise; scalars 0
half f(half edge, half x) { return (half)step((float)edge, (float)x); }

//@ pown rootn; elementwise
half f(half x, int n) { return (half)$name((float)x, n); }

//@ ldexp; elementwise; scalars 1
half f(half x, int n) { return (half)ldexp((float)x, n); }

//@ ilogb; elementwise
int f(half x) { return ilogb((float)x); }

// A sum rounded to float could land on a tie that the exact one misses.
//@ fma; elementwise
half f(half a, half b, half c) { return convert_half(fma((double)a, (double)b, (double)c)); }

//@ mad; elementwise
half f(half a, half b, half c) { return (half)fma((float)a, (float)b, (float)c); }

//@ clamp; elementwise; scalars 1 2
half f(half x, half low, half high) { return (half)clamp((float)x, (float)low, (float)high); }

//@ mix; elementwise; scalars 2
half f(half x, half y, half a) { return (half)mix((float)x, (float)y, (float)a); }

//@ smoothstep; elementwise; scalars 0 1
half f(half from, half to, half x) { return (half)smoothstep((float)from, (float)to, (float)x); }

//@ frexp lgamma_r; elementwise
half f(half x, int* second) { return (half)$name((float)x, second); }

//@ remquo; elementwise
half f(half x, half y, int* quotient) { return (half)remquo((float)x, (float)y, quotient); }

//@ modf sincos; elementwise
half f(half x, half* second) {
    float wide, first = $name((float)x, &wide);
    *second = (half)wide;
    return (half)first;
}

//@ fract; elementwise
half f(half x, half* whole) {
    float wide, part = fract((float)x, &wide);
    *whole = (half)wide;
    return (half)__ir_fmin(0x1.ffcp-1f, part);
}

//@ length; N=- 2 3 4
half f(half$N v) { return (half)fast_length(convert_float$N(v)); }

//@ dot distance; N=- 2 3 4
half f(half$N a, half$N b) { return (half)$name(convert_float$N(a), convert_float$N(b)); }

//@ normalize; N=- 2 3 4
half$N f(half$N v) { return convert_half$N(normalize(convert_float$N(v))); }

//@ cross; N=3 4
half$N f(half$N a, half$N b) { return convert_half$N(cross(convert_float$N(a), convert_float$N(b))); }
