// Moving a half changes none of its bits, even those of a signalling NaN.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void swap(global const half2 *in, global half2 *out) {
    out[get_global_id(0)] = in[get_global_id(0)].yx;
}

half same(half x) { return x; }

kernel void carry(global const half *in, global half *out, int turns) {
    int i = get_global_id(0);
    half2 pair = vload2(i, in);
    for (int turn = 0; turn < turns + i; turn++) pair = (half2)(same(pair.y), pair.x);
    vstore2(i ? pair : -pair, i, out);
}

// A negative zero is false, though its bits are not zero.
kernel void truth(global const half *in, global int *out) {
    int i = get_global_id(0);
    out[i] = (in[i] ? 1 : 0) + 2 * !in[i] + 4 * (bool)in[i] - 8 * ((half2)in[i] && (half2)1).x;
}

//! run swap global=2
//! arg in as=ushort = 31745 15360 64513 32256
//! arg out as=ushort = 4*0
//! want out as=ushort = 15360 31745 32256 64513

//! run carry global=2
//! arg in as=ushort = 31745 15360 64513 32256
//! arg out as=ushort = 4*0
//! arg turns = 2
//! want out as=ushort = 64513 48128 32256 64513

//! run truth global=3
//! arg in as=ushort = 32768 1 31745
//! arg out = 3*0
//! want out = 2 13 13
