// After a syntax error, parsing goes on at the next statement and reports nothing that follows from it.
kernel void k(global int *out) {
    int a = 1
    int b = (a + ;
    if (a) out[0] = ]; else out[0] = b;
    for (int i = 0; i < ; i++) out[i] = b;
    float local = 2;
    flot x = 1;
    out[1] = x + 1f;
    out[2] = 08 + 1;
    out[3] = 99999999999999999999;
    if (a); { out[4] = ''; }
    else out[5] = 0;
    struct { int bits : 3; int rest; } s = {1};
    out[6] = int2(1, 2).x + s.rest;
}
int f(int &r) { return r; }
void g(void) {
    void h(void) {}

//! error 3: expected ';' after '1'
//! error 4: expected an expression before ';'
//! error 5: expected an expression before ']'
//! error 6: expected an expression before ';'
//! error 7: expected a name before '='; 'local' is a reserved word in OpenCL C, so it cannot be a name
//! error 8: unknown type "flot"; did you mean "float"?
//! error 10: 08 is not a number
//! error 11: 99999999999999999999 does not fit in 64 bits
//! error 12: a character constant cannot be empty
//! error 13: this else has no if; look for a stray ';' or missing braces before it
//! error 14: OpenCL C has no bit-fields; use shifts and masks
//! error 15: "int2" is a type, but a value is needed here; a cast or vector is written (int2)(...)
//! error 17: OpenCL C has no references; use a pointer
//! error 19: function "h" is defined inside "g"; is a '}' missing before it?
