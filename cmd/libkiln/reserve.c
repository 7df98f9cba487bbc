//go:build linux && cgo && (amd64 || arm64)

// Keeps Go's runtime from aborting the host under RLIMIT_AS or RLIMIT_DATA.
//
// Go cannot survive a refused mapping, malloc or thread. So under a limit it is started only if there is room, and a
// reserve is held back from the host and from buffers, which both can. A refused request of Go's is tried again once
// part of the reserve has been released.
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "host.h"

#define MIB ((size_t)1 << 20)
// What Go and the table of handles take as they start: addresses, and those of them that can be written.
#define START_ADDRESSES (1400 * MIB)
#define START_DATA (64 * MIB)
// The reserve has room for the heap to grow by two arenas of 64 MiB with their metadata, and for a stack for each core
// and for the runtime's own threads.
#define HEAP_BYTES (160 * MIB)
#define EXTRA_THREADS 6
#define RELEASE_STEP (8 * MIB)

void *__real_mmap(void *, size_t, int, int, int, off_t);
void *__real_malloc(size_t);

char kiln_no_room[256] = "there is no memory for the driver";
void *kiln_handle_words;
static char *reserve;
static size_t reserve_bytes, stack_bytes;

// Reports whether there is a limit and it leaves no room for so many bytes.
static bool lacks_room(int resource, const char *name, int protection, size_t size) {
	struct rlimit limit;
	if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return false;
	void *room = __real_mmap(NULL, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (room != MAP_FAILED) return munmap(room, size) != 0;
	snprintf(kiln_no_room, sizeof kiln_no_room, "the driver needs %zu MiB beyond what the program has "
		"taken, but the limit on %s is %zu MiB in all: raise it", size / MIB, name, (size_t)limit.rlim_cur / MIB);
	fprintf(stderr, "kiln: %s (CL_OUT_OF_HOST_MEMORY)\n", kiln_no_room);
	return true;
}

static bool hold_back(void) {
	if (kiln_resource_limit() == RLIM_INFINITY) return true;
	pthread_attr_t attributes;
	pthread_attr_init(&attributes);
	pthread_attr_getstacksize(&attributes, &stack_bytes);
	pthread_attr_destroy(&attributes);
	size_t size = (HEAP_BYTES + (kiln_device.threads + EXTRA_THREADS) * stack_bytes) / RELEASE_STEP * RELEASE_STEP;
	if (lacks_room(RLIMIT_AS, "address space (ulimit -v)", PROT_NONE, START_ADDRESSES + size)) return false;
	if (lacks_room(RLIMIT_DATA, "data (ulimit -d)", PROT_READ | PROT_WRITE, START_DATA + size)) return false;
	// Pages count against both limits if they can be written, but take no memory until they are.
	reserve = __real_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	reserve_bytes = reserve == MAP_FAILED ? 0 : size;
	return true;
}

// The handles come before Go's threads, since malloc may take all free addresses for those.
bool kiln_take_reserve(void) {
	if (!hold_back()) return false;
	kiln_handle_words = __real_mmap(NULL, 8 * KILN_MAX_HANDLES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	return kiln_handle_words != MAP_FAILED;
}

bool kiln_release_reserve(void) {
	size_t left = LOAD(reserve_bytes);
	while (left > 0) {
		if (__atomic_compare_exchange_n(&reserve_bytes, &left, left - RELEASE_STEP, false, __ATOMIC_RELAXED,
			    __ATOMIC_RELAXED))
			return munmap(reserve + left - RELEASE_STEP, RELEASE_STEP) == 0;
	}
	return false;
}

void kiln_release_stack(void) {
	for (size_t size = 0; size < stack_bytes; size += RELEASE_STEP)
		if (LOAD(reserve_bytes) > HEAP_BYTES) kiln_release_reserve();
}

KILN_HIDDEN void *__wrap_mmap(void *address, size_t size, int protection, int flags, int file, off_t offset) {
	void *result;
	do result = __real_mmap(address, size, protection, flags, file, offset);
	while (result == MAP_FAILED && errno == ENOMEM && kiln_release_reserve());
	return result;
}

KILN_HIDDEN void *__wrap_malloc(size_t size) {
	void *result;
	do result = __real_malloc(size);
	while (!result && kiln_release_reserve());
	return result;
}
