// A float's whole part must fit the integer, unless the conversion saturates. mul24 and mad24 take 24 bits.
kernel void outside(global long *out, global const float *x, int wide) {
    out[0] = (int)x[0];
    out[1] = (uint)x[1];
    out[2] = (uchar)x[2];
    out[3] = (long)x[3];
    out[4] = convert_char_rtp(x[4]);
    out[5] = convert_short2((float2)x[5]).y;
    out[6] = mul24(wide, 2);
    out[7] = mad24(2u, 2u * wide, 0u);
}

kernel void saturated(global long *out, global const float *x) {
    out[0] = convert_int_sat(x[0]);
    out[1] = convert_uchar_sat_rte(x[0]);
    out[2] = convert_long_sat(x[1]);
    out[3] = convert_float_rtz((int)out[0]) > 0 && sin(x[0]) < 2 && exp(x[0]) > 0;
}

//! run outside global=1 checks=all strict
//! arg out = 8*0
//! arg x = 2147483648 -1 256 nan 127.5 -32769
//! arg wide = 8388608
//! finding 3: overflow: 2.1474836e+09 is converted to int, which cannot hold it
//! finding 4: overflow: -1 is converted to uint
//! finding 5: overflow: 256 is converted to uchar
//! finding 6: overflow: NaN is converted to long
//! finding 7: overflow: 128 is converted to char
//! finding 8: overflow: -32769 is converted to short
//! finding 9: overflow: mul24 multiplies 8388608 and 2, which do not both fit in 24 bits
//! finding 10: overflow: mad24 multiplies 2 and 16777216

//! run outside global=1 checks=all strict
//! arg out = 8*0
//! arg x = -2147483648 -0.9 255.9 1e18 126.5 -32768.5
//! arg wide = 8388607
//! want out = -2147483648 0 255 _ 127 -32768 16777214 33554428

//! run saturated global=1 checks=all strict
//! arg out = 4*0
//! arg x = 1e30 nan
//! want out = 2147483647 255 0 1
