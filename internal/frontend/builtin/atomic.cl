// The atomic operations and fences of OpenCL C 1.2. The extensions' atom_ names mean the same as the atomic_ ones.

//@ atomic_$K atom_$K; K=add and or xor xchg; T=int uint long ulong; A=global local
$T f(volatile $A $T* p, $T x) { return __ir_atomic_$K(p, x); }

//@ atomic_$K atom_$K; K=min max; T=int uint long ulong; A=global local
$T f(volatile $A $T* p, $T x) { return __ir_atomic_$K$s(p, x); }

//@ atomic_sub atom_sub; T=int uint long ulong; A=global local
$T f(volatile $A $T* p, $T x) { return __ir_atomic_add(p, -x); }

//@ atomic_inc atom_inc; T=int uint long ulong; A=global local
$T f(volatile $A $T* p) { return __ir_atomic_add(p, ($T)1); }

//@ atomic_dec atom_dec; T=int uint long ulong; A=global local
$T f(volatile $A $T* p) { return __ir_atomic_add(p, ($T)-1); }

//@ atomic_cmpxchg atom_cmpxchg; T=int uint long ulong; A=global local
$T f(volatile $A $T* p, $T expected, $T x) { return __ir_atomic_cmpxchg(p, expected, x); }

//@ atomic_xchg atom_xchg; A=global local
float f(volatile $A float* p, float x) { return as_float(__ir_atomic_xchg((volatile $A int*)p, as_int(x))); }

// No scope makes this a full fence towards all groups, which programs in OpenCL C 1.2 count on.
//@ mem_fence read_mem_fence write_mem_fence
void f(uint flags) { __ir_fence(flags, memory_order_seq_cst, 0); }
