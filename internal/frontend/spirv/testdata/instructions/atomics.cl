// Orders and scopes reach the race check, also where they are arguments, as in unoptimised SYCL.
#include "check.h"

enum { DEVICE = 1, GROUP };
enum { RELAXED, ACQUIRE = 2, RELEASE = 4, GLOBAL = 0x200 };
OP int __spirv_AtomicLoad(int *, int, int);
OP void __spirv_AtomicStore(int *, int, int, int);
OP long __spirv_AtomicCompareExchange(long *, int, int, int, long, long);
OP long __spirv_AtomicISub(long *, int, int, long);
OP long __spirv_AtomicIDecrement(long *, int, int);
OP double __spirv_AtomicFAddEXT(double *, int, int, double);

void pass(int *data, int *flag, int scope, int release, int acquire) {
    if (get_group_id(0) == 0) {
        data[0] = 7;
        __spirv_AtomicStore(flag, scope, GLOBAL | release, 1);
    } else {
        while (!__spirv_AtomicLoad(flag, scope, GLOBAL | acquire)) {}
        data[1] = data[0];
    }
}

kernel void ordered(global int *data, global int *flag) { pass(data, flag, DEVICE, RELEASE, ACQUIRE); }
kernel void relaxed(global int *data, global int *flag) { pass(data, flag, DEVICE, RELAXED, RELAXED); }
kernel void narrow(global int *flag) { __spirv_AtomicStore((int *)flag, GROUP, RELAXED, 1); }

kernel void values(global long *x, global double *sum) {
    long *p = x;
    x[1] = __spirv_AtomicCompareExchange(p, DEVICE, RELAXED, RELAXED, 1L, 2L);
    x[2] = __spirv_AtomicCompareExchange(p, DEVICE, RELAXED, RELAXED, 20L, 10L);
    x[3] = __spirv_AtomicISub(p, DEVICE, RELAXED, 5L);
    x[4] = __spirv_AtomicIDecrement(p, DEVICE, RELAXED);
    __spirv_AtomicFAddEXT((double *)sum, DEVICE, RELAXED, 0.25);
}

//! options -cl-std=CL2.0
//! run ordered global=2 local=1
//! arg data = 0 0
//! arg flag = 0
//! want data = 7 7

//! run relaxed global=2 local=1 checks=all
//! arg data = 0 0
//! arg flag = 0
//! finding 15: data-race

//! run narrow global=2 local=1 checks=all
//! arg flag = 0
//! finding 25: data-race

//! run values global=1
//! arg x = 10 4*0
//! arg sum = 1
//! want x = 14 10 10 20 15
//! want sum = 1.25
