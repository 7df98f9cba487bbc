// The atomic operations and fences of OpenCL C 2.0, which have a memory order and a scope, and those of
// cl_ext_float_atomics. A form that leaves out the order or the scope calls the one that has both.

//@ atomic_init; since 200; T=atomics
void f(volatile atomic_$T* p, $T x) { *($T*)p = x; }

//@ atomic_load_explicit; since 200; T=atomics
$T f(volatile atomic_$T* p, memory_order order, memory_scope scope) { return __ir_atomic_load(p, 0, order, 0, scope); }

//@ atomic_load_explicit; since 200; T=atomics
$T f(volatile atomic_$T* p, memory_order order) { return $name(p, order, memory_scope_device); }

//@ atomic_load; since 200; T=atomics
$T f(volatile atomic_$T* p) { return $name_explicit(p, memory_order_seq_cst, memory_scope_device); }

//@ atomic_store_explicit; since 200; T=atomics
void f(volatile atomic_$T* p, $T x, memory_order order, memory_scope scope) {
    __ir_atomic_store(p, x, order, 0, scope);
}

//@ atomic_store_explicit; since 200; T=atomics
void f(volatile atomic_$T* p, $T x, memory_order order) { $name(p, x, order, memory_scope_device); }

//@ atomic_store; since 200; T=atomics
void f(volatile atomic_$T* p, $T x) { $name_explicit(p, x, memory_order_seq_cst, memory_scope_device); }

//@ atomic_exchange_explicit; since 200; T=atomics
$T f(volatile atomic_$T* p, $T x, memory_order order, memory_scope scope) {
    return __ir_atomic_xchg(p, x, order, 0, scope);
}

//@ atomic_fetch_$K_explicit; since 200; K=add and or xor; T=int uint long ulong
$T f(volatile atomic_$T* p, $T x, memory_order order, memory_scope scope) {
    return __ir_atomic_$K(p, x, order, 0, scope);
}

//@ atomic_fetch_$K_explicit; since 200; K=min max; T=int uint long ulong
$T f(volatile atomic_$T* p, $T x, memory_order order, memory_scope scope) {
    return __ir_atomic_$K$s(p, x, order, 0, scope);
}

//@ atomic_fetch_sub_explicit; since 200; T=atomics
$T f(volatile atomic_$T* p, $T x, memory_order order, memory_scope scope) {
    return atomic_fetch_add_explicit(p, -x, order, scope);
}

// The first guess is zero and not a load, so that a place out of bounds is reported once. The CPU makes one update of
// the whole loop.
//@ atomic_fetch_add_explicit; since 200; T=floats
$T f(volatile atomic_$T* p, $T x, memory_order order, memory_scope scope) {
    $U guess, seen = 0;
    do {
        guess = seen;
        seen = __ir_atomic_cmpxchg((volatile $U*)p, guess, as_$U(as_$T(guess) + x), order, 0, scope);
    } while (seen != guess);
    return as_$T(seen);
}

//@ atomic_fetch_$K_explicit; since 200; K=min max; T=floats
$T f(volatile atomic_$T* p, $T x, memory_order order, memory_scope scope) {
    $U guess, seen = 0;
    do {
        guess = seen;
        seen = __ir_atomic_cmpxchg((volatile $U*)p, guess, as_$U(f$K(as_$T(guess), x)), order, 0, scope);
    } while (seen != guess);
    return as_$T(seen);
}

//@ atomic_$K_explicit; since 200; K=exchange fetch_add fetch_sub fetch_min fetch_max; T=atomics
$T f(volatile atomic_$T* p, $T x, memory_order order) { return $name(p, x, order, memory_scope_device); }

//@ atomic_$K; since 200; K=exchange fetch_add fetch_sub fetch_min fetch_max; T=atomics
$T f(volatile atomic_$T* p, $T x) { return $name_explicit(p, x, memory_order_seq_cst, memory_scope_device); }

//@ atomic_fetch_$K_explicit; since 200; K=and or xor; T=int uint long ulong
$T f(volatile atomic_$T* p, $T x, memory_order order) { return $name(p, x, order, memory_scope_device); }

//@ atomic_fetch_$K; since 200; K=and or xor; T=int uint long ulong
$T f(volatile atomic_$T* p, $T x) { return $name_explicit(p, x, memory_order_seq_cst, memory_scope_device); }

// A private variable is written on success too, with the bits that it has. None can tell, and the caller's loop then
// plainly retries with what it last saw.
//@ atomic_compare_exchange_$K_explicit; since 200; K=strong weak; T=atomics
bool f(volatile atomic_$T* p, $T* expected, $T x, memory_order success, memory_order failure, memory_scope scope) {
    $U guess = as_$U(*expected), seen = __ir_atomic_cmpxchg((volatile $U*)p, guess, as_$U(x), success, failure, scope);
    if (get_fence(expected) == 0 | seen != guess)
        *expected = as_$T(seen);
    return seen == guess;
}

//@ atomic_compare_exchange_$K_explicit; since 200; K=strong weak; T=atomics
bool f(volatile atomic_$T* p, $T* expected, $T x, memory_order success, memory_order failure) {
    return $name(p, expected, x, success, failure, memory_scope_device);
}

//@ atomic_compare_exchange_$K; since 200; K=strong weak; T=atomics
bool f(volatile atomic_$T* p, $T* expected, $T x) {
    return $name_explicit(p, expected, x, memory_order_seq_cst, memory_order_seq_cst, memory_scope_device);
}

//@ atomic_flag_test_and_set_explicit; since 200
bool f(volatile atomic_flag* p, memory_order order, memory_scope scope) {
    return __ir_atomic_xchg(p, 1, order, 0, scope);
}

//@ atomic_flag_test_and_set_explicit; since 200
bool f(volatile atomic_flag* p, memory_order order) { return $name(p, order, memory_scope_device); }

//@ atomic_flag_test_and_set; since 200
bool f(volatile atomic_flag* p) { return $name_explicit(p, memory_order_seq_cst, memory_scope_device); }

//@ atomic_flag_clear_explicit; since 200
void f(volatile atomic_flag* p, memory_order order, memory_scope scope) { __ir_atomic_store(p, 0, order, 0, scope); }

//@ atomic_flag_clear_explicit; since 200
void f(volatile atomic_flag* p, memory_order order) { $name(p, order, memory_scope_device); }

//@ atomic_flag_clear; since 200
void f(volatile atomic_flag* p) { $name_explicit(p, memory_order_seq_cst, memory_scope_device); }

// A work-item always sees its own writes, even to an image.
//@ atomic_work_item_fence; since 200
void f(uint flags, memory_order order, memory_scope scope) {
    if (scope != memory_scope_work_item)
        __ir_fence(flags, order, scope);
}

//@ work_group_barrier; since 200
void f(uint flags, memory_scope scope) {
    bool isWide = (flags & 2) != 0 & (scope == memory_scope_device | scope == memory_scope_all_devices);
    if (isWide)
        __ir_fence(flags, memory_order_release, memory_scope_device);
    barrier(flags);
    if (isWide)
        __ir_fence(flags, memory_order_acquire, memory_scope_device);
}
