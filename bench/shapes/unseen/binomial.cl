// Prices American options on a binomial lattice, in a private array.
#define STEPS 96
kernel void binomial(global const float *spots, global const float *strikes, global float *prices, float up, float p) {
    int id = get_global_id(0);
    float value[STEPS + 1], strike = strikes[id] + 0.5f, lowest = (spots[id] + 0.5f) * pown(up, -STEPS);
    float price = lowest;
    for (int i = 0; i <= STEPS; i++, price *= up * up) value[i] = fmax(strike - price, 0.0f);
    for (int step = STEPS; step > 0; step--) {
        price = lowest *= up;
        for (int i = 0; i < step; i++, price *= up * up)
            value[i] = fmax(0.999f * (p * value[i + 1] + (1 - p) * value[i]), strike - price);
    }
    prices[id] = value[0];
}
