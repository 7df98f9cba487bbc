// Sixteen independent components, with more values live than there are registers.
kernel void strands(global uint16 *data) {
    uint16 x = data[get_global_id(0)], y = x * x, z = y * x, w = z * y;
    x = (x + y) * y;
    y = (x ^ y) * x.sfedcba9876543210;
    data[get_global_id(0)] = ((x + y) * y ^ w ^ z) % 1000;
}

//! run global=3
//! arg data = 0..47
//! want data = 0 472 680 432 312 624 536 848 264 544 872 736 360 64 592 672 104 216 200 160 24 360 160 72 72 808 0 40
//!   144 80 872 656 568 400 480 776 504 512 664 336 536 976 24 336 344 480 224 240
