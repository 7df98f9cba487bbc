#if !cl_intel_subgroups || !cl_intel_subgroups_short || !cl_intel_required_subgroup_size
#error the macros are in every version
#endif
#define EIGHT __attribute__((intel_reqd_sub_group_size(8))) kernel void

EIGHT shuffles(global int4 *out, global short2 *pairs) {
    int me = get_sub_group_local_id();
    out[me] = (int4)(intel_sub_group_shuffle(10 * me, 7 - me), intel_sub_group_shuffle_xor(10.0 * me, 2),
        intel_sub_group_shuffle_down(me, 100 + me, me), intel_sub_group_shuffle_up(-100L - me, (long)me, 3));
    short2 pair = (short2)(me, intel_sub_group_scan_exclusive_add((short)-me));
    pairs[me] = intel_sub_group_shuffle_down(pair, -pair, 1);
}

// Without a required size, a small group is all that a sub-group can be. With one, that is the greatest.
kernel void small(global int *out) {
    int me = get_local_id(0);
    out[me] = intel_sub_group_shuffle_down(me, 10 + me, 2) + 100 * get_max_sub_group_size();
}
EIGHT required(global int *out) { *out = get_max_sub_group_size() * 10 + get_sub_group_size(); }

EIGHT buffers(global const uint *in, global uint *out, global uchar *bytes) {
    local uint4 room[4];
    intel_sub_group_block_write2((local uint *)room, intel_sub_group_block_read2(in + 1).yx);
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    intel_sub_group_block_write_ul((global ulong *)out, intel_sub_group_block_read_ul((local ulong *)room));
    intel_sub_group_block_write_uc2(bytes, convert_uchar2(intel_sub_group_block_read_us2((global const ushort *)in)));
}

EIGHT words(read_only image2d_t in, int x, global uint *out) {
    intel_sub_group_block_write2(out, intel_sub_group_block_read2(in, (int2)(x, 1)));
}

EIGHT paint(write_only image2d_t out, int x) {
    ushort me = get_sub_group_local_id();
    intel_sub_group_block_write_us2(out, (int2)(x, -1), (ushort2)(9, 0x100 + me));
}

EIGHT wrong(global uint *data, int who) {
    int me = get_sub_group_local_id();
    if (who == 0 && me < 2) intel_sub_group_block_write(data, 1);
    if (who == 1) intel_sub_group_block_read2(data);
    if (who == 2) intel_sub_group_block_write(data + 1, 1);
    if (who == 3) intel_sub_group_block_read(data + me / 4);
    if (who == 4) data[me] = sub_group_broadcast(me, me);
}

__attribute__((reqd_work_group_size(8, 2, 1))) kernel void rows(global int *out) {
    if (get_local_id(0) == 0) out[get_local_id(1)] = intel_sub_group_shuffle((int)get_local_id(1) + 5, 0);
}

EIGHT strays(read_write image2d_t image, int who) {
    local uint4 room[4];
    if (who == 0) intel_sub_group_block_write(image, (int2)(2, 0), 1);
    if (who == 1) intel_sub_group_block_read(image, (int2)(1, get_local_id(0)));
    if (who == 2) intel_sub_group_block_read((local uint *)room + 1);
}

//! run strays global=8 local=8 checks=all
//! arg image image=R,UNSIGNED_INT32,9x1 = 0
//! arg who = 0
//! finding 53: misaligned: block write starts 2 bytes past a multiple of 4
//! run strays global=8 local=8 checks=all
//! arg image image=R,UNSIGNED_INT32,9x1 = 0
//! arg who = 1
//! finding 54: barrier-divergence: the sub-group's work-items do not all pass the same coordinate
//! run strays global=8 local=8 checks=all
//! arg image image=R,UNSIGNED_INT32,9x1 = 0
//! arg who = 2
//! finding 55: misaligned: block read starts 4 bytes past a multiple of 16
//! run rows global=8,2 local=8,2 checks=all
//! arg out = 0 0
//! want out = 5 6
//! run shuffles global=8 local=8
//! arg out = 32*0
//! arg pairs = 16*0
//! want out = 70 20 0 -105  60 30 2 -106  50 0 4 -107  40 10 6 0  30 60 100 1  20 70 102 2  10 40 104 3  0 50 106 4
//! want pairs = 1 0  2 -1  3 -3  4 -6  5 -10  6 -15  7 -21  0 0
//! run small global=3 local=3 checks=all
//! arg out = 3*0
//! want out = 302 310 311
//! run required global=3 local=3 checks=safe
//! arg out = 0
//! want out = 83
//! run buffers global=8 local=8
//! arg in = 0..16
//! arg out = 16*0
//! arg bytes = 16*9
//! want out = 9..16 1..8
//! want bytes = 0 0 1 0 2 0 3 0 4 0 5 0 6 0 7 0
//! run words global=8 local=8
//! arg in image=R,UNSIGNED_INT32,5x2 = 1..10
//! arg x = -4
//! arg out = 16*0
//! want out = 6 6 7 8 9 10 10 10  6 6 7 8 9 10 10 10
//! run words global=8 local=8
//! arg in image=R,UNSIGNED_INT8,33x3 = 0..98
//! arg x = 1
//! arg out = 16*0
//! want out = 0x25242322 6*_ 0x41403f3e 0x46454443 6*_ 0x6261605f
//! run words global=8 local=8
//! arg in image=R,UNSIGNED_INT8,33x3 = 0..98
//! arg x = 2
//! arg out = 16*0
//! finding 30: image-bounds: read at (33, 1) is outside image "in" (33 x 3)
//! run paint global=8 local=8
//! arg out image=RGBA,UNSIGNED_INT8,3x2 = 0
//! arg x = 4
//! want out = 0 0 0 0 0 1 1 1 2 1 3 1 12*0
//! run wrong global=8 local=8
//! arg data = 12*0
//! arg who = 0
//! finding 40: barrier-divergence: only 2 of the sub-group's 8 work-items
//! run wrong global=8 local=8
//! arg data = 12*0
//! arg who = 1
//! finding 41: out-of-bounds: read at index 12
//! run wrong global=8 local=8 checks=all
//! arg data = 12*0
//! arg who = 2
//! finding 42: misaligned: block write starts 4 bytes past a multiple of 16
//! run wrong global=8 local=8 checks=all
//! arg data = 12*0
//! arg who = 3
//! finding 43: barrier-divergence: the sub-group's work-items do not all pass the same pointer
//! run wrong global=8 local=8 checks=all
//! arg data = 12*0
//! arg who = 4
//! finding 44: barrier-divergence: the sub-group's work-items do not all pass the same lane
