// Each signed operator is reported with its operands, and still wraps.
kernel void operators(global int *out, int most, int least, int minus) {
    out[0] = most + 1;
    out[1] = least - 1;
    out[2] = most * 2;
    out[3] = -least;
    out[4] = least / minus;
    out[5] = least % minus;
    out[6] = ++most;
    out[7] = --least;
}

int area(int side) { return side * side; }

kernel void wide(global long *out, long most, int side) {
    out[0] = most + most;
    out[1] = most * 3;
    out[2] = area(side);
}

// Results at the ends of their type, unsigned arithmetic, shifts, narrowing and built-in functions are no overflow.
kernel void fine(global int *out, int most, int least, int minus) {
    out[0] = (most - 1) + 1;
    out[1] = (least + 1) - 1;
    out[2] = (least / 2) * 2 + most * minus / minus;
    out[3] = (uint)most + 1u;
    out[4] = most << 4;
    out[5] = (short)most;
    out[6] = abs(least) + abs_diff(most, least) + hadd(most, most) + add_sat(most, most) + mad_hi(most, most, most);
    out[7] = most + most; // kiln:allow overflow
}

//! run operators global=1 checks=all strict
//! arg out = 8*0
//! arg most = 2147483647
//! arg least = -2147483648
//! arg minus = -1
//! want out = -2147483648 2147483647 -2 -2147483648 -2147483648 0 -2147483648 2147483647
//! finding 3: overflow: 2147483647 + 1 is 2147483648, which does not fit in int
//! finding 4: overflow: -2147483648 - 1 is -2147483649, which does not fit in int
//! finding 5: overflow: 2147483647 * 2 is 4294967294, which does not fit in int
//! finding 6: overflow: -(-2147483648) is 2147483648, which does not fit in int
//! finding 7: overflow: the quotient in -2147483648 / -1 does not fit in int
//! finding 8: overflow: the quotient in -2147483648 % -1 does not fit in int
//! finding 9: overflow: 2147483647 + 1
//! finding 10: overflow: -2147483648

//! run wide global=1 checks=all strict
//! arg out = 3*0
//! arg most = 9223372036854775807
//! arg side = 65536
//! finding 16: overflow: 9223372036854775807 + 9223372036854775807 is 18446744073709551614, which does not fit in long
//! finding 17: overflow: 9223372036854775807 * 3
//! finding 13: overflow: 65536 * 65536 is 4294967296

//! run wide global=1
//! arg out = 3*0
//! arg most = 9223372036854775807
//! arg side = 65536
//! want out = -2 9223372036854775805 0

//! run fine global=1 checks=all strict
//! arg out = 8*0
//! arg most = 2147483647
//! arg least = -2147483648
//! arg minus = -1
