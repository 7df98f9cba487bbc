// What the driver's Go and C halves share.
#ifndef KILN_HOST_H
#define KILN_HOST_H

#include <stddef.h>
#include <stdint.h>

#define KILN_HIDDEN __attribute__((visibility("hidden")))

// Every argument and result of the API is an integer or a pointer, so each travels in one whole register or stack slot.
typedef uintptr_t kiln_word;

// The address of the table that every handle must begin with.
KILN_HIDDEN kiln_word kiln_dispatch_table(void);
// Calls a host's callback that takes up to four arguments.
KILN_HIDDEN void kiln_call_back(kiln_word function, kiln_word a, kiln_word b, kiln_word c, kiln_word d);
// Reports whether this thread is inside kiln_call_back.
KILN_HIDDEN int kiln_in_callback(void);
// Calls a context's callback.
KILN_HIDDEN void kiln_tell(kiln_word function, const char *text, kiln_word user_data);
// Writes to the host's standard output or error, in order with what the host has printed. Returns 0 or errno.
KILN_HIDDEN int kiln_print(int to_error, const void *text, size_t size);

// What an entry point does before it calls Go, and after. kiln_enter returns what kiln_leave needs.
KILN_HIDDEN uint64_t kiln_enter(void);
KILN_HIDDEN void kiln_leave(uint64_t saved);
// Reports whether this process is a forked child, where Go's threads are gone, and says so the first time.
KILN_HIDDEN int kiln_is_forked(void);

#endif
