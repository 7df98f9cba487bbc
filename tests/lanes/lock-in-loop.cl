// A spin lock inside a loop is resumed in its middle, by gangs that are not all full.
kernel void count(const global ulong *rounds, global uint *lock) {
    for (int i = (int)(rounds[0] & 3) - 1; i >= 0; i--) {
        for (bool done = false; !done;) {
            if (atomic_xchg(&lock[0], 1) == 0) {
                atomic_xchg(&lock[1], atomic_or(&lock[1], 0) + 1u);
                atomic_xchg(&lock[0], 0);
                done = true;
            }
        }
    }
}

//! run global=17
//! arg rounds = 2
//! arg lock = 2*0
//! want lock = 0 34
