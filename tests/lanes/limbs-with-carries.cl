// Carries are added, compared and multiplied between the products, and each must wrap in 32 bits.
kernel void carries(global uint *data) {
    uint a = data[get_global_id(0)] * 0x9e3779b9, low = ~a, top = 0;
    for (int i = 0; i < 40; i++) {
        ulong wide = (ulong)a * (a ^ top) + low;
        uint high = wide >> 32, sum = top + high, carry = sum < high, m = (uint)wide * 0xe4866389;
        wide = (ulong)m * 0xd87cfd47 + (uint)wide + sum;
        low = wide;
        high = wide >> 32;
        top = high - sum + carry + (sum <= high);
    }
    data[get_global_id(0)] = low ^ top;
}

//! run global=9
//! arg data = 1..9
//! want data = 313048864 1486665310 2078852401 1940030881 2612004698 3410620773 3668497095 1642915776 668993507
