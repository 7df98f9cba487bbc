// The race is reported ahead of the unset value that it leads to.
kernel void k(global int *out, local int *part) {
    int i = get_local_id(0);
    part[i] = i;
    out[i] = part[255 - i];
}

kernel void pixels(write_only image2d_t image) {
    write_imagei(image, (int2)(get_global_id(0) / 2 + 1, 1), (int4)(get_global_id(0)));
}

//! run k global=256 local=256 checks=all
//! arg out = 256*0
//! arg part = local:1024
//! finding 4: data-race: write at index 0 of local argument "part" races with a read by another work-item
//! note put barrier(CLK_LOCAL_MEM_FENCE) between the two
//! finding 5: uninitialized

//! run pixels global=2 checks=all
//! arg image image=RGBA,SIGNED_INT8,2x2 = 0
//! finding 9: data-race: write at (1, 1) of image "image" races with a write
