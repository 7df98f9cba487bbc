// A work-item sees what it has written, and after a barrier what its group has.
kernel void update(read_write image2d_t plane, int fence) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    for (int i = 0; i < 3; i++) write_imagei(plane, at, read_imagei(plane, at) + 10);
    work_group_barrier(fence ? CLK_IMAGE_MEM_FENCE : CLK_LOCAL_MEM_FENCE);
    int4 mirrored = read_imagei(plane, (int2)(get_image_width(plane) - 1 - at.x, at.y));
    work_group_barrier(CLK_IMAGE_MEM_FENCE);
    write_imagei(plane, at, mirrored);
}

kernel void rounded(read_write image1d_t line, global float *out) {
    write_imagef(line, 0, 0.5f);
    out[0] = read_imagef(line, 0).x * 255;
    out[1] = read_imagef(line, 2).x;
}

//! options -cl-std=CL3.0
//! run update global=4,2 local=4,1
//! arg plane image=R,SIGNED_INT32,4x2 = 0..7
//! arg fence = 1
//! want plane = 33 32 31 30 37 36 35 34
//! run update global=4,2 local=4,1 checks=all
//! arg plane image=R,SIGNED_INT32,4x2 = 0..7
//! arg fence = 0
//! finding 4: data-race
//! run rounded global=1
//! arg line image=R,UNORM_INT8,2 = 1 2
//! arg out = 0 9
//! want out within=1e-6 = 128 0
//! finding 14: image-bounds
