// Tomography: each pixel sums what it casts on each projection, interpolated between two detectors.
kernel void backproject(global const float *sinogram, global float *slice, int angles, int detectors) {
    int x = get_global_id(0), y = get_global_id(1), side = get_global_size(0);
    float sum = 0;
    for (int a = 0; a < angles; a++) {
        float angle = a * M_PI_F / angles;
        float t = (x - side / 2) * cos(angle) + (y - side / 2) * sin(angle) + detectors / 2;
        int i = (int)floor(t);
        if (i >= 0 && i + 1 < detectors)
            sum += mix(sinogram[a * detectors + i], sinogram[a * detectors + i + 1], t - i);
    }
    slice[y * side + x] = sum;
}
