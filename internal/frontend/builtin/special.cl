// The error and gamma functions.

// erfc(a) for a >= 1/2. The polynomial is (a + 3) e^(a^2) erfc(a) in t, up to where the result underflows.
//@ __erfc_tail; T=floats
$T f($T a) {
    a = __ir_fmin($by(10.1; 27.3), a);
    $T d = 1.0 / (a + 3.0), t = (a - 3.0) * d, square = a * a;
    $T p = d * $by($poly(t, 1.0740069, -0.8833943, 0.59022695, -0.31047204, 0.119552374, -0.026780548, -0.0013494835,
        0.002847406, -0.0002835193);
        $poly(t, 1.0740069070883398, -0.8833944531698836, 0.5902283571041022, -0.3104672619005643, 0.11952776128727004,
              -0.026827234624593847, -0.00121241662670109, 0.003034062002930981, -0.0005483096985955081,
              -0.0002767778587798985, 0.00010756154314358211, 3.039820154315641e-5, -1.7470866836719517e-5,
              -4.749200843270602e-6, 2.7664273944917254e-6, 9.98330212451874e-7, -4.1024643508584557e-7,
              -2.316748373428802e-7, 4.91486858366761e-8, 4.76586662421746e-8, -3.395909225038033e-9,
              -5.985125643200981e-9));
    return fma(p, fma(-a, a, square), p) * exp(-square);
}

// erf(x) for |x| <= 1/2. The polynomial is erf(x)/x in x^2.
//@ __erf_near; T=floats
$T f($T x) {
    $T z = x * x;
    return x * $by($poly(z, 1.1283791, -0.37611845, 0.11267463, -0.025770396, 0.0027392528);
        $poly(z, 1.1283791670955126, -0.37612638903183077, 0.11283791670899221, -0.02686617062559675,
              0.005223977265832547, -0.0008548288837813982, 0.00012052915077908788, -1.4835428861944356e-5,
              1.4620308396792028e-6));
}

// One formula serves the whole range: the polynomial is log(erfc(a))/a, a <= 4.
//@ erf; elementwise; T=float
$T f($T x) {
    $T a = __ir_fmin(4.0, fabs(x));
    return copysign(__expm1(a * $poly(a, -1.1283797, -0.63658416, -0.10311836, 0.02031536, -0.0016535454,
        -0.00023399193, 4.6801364e-5)), x);
}

//@ erf; elementwise
double f(double x) { return fabs(x) < 0.5 ? __erf_near(x) : __flip(1.0 - __erfc_tail(fabs(x)), x); }

//@ erfc; elementwise; T=floats
$T f($T x) {
    if (fabs(x) < 0.5) return 1.0 - __erf_near(x);
    $T tail = __erfc_tail(fabs(x));
    return x < 0.0 ? 2.0 - tail : tail;
}

// For |x| < 24, returns (p, q) such that gamma(x) is p/(1 + q) if x > 1/2, and otherwise 1/(p (1 + q)).
// Every factor of p is exact. The polynomial is (1/gamma(1 + r) - 1) / r, |r| <= 1/2.
//@ __gamma_near
double2 f(double x) {
    double n = ceil(x - 0.5), r = x - n, product = 1.0;
    for (double i = __ir_fmin(n, 1.0); i < __ir_fmax(n, 1.0); i += 1.0) product *= r + i;
    return (double2)(product, r * $poly(r, 0.5772156649015329, -0.6558780715202539, -0.042002635034095515,
        0.16653861138229162, -0.04219773455552086, -0.009621971527883499, 0.007218943245911503, -0.0011651675917085473,
        -0.00021524166229956498, 0.00012805028053195828, -2.0134955656478364e-5, -1.250480397830284e-6,
        1.1335044648655268e-6, -2.056867691073982e-7, 4.939675776097979e-9, 5.1166535275249246e-9));
}

// The sum of Stirling's series for log(gamma(a)), a >= 24.
//@ __stirling
double f(double a) {
    double z = 1.0 / (a * a);
    return $poly(z, 1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188) / a;
}

// Far from zero, gamma(a) = sqrt(2 pi / a) (a/e)^a e^stirling, and gamma(-a) follows by reflection.
// The power is applied in two halves, since alone it can leave the range when the result does not.
//@ tgamma; elementwise; T=double
double f(double x) {
    if (x <= 0.0 && floor(x) == x) return x == 0.0 ? 1.0 / x : $nan;
    if (fabs(x) < 24.0) {
        double2 near = __gamma_near(x);
        return x > 0.5 ? near.x / (1.0 + near.y) : 1.0 / fma(near.x, near.y, near.x);
    }
    double a = __ir_fmin(200.0, fabs(x)), y = __flip(0.5 * a, x);
    double2 l = __log2_wide(a);
    double high = l.x - 1.4426950408889634, low = l.x - high - 1.4426950408889634 - 2.0355273740931033e-17 + l.y;
    double root = __exp2_wide(y, high, fma(y, low, __flip(__stirling(a), x) * 0.72134752044448170));
    double factor = sqrt(6.2831853071795865 / a);
    if (x < 0.0) factor = 0.5 * factor / sinpi(x);
    return factor * root * root;
}

//@ lgamma; elementwise; T=double
double f(double x) {
    double a = fabs(x);
    if (x <= 0.0 && floor(x) == x || a == $inf) return $inf;
    if (a < 24.0) {
        double2 near = __gamma_near(x);
        double l = log(fabs(near.x));
        return (x > 0.5 ? l : -l) - log1p(near.y);
    }
    double r = fma(a - 0.5, log(a) - 1.0, 0.41893853320467274 + __stirling(a));
    return x < 0.0 ? log(3.1415926535897932 / fabs(a * sinpi(a))) - r : r;
}

//@ tgamma lgamma; elementwise
float f(float x) { return (float)$name((double)x); }

// Gamma is negative between -1 and 0, and changes sign at each pole.
//@ lgamma_r; elementwise; T=floats
$T f($T x, int* sign) {
    $T halved = 0.5 * floor(x);
    *sign = x > 0.0 ? 1 : floor(x) < x ? (floor(halved) == halved ? 1 : -1) : 0;
    return lgamma(x);
}
