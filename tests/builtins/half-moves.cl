// A half that is only moved, chosen or shuffled keeps its bits, even those of a signalling NaN.
half either(half a, half b, int first) { return first ? a : b; }

kernel void k(global const half *in, global half *out) {
    int me = get_local_id(0);
    half x = in[me], y = 1;
    for (int i = 0; i < me; i++) y = either(in[i], y, i != 1);
    out[me] = y;
    if (me != 2) x = sub_group_shuffle_xor(x, me < 2);
    out[4 + me] = x;
}

//! run global=4 local=4
//! arg in as=ushort = 0x7c01 0x4000 0xfd00 0x7e01
//! arg out as=ushort = 8*0
//! want out as=ushort = 0x3c00 0x7c01 0x7c01 0xfd00  0x4000 0x7c01 0xfd00 0x7e01
