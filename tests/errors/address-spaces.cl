// Where variables may live, and which pointers may meet.
int counter = 0;
constant int table[2] = {1, 2};
constant int unset;
void scratch(void) { local int cell; static int calls; }
kernel int returns(float *data, bool flag, global int **rows) { return 0; }

kernel void k(global int *g, local int *l, int n) {
    local int sum = 0;
    constant int derived = n;
    int *p = g;
    l = (local int *)g;
    table[0] = 2;
    g[0] = g == l;
    global int whole;
    vstore2((int2)(1), 0, table);
}

//! error 2: "counter" is outside any function, so it must be declared constant; pass data that changes as a kernel argument
//! error 4: constant "unset" needs an initialiser
//! error 5: local variable "cell" must be declared in a kernel; declare it there and pass a pointer
//! error 5: "calls" cannot be static inside a function; for a table, declare it constant
//! error 6: kernel "returns" must return void; write its results through a global pointer
//! error 6: kernel parameter "data" must point to global, constant or local memory; write "global float *"
//! error 6: kernel parameter "flag" cannot be bool, whose size the host does not know; use int
//! error 6: kernel parameter "rows" cannot be a pointer to a pointer; pass one flat buffer and index it, or use shared virtual memory with -cl-std=CL2.0
//! error 9: local variable "sum" cannot have an initialiser; let one work-item assign it, then call barrier
//! error 10: constant "derived" must be initialised with values that are known while compiling
//! error 11: the initial value points to global memory, but a pointer to private memory is needed; declare that pointer "global int *", or copy the data
//! error 12: a cast cannot turn a pointer to global memory into a pointer to local memory; cast to "global int *"
//! error 13: "table" is in constant memory, so it cannot be changed
//! error 14: '==' cannot be applied to global int * and local int *; they point to different address spaces
//! error 15: variable "whole" cannot be global: only what a pointer points to can be
//! error 16: no form of vstore2 takes (int2, int, constant int *)
