// A NaN is reported where it was made from numbers, if it reaches global memory.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void made(global float *out, float zero, float huge) {
    out[0] = zero / zero;
    out[1] = huge - huge;
    out[2] = huge * zero + 1;
    out[3] = sqrt(zero - 1);
    float angle = acos(zero + 2);
    out[4] = exp(-fabs(angle) * 2);
    out[5] = sin(angle);
}

kernel void stored(global float *out, global const int *pick, local float *shared) {
    int i = get_local_id(0);
    float own[4] = {1, 2, 3, 4};
    own[pick[i]] = log(0.5f - i);
    shared[i] = own[pick[i]];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[3 - i];
}

kernel void narrowed(global half *halves, global double *doubles, global int *sum, float zero) {
    vstore_half(zero / zero, 0, halves);
    halves[1] = sqrt((half)zero - 1);
    *doubles = fmod(1, zero);
    atomic_xchg(sum, as_int(zero / zero));
}

kernel void fine(global float *out, global int *bits, float zero, float given) {
    float made = zero / zero, own[2] = {made, made};
    own[*bits] = given;
    out[0] = given * 2 + exp(given);
    out[1] = NAN + zero;
    out[2] = isnan(made) ? given : made;
    out[3] = fmax(made, zero) + given;
    out[4] = own[*bits];
    out[5] = pow(made, zero) + fract(1 / zero, own) + normalize((float2)zero).x;
    out[6] = zero / zero; // kiln:allow nan
    *bits = as_uint(made) >> 23;
}

//! run made global=1 checks=all strict
//! arg out = 6*0
//! arg zero = 0
//! arg huge = inf
//! finding 5: nan: zero is divided by zero, or an infinity by an infinity, and the NaN reaches buffer "out"
//! finding 6: nan: an infinity is subtracted from itself
//! finding 7: nan: an infinity is multiplied by zero
//! finding 8: nan: sqrt is given numbers for which it has no value
//! finding 9: nan: acos is given numbers
//! note work-item 0 in group 0; 2 stores in all

//! run made global=1
//! arg out = 6*0
//! arg zero = 0
//! arg huge = inf
//! want out = 6*nan

//! run stored global=4 local=4 checks=all strict
//! arg out = 4*0
//! arg pick = 2 0 3 1
//! arg shared = local:16
//! finding 17: nan: log is given numbers
//! note work-item 0 in group 0; 3 stores in all

//! run narrowed global=1 checks=all strict
//! arg halves as=ushort = 0 0
//! arg doubles = 0
//! arg sum = 0
//! arg zero = 0
//! finding 24: nan: zero is divided by zero
//! finding 25: nan: sqrt
//! finding 26: nan: fmod
//! finding 27: nan: zero is divided by zero

//! run fine global=1 checks=all strict
//! arg out = 7*0
//! arg bits = 1
//! arg zero = 0
//! arg given = nan
//! want out = 5*nan 1 nan
