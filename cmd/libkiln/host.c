//go:build linux && cgo && (amd64 || arm64)

// The host's streams and memory.
#define _GNU_SOURCE
#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host.h"

int kiln_print(int to_error, const void *text, size_t size) {
	FILE *stream = to_error ? stderr : stdout;
	return fwrite(text, 1, size, stream) == size && fflush(stream) == 0 ? 0 : errno;
}

// The system reads the new mask before it refuses the meaningless operation.
static bool is_page_readable(kiln_word page) {
	return page && (syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == 0 || errno != EFAULT);
}

bool kiln_is_readable(kiln_word address, size_t size) {
	const kiln_word smallest_page = 4096, first = address & -smallest_page, last = (address + size - 1) & -smallest_page;
	return size == 0 || (is_page_readable(first) && (last == first || is_page_readable(last)));
}
