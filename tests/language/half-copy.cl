// Moving a half changes none of its bits, even those of a signalling NaN.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void swap(global const half2 *in, global half2 *out) {
    out[get_global_id(0)] = in[get_global_id(0)].yx;
}

//! run global=2
//! arg in as=ushort = 31745 15360 64513 32256
//! arg out as=ushort = 4*0
//! want out as=ushort = 15360 31745 32256 64513
