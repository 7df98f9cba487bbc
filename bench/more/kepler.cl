// Solves Kepler's equation by Newton's method in double precision, and gives the distance from the focus.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void kepler(global const double *phase, global const double *shape, global double *radius) {
    size_t i = get_global_id(0);
    double mean = 2 * M_PI * phase[i], e = 0.8 * shape[i];
    double anomaly = mean;
    for (int round = 0; round < 20; round++) {
        double change = (anomaly - e * sin(anomaly) - mean) / (1 - e * cos(anomaly));
        anomaly -= change;
        if (fabs(change) < 1e-12)
            break;
    }
    radius[i] = 1 - e * cos(anomaly);
}
