// Vector loads and stores, and copies that a whole group makes.

//@ vload$N; N=widths; T=numbers
$T$N f(ulong offset, const $T* p) { return __ir_vload(p + offset * $N, $N); }

//@ vstore$N; N=widths; T=numbers
void f($T$N v, ulong offset, $T* p) { __ir_vstore(v, p + offset * $N); }

//@ __from_half_bits; elementwise
float f(ushort bits) { return __ir_halftofloat((uint)bits); }

//@ vload_half
float f(ulong offset, const half* p) { return __from_half_bits(((const ushort*)p)[offset]); }

//@ vload_half$N; N=widths
float$N f(ulong offset, const half* p) { return __from_half_bits(__ir_vload((const ushort*)p + offset * $N, $N)); }

//@ vloada_half$N; N=- widths
float$N f(ulong offset, const half* p) { return __from_half_bits(((const ushort$N*)p)[offset]); }

//@ vstore_half$R; R=- modes; T=floats
void f($T x, ulong offset, half* p) { ((ushort*)p)[offset] = __half_bits$R(x); }

//@ vstore_half$N$R; N=widths; R=- modes; T=floats
void f($T$N v, ulong offset, half* p) { __ir_vstore(__half_bits$R(v), (ushort*)p + offset * $N); }

//@ vstorea_half$N$R; N=- 2 4 8 16; R=- modes; T=floats
void f($T$N v, ulong offset, half* p) { ((ushort$N*)p)[offset] = __half_bits$R(v); }

//@ vstorea_half3$R; R=- modes; T=floats
void f($T3 v, ulong offset, half* p) { __ir_vstore(__half_bits$R(v), (ushort*)p + offset * 4); }

// Each work-item copies its share at once, and waiting is a barrier.
//@ __copy; T=numbers; N=- widths
void f($T$N* to, ulong to_stride, const $T$N* from, ulong from_stride, ulong count) {
    ulong first = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    ulong items = get_local_size(0) * get_local_size(1) * get_local_size(2);
    for (ulong i = first; i < count; i += items) __move(to + i * to_stride, from + i * from_stride);
}

//@ __move; T=numbers; N=- 2 4 8 16
void f($T$N* to, const $T$N* from) { *to = *from; }

// The specification has vectors of three copied as vectors of four.
//@ __move; T=numbers
void f($T3* to, const $T3* from) { __ir_store_padded(*(const $T4*)from, ($T4*)to); }

//@ async_work_group_copy; T=numbers; N=- widths
event_t f(local $T$N* to, const global $T$N* from, ulong count, event_t event) {
    __copy(to, 1ul, from, 1ul, count);
    return event;
}

//@ async_work_group_copy; T=numbers; N=- widths
event_t f(global $T$N* to, const local $T$N* from, ulong count, event_t event) {
    __copy(to, 1ul, from, 1ul, count);
    return event;
}

//@ async_work_group_strided_copy; T=numbers; N=- widths
event_t f(local $T$N* to, const global $T$N* from, ulong count, ulong stride, event_t event) {
    __copy(to, 1ul, from, stride, count);
    return event;
}

//@ async_work_group_strided_copy; T=numbers; N=- widths
event_t f(global $T$N* to, const local $T$N* from, ulong count, ulong stride, event_t event) {
    __copy(to, stride, from, 1ul, count);
    return event;
}

//@ wait_group_events
void f(int count, event_t* events) { barrier(3); } // both fences

// A hint, which the processor's own prefetcher makes needless.
//@ prefetch; T=numbers; N=- widths
void f(const global $T$N* p, ulong count) {}
