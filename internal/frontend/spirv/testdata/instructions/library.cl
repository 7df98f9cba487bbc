// What C++ libraries do: they pass printf's strings through functions, and assert.
void __assert_fail(constant char *condition, constant char *file, int line, constant char *function) {}
void say(constant char *format, constant char *word, int n) { printf(format, word, n); }

kernel void k() {
    int i = get_global_id(0);
    say("%s %d\n", i ? "odd" : "even", i);
    if (i) __assert_fail("i == 0", "", 0, "");
}

//! run global=2
//! prints even 0
//! prints odd 1
//! finding 8: assertion
