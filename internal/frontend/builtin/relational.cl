// Comparisons, and the functions that choose among bits and components.

//@ isequal; relational; T=floats half
int f($T x, $T y) { return x == y; }

//@ isnotequal; relational; T=floats half
int f($T x, $T y) { return x != y; }

//@ isgreater; relational; T=floats half
int f($T x, $T y) { return x > y; }

//@ isgreaterequal; relational; T=floats half
int f($T x, $T y) { return x >= y; }

//@ isless; relational; T=floats half
int f($T x, $T y) { return x < y; }

//@ islessequal; relational; T=floats half
int f($T x, $T y) { return x <= y; }

//@ islessgreater; relational; T=floats half
int f($T x, $T y) { return x < y || x > y; }

//@ isordered; relational; T=floats half
int f($T x, $T y) { return x == x && y == y; }

//@ isunordered; relational; T=floats half
int f($T x, $T y) { return x != x || y != y; }

//@ isnan; relational; T=floats half
int f($T x) { return x != x; }

//@ isinf; relational; T=floats half
int f($T x) { return (as_$U(x) & ~$sign) == as_$U($inf); }

//@ isfinite; relational; T=floats half
int f($T x) { return (as_$U(x) & as_$U($inf)) != as_$U($inf); }

//@ isnormal; relational; T=floats half
int f($T x) { return (as_$U(x) & as_$U($inf)) != 0 && isfinite(x); }

//@ signbit; relational; T=floats half
int f($T x) { return as_$I(x) < 0; }

//@ any all; T=signed
int f($T x) { return x < 0; }

//@ any; T=signed; N=widths
int f($T$N x) { return (x.s0 $rest(| x.s$i)) < 0; }

//@ all; T=signed; N=widths
int f($T$N x) { return (x.s0 $rest(& x.s$i)) < 0; }

//@ bitselect; elementwise; T=numbers
$T f($T a, $T b, $T c) { return as_$T(($U)(as_$U(a) ^ (as_$U(a) ^ as_$U(b)) & as_$U(c))); }

// A scalar condition is true if it is not zero, a vector's component if its top bit is set; so too with ?:.
//@ select; T=numbers; N=- widths; C=- u
$T$N f($T$N a, $T$N b, $C$I$N c) { return c ? b : a; }

// Component i of x, with i taken modulo the length.
//@ __component; T=numbers; N=4 8 16
$T f($T$N x, uint i) { return __component((i & $N / 2) != 0 ? x.hi : x.lo, i); }

//@ __component; T=numbers
$T f($T2 x, uint i) { return (i & 1) != 0 ? x.y : x.x; }

//@ shuffle; T=numbers; M=2 4 8 16; N=2 4 8 16
$T$N f($T$M x, $U$N mask) { return ($T$N)($list(__component(x, (uint)mask.s$i))); }

//@ shuffle2; T=numbers; M=2 4 8 16; N=2 4 8 16
$T$N f($T$M x, $T$M y, $U$N mask) {
    return ($T$N)($list(__component((mask.s$i & $M) != 0 ? y : x, (uint)mask.s$i)));
}
