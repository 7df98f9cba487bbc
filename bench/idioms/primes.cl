// The Miller-Rabin test, with a modulus for each work-item.
uint power(uint b, uint e, uint m) {
    ulong r = 1, x = b;
    for (; e; e >>= 1) {
        if (e & 1) r = r * x % m;
        x = x * x % m;
    }
    return r;
}
constant uint bases[3] = {2, 7, 61};
kernel void primes(global const uint *numbers, global uchar *prime) {
    uint n = numbers[get_global_id(0)] | 0x101, d = n - 1, s = 0;
    while (d % 2 == 0) {
        d /= 2;
        s++;
    }
    bool ok = true;
    for (int i = 0; i < 3 && ok; i++) {
        ulong x = power(bases[i], d, n);
        ok = x == 1 || x == n - 1;
        for (uint r = 1; r < s && !ok; r++) {
            x = x * x % n;
            ok = x == n - 1;
        }
    }
    prime[get_global_id(0)] = ok;
}
