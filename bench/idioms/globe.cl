// Distances on a sphere, in doubles.
kernel void globe(global const double2 *a, global double *d) {
    double2 p = a[get_global_id(0)];
    double h = pow(sin((p.x - 0.8) / 2), 2) + cos(p.x) * cos(0.8) * pow(sin((p.y - 0.1) / 2), 2);
    d[get_global_id(0)] = 12742 * atan2(sqrt(h), sqrt(1 - h));
}
