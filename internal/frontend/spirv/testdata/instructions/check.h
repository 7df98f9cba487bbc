// A kernel checks its own results, and stores the line of the first that is wrong. It is given 1 as `one`.
#define TEST(name) kernel void name(global int *line, int one)
#define CHECK(holds) if (!(holds) && *line == 0) *line = __LINE__
// The translator turns a call of such a function into the instruction of that name.
#define OP __attribute__((overloadable))
