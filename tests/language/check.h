// A test kernel is given result = {0, 0} and one = 1. It leaves the line of the first failed check and the number of
// checks that ran. Operands built from `one` cannot be folded while compiling.
#define TEST(name) kernel void name(global int *result, int one)
#define CHECK(...) do { result[1]++; if (!(__VA_ARGS__) && !result[0]) result[0] = __LINE__; } while (0)
#define SAME(a, ...) CHECK(all((a) == (__VA_ARGS__)))
