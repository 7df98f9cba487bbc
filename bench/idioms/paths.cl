// Monte Carlo paths of an Asian option, with a 64-bit generator and the Box-Muller transform.
float uniform(ulong *s) {
    ulong old = *s;
    *s = old * 6364136223846793005ul + 1442695040888963407ul;
    uint x = ((old >> 18) ^ old) >> 27;
    return (rotate(x, 32 - (uint)(old >> 59)) >> 8) * 0x1p-24f + 0x1p-25f;
}
kernel void paths(global float *payoff, int steps) {
    ulong s = get_global_id(0) * 0x9e3779b97f4a7c15ul;
    float price = 100, mean = 0;
    for (int i = 0; i < steps; i++) {
        float r = sqrt(-2 * log(uniform(&s))), z = r * cos(6.2831853f * uniform(&s));
        price *= exp(0.0001f + 0.01f * z);
        mean += price;
    }
    payoff[get_global_id(0)] = fmax(mean / steps - 100, 0);
}
