// Intel's sub-group functions: cl_intel_subgroups, with its forms for char, short, long and local memory.

//@ intel_sub_group_broadcast; T=char uchar short ushort
$T f($T x, uint lane) { return sub_group_broadcast(x, lane); }

//@ intel_sub_group_$S_$K; S=reduce scan_inclusive scan_exclusive; K=add min max; T=char uchar short ushort
$T f($T x) { return sub_group_$S_$K(x); }

//@ intel_sub_group_shuffle; T=numbers; N=- widths
$T$N f($T$N x, uint lane) { return sub_group_non_uniform_broadcast(x, lane); }

//@ intel_sub_group_shuffle_xor; T=numbers; N=- widths
$T$N f($T$N x, uint mask) { return intel_sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }

// A lane of two sub-groups' values, laid end to end.
//@ __value_in_pair; T=numbers; N=- widths
$T$N f($T$N first, $T$N second, uint lane) {
    uint size = get_max_sub_group_size(), wrapped = lane < size ? lane : lane - size;
    if ((size & (size - 1)) == 0) wrapped = lane & (size - 1); // which a device may know for each lane
    first = intel_sub_group_shuffle(first, wrapped);
    second = intel_sub_group_shuffle(second, wrapped);
    return lane < size ? first : second;
}

//@ intel_sub_group_shuffle_down; T=numbers; N=- widths
$T$N f($T$N current, $T$N next, uint delta) { return __value_in_pair(current, next, get_sub_group_local_id() + delta); }

//@ intel_sub_group_shuffle_up; T=numbers; N=- widths
$T$N f($T$N previous, $T$N current, uint delta) {
    return __value_in_pair(previous, current, get_max_sub_group_size() + get_sub_group_local_id() - delta);
}

// A block in memory has a row for each component, and an element of the row for each lane.
//@ __block_index
ulong f(uint row) { return row * get_max_sub_group_size() + get_sub_group_local_id(); }

//@ intel_sub_group_block_read$X; X:T=blocks; S=global local
$T f(const $S $T* p) { return p[__block_index(0)]; }

//@ intel_sub_group_block_read$X$N; X:T=blocks; S=global local; N=2 4 8 16
$T$N f(const $S $T* p) { return ($T$N)($list(p[__block_index(0x$i)])); }

//@ intel_sub_group_block_write$X; X:T=blocks; S=global local
void f($S $T* p, $T x) { p[__block_index(0)] = x; }

//@ intel_sub_group_block_write$X$N; X:T=blocks; S=global local; N=2 4 8 16
void f($S $T* p, $T$N x) { $each(p[__block_index(0x$i)] = x.s$i;) }

// A block in an image has a row for each component too. Its x is in bytes, and its pixels are not converted.
//@ __block_place
int2 f(int2 start, int bytes, int row) { return start + (int2)(bytes * (int)get_sub_group_local_id(), row); }

//@ __image_bits; T=uchar ushort uint; A=read_only read_write
$T f($A image2d_t image, int2 at, $T unused) { return __ir_readbits$bits(image, at).x; }

//@ __image_bits; A=read_only read_write
ulong f($A image2d_t image, int2 at, ulong unused) {
    return upsample(__image_bits(image, at + (int2)(4, 0), 0u), __image_bits(image, at, 0u));
}

//@ __set_image_bits; T=uchar ushort uint; A=write_only read_write
void f($A image2d_t image, int2 at, $T x) { __ir_writebits$bits(image, at, (uint4)((uint)x, 0, 0, 0)); }

//@ __set_image_bits; A=write_only read_write
void f($A image2d_t image, int2 at, ulong x) {
    __set_image_bits(image, at, (uint)x);
    __set_image_bits(image, at + (int2)(4, 0), (uint)(x >> 32));
}

//@ intel_sub_group_block_read$X; X:T=blocks; A=read_only read_write
$T f($A image2d_t image, int2 start) { return __image_bits(image, __block_place(start, sizeof($T), 0), ($T)0); }

//@ intel_sub_group_block_read$X$N; X:T=blocks; A=read_only read_write; N=2 4 8 16
$T$N f($A image2d_t image, int2 start) {
    return ($T$N)($list(__image_bits(image, __block_place(start, sizeof($T), 0x$i), ($T)0)));
}

//@ intel_sub_group_block_write$X; X:T=blocks; A=write_only read_write
void f($A image2d_t image, int2 start, $T x) { __set_image_bits(image, __block_place(start, sizeof x, 0), x); }

//@ intel_sub_group_block_write$X$N; X:T=blocks; A=write_only read_write; N=2 4 8 16
void f($A image2d_t image, int2 start, $T$N x) {
    $each(__set_image_bits(image, __block_place(start, sizeof($T), 0x$i), x.s$i);)
}
