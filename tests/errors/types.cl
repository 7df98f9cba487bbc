// Operands and values of the wrong type.
typedef struct { int a; } S;
int one(int x) { return; }

kernel void k(global float4 *v, global int *n, const int limit, int size) {
    float3 t = v[0];
    int4 w = v[0];
    w = (int4)v[0];
    v[1] = v[0] + t;
    w = w * v[0].x;
    v[0].xx = t.xy;
    t.w = 1;
    v[2] = (float4)(t, 1, 2);
    if (v[0] > 0) n[0] = 1;
    n[1] = v[0].x % 2;
    n[v[0].x] = 1;
    limit = 3;
    n[2] = one(1, 2);
    n[3] = max(size, 1u);
    n[4] = dot(w, w);
    n[5] = as_int(t);
    S s = {1, 2};
    s = 1;
    n[6] = s->a;
    float buffer[size];
    float *p = &t.x;
    n[7] = n;
    v[3]++;
    _Static_assert(sizeof(S) == 8, "S is too small");
}

//! error 3: "one" must return a value of type int
//! error 6: the initial value is float4, but float3 is needed; pick components, as in .x or .xy
//! error 7: the initial value is float4, but int4 is needed; use convert_int4()
//! error 8: float4 cannot be cast to int4; use convert_int4()
//! error 9: '+' needs vectors of one length, but these are float4 and float3
//! error 10: '*' would narrow float to the components of int4; cast it to int, or convert the vector
//! error 11: a component is named twice, so this cannot be assigned
//! error 12: float3 has no component "w"; it has .xyz or .s0 to .s2
//! error 13: float4 has 4 components, but 5 are given
//! error 14: a condition must be a scalar, but this is int4; use any() or all()
//! error 15: '%' cannot be applied to float and int; for floats use fmod()
//! error 16: an index must be an integer, but this is float
//! error 17: "limit" is const, so it cannot be changed
//! error 18: one takes 1 argument, but is given 2
//! error 19: max(int, uint) could mean several forms; cast the arguments to the types of one
//! error 20: no form of dot takes (int4, int4)
//! error 21: as_int needs a number or vector of 4 bytes, but this is float3
//! error 22: too many values for S
//! error 23: the assigned value is int, but S is needed
//! error 24: '->' needs a pointer, but this is S; use '.'
//! error 25: an array's length must be an integer constant; for a length chosen at launch, take a local pointer argument or use -D
//! error 26: a vector's component has no address; copy it to a variable, or cast the vector's address
//! error 27: the assigned value is global int *, but int is needed; index it, or write '*' before it
//! error 28: '++' cannot be applied to float4
//! error 29: static assertion failed: S is too small
