// Only what a kernel reaches needs a definition.
int missing(int);
int unused(int);
extern constant int elsewhere;
int spare(void) { return unused(1); }
kernel void k(global int *out) {
    if (0) unused(2);
    out[0] = missing(elsewhere);
}

//! error 4: constant "elsewhere" is declared but never defined; give it a value, or link the program that has it
//! error 8: function "missing" is declared but never defined; add its body, or link the program that has it
