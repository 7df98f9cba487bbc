// Bytes that saturate, by themselves and as components.
kernel void bytes(global const uchar *in, global uchar *out, global uchar4 *quads) {
    int i = get_global_id(0);
    out[i] = min(in[i] + in[i + 64], 255);
    if (i < 16) quads[i] = vload4(i, in) > (uchar)120 ? (uchar4)255 : sub_sat(vload4(i, in), (uchar4)100);
}

//! run global=64
//! arg in = 70..197
//! arg out = 64*0
//! arg quads = 64*0
//! want out = 204 206 208 210 212 214 216 218 220 222 224 226 228 230 232 234 236 238 240 242 244 246 248 250 252 254
//!   38*255
//! want quads = 31*0 1..20 13*255
