// Lanes that stay close together, at every alignment, in either order, and up to the end of the buffers.
kernel void near(global const uchar *bytes, global const float *floats, global int *out, float scale, int from) {
    constant short table[7] = {-3, 1, 4, -1, 5, 9, -2};
    int i = get_global_id(0), j = (int)(i * scale) + from;
    out[i] = 0;
    if (i % 5 == 0) return;
    uchar3 three = vload3(0, bytes + j);
    char4 four = vload4(0, (global const char *)bytes + j);
    out[i] = bytes[j] + 2 * three.x + 3 * three.z + four.y - four.w + table[bytes[j] % 7] + (int)floats[j / 2] +
             ((global const short *)bytes)[j / 2];
}

//! run global=37
//! arg bytes = 100..199
//! arg floats = 0..49
//! arg out = 37*0
//! arg scale = 2.6
//! arg from = 3
//! want out = 0 27617 28667 29204 29729 0 31301 31840 32368 33664 0 -31056 -30016 -29491 -28959 0 -27377 -26852 -26318
//!   -25265 0 -24215 -23168 -22638 -22101 0 -20527 -19989 -19474 -18424 0 -17362 -16310 -15790 -15251 0 -13683

//! run global=37
//! arg bytes = 100..199
//! arg floats = 0..49
//! arg out = 37*0
//! arg scale = -0.7
//! arg from = 40
//! want out = 0 -28439 -28959 -28954 -28954 0 -29491 -29491 -30007 -30016 0 -30541 -30546 -31056 -31056 0 -31593 -31593
//!   -31594 33418 0 33664 33144 32893 32893 0 32356 32356 31840 31831 0 31306 31301 30791 30791 0 30254
