// The work-group collectives. Work-items hand in their values through local memory, a chunk of 256 at a time, and the
// first 16 each combine a part of the chunk. That suits vector lanes and warps alike, and needs little memory.

// The chunk, with a gap after each 16 so that a GPU finds the starts of a scan's rows in different banks.
//@ __group_cells
local ulong* f() {
    local ulong values[272];
    return values;
}

// These are written only after a collective's first barrier, so they may be read after its last.
//@ __group_partials
local ulong* f() {
    local ulong partials[16];
    return partials;
}

//@ __group_size
uint f() { return (uint)(get_local_size(0) * get_local_size(1) * get_local_size(2)); }

//@ __combine_add; T=numbers
$T f($T a, $T b) { return a + b; }

//@ __combine_$K; K=min max; T=integers
$T f($T a, $T b) { return $K(a, b); }

//@ __combine_$K; K=min max; T=floats half
$T f($T a, $T b) { return f$K(a, b); }

// The argument only gives the type.
//@ __identity_add; T=numbers
$T f($T x) { return 0; }

//@ __identity_min; T=integers
$T f($T x) { return $max; }

//@ __identity_max; T=integers
$T f($T x) { return $min; }

//@ __identity_min; T=floats half
$T f($T x) { return $inf; }

//@ __identity_max; T=floats half
$T f($T x) { return -$inf; }

//@ __group_reduce_$K; K=add mul min max and or xor; T=collected
$T f($T x) {
    local $T *cells = (local $T*)__group_cells(), *partials = (local $T*)__group_partials();
    uint me = (uint)get_local_linear_id(), size = __group_size();
    $T total = __identity_$K(x);
    for (uint first = 0; first < size; first += 256) {
        uint count = min(size - first, 256u);
        if (size <= 256 || me - first < 256) cells[me & 255] = x;
        barrier(1);
        if (me < 16) {
            $T partial = __identity_$K(x);
            for (uint row = 0; row < count; row += 16)
                if (count % 16 == 0 || row + me < count) partial = __combine_$K(partial, cells[row + me]);
            partials[me] = partial;
        }
        barrier(1);
        for (uint i = 0; i < min(size, 16u); i++) total = __combine_$K(total, partials[i]);
    }
    return total;
}

//@ __group_scan_exclusive_$K; K=add mul min max and or xor; T=collected
$T f($T x) {
    local $T *cells = (local $T*)__group_cells(), *partials = (local $T*)__group_partials();
    uint me = (uint)get_local_linear_id(), size = __group_size(), row = me >> 4 & 15, cell = (me & 255) + row;
    $T total = __identity_$K(x), before = total;
    for (uint first = 0; first < size; first += 256) {
        uint count = min(size - first, 256u);
        int isInChunk = size <= 256 || me - first < 256;
        if (isInChunk) cells[cell] = x;
        barrier(1);
        if (me < 16) {
            $T partial = __identity_$K(x);
            for (uint i = 0; i < 16; i++) {
                if (16 * me + i >= count) continue;
                $T next = cells[17 * me + i];
                cells[17 * me + i] = partial;
                partial = __combine_$K(partial, next);
            }
            partials[me] = partial;
        }
        barrier(1);
        $T rows = total;
        for (uint i = 0; i < min(size, 16u); i++) {
            rows = i == row ? total : rows;
            total = __combine_$K(total, partials[i]);
        }
        if (isInChunk) before = __combine_$K(rows, cells[cell]);
        barrier(1);
    }
    return before;
}

//@ __group_scan_inclusive_$K; K=add mul min max and or xor; T=collected
$T f($T x) { return __combine_$K(__group_scan_exclusive_$K(x), x); }

//@ work_group_$S_$K; since 200; S=reduce scan_inclusive scan_exclusive; K=add mul min max; T=collected
$T f($T x) { return __group_$S_$K(x); }

//@ work_group_$S_$K; since 200; S=reduce scan_inclusive scan_exclusive; K=and or xor; T=int uint long ulong
$T f($T x) { return __group_$S_$K(x); }

//@ work_group_all; since 200
int f(int holds) { return work_group_reduce_min(holds != 0); }

//@ work_group_any; since 200
int f(int holds) { return work_group_reduce_max(holds != 0); }

//@ work_group_broadcast; since 200; T=collected
$T f($T value, ulong x, ulong y, ulong z) {
    local $T* cell = (local $T*)__group_cells();
    if (get_local_id(0) == x & get_local_id(1) == y & get_local_id(2) == z) *cell = value;
    barrier(1);
    value = x < get_local_size(0) & y < get_local_size(1) & z < get_local_size(2) ? *cell : ($T)0;
    barrier(1);
    return value;
}

//@ work_group_broadcast; since 200; T=collected
$T f($T value, ulong x, ulong y) { return work_group_broadcast(value, x, y, 0ul); }

//@ work_group_broadcast; since 200; T=collected
$T f($T value, ulong x) { return work_group_broadcast(value, x, 0ul, 0ul); }
