// Each unknown name is reported once, with the likely one.
struct Ray { float3 origin, direction; };
int helper(int x);
float helper(int x);

kernel void k(global float *result, int count) {
    int i = get_globl_id(0);
    reslt[i] = 1;
    reslt[i + 1] = 2;
    result[i] = sqrtf(2.0f);
    Ray r;
    struct Ray q;
    result[i] = q.orign.x;
    int count = 2;
    later(i);
    goto nowhere;
    break;
    switch (i) { case 1: case 2 - 1: case i: ; }
}
void later(int i) { goto in; ({ in: ; }); }

//! error 4: "helper" was declared with other types on line 3; make them agree, or rename one
//! error 7: there is no function "get_globl_id"; did you mean "get_global_id"?
//! error 8: "reslt" is not declared; did you mean "result"?
//! error 10: there is no function "sqrtf"; in OpenCL C, sqrt() takes floats too
//! error 11: "Ray" is not a type by itself; write "struct Ray"
//! error 13: struct Ray has no field "orign"; did you mean "origin"?
//! error 14: "count" is already declared on line 6; give this one another name
//! error 15: there is no function "later"; define or declare it before this call
//! error 17: break is not inside a loop or switch
//! error 18: a case must be an integer that is known while compiling
//! error 18: this case repeats the one on line 18
//! error 16: there is no label "nowhere" in this function
//! error 20: goto cannot jump into a statement expression
