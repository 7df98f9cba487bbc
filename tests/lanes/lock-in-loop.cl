// A spin lock inside a loop is resumed in its middle, by batches that are not all full.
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

// Shrunk from wrong seed 938573817824 on avx2 slack=0 threads=3: error: internal error compiling kernel "test": the loop over batche
// launch 0: internal error compiling kernel "test": the loop over batches differs between lanes
// please report this with the kernel's source and its launch
// goroutine 1 [running]:
// runtime/debug.Stack()
// 	/usr/local/go/src/runtime/debug/stack.go:26 +0x5e
// github.com/kiln/kiln/internal/device/cpu.(*executable).recoverInto(0x39f4bc8c4960, 0x39f4bb5d1218)
// 	/work/main/internal/device/cpu/executable.go:140 +0x45
// panic({0x6d4cc0?, 0x7578f0?})
// 	/usr/local/go/src/runtime/panic.go:860 +0x13a
// github.com/kiln/kiln/internal/lanes.(*vectorizer).requireSharedState(0x39f4bc7ed760?, 0x39f4bc8d3f08?)
// 	/work/main/internal/lanes/vectorize.go:178 +0x9e
// github.com/kiln/kiln/internal/lanes.(*vectorizer).build(0x39f4bc7ed760, 0x39f4bc8df440)
// 	/work/main/internal/lanes/vectorize.go:159 +0xdd4
// github.com/kiln/kiln/internal/lanes.vectorize(0x39f4bc867c80, 0x39f4bc7cb900, {0x759e68, 0x

//! run global=17
//! arg rounds = 2
//! arg lock = 2*0
//! want lock = 0 34
