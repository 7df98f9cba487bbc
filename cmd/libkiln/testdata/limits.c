// Under any limit on memory, the driver must work or give an error. It must never abort its host.
#include "process.h"

#include <malloc.h>

static void under_limit(int resource, rlim_t mib, int must_work) {
	// malloc gives each thread 64 MiB of addresses while any are left, so the room for buffers would be up to chance.
	if (must_work) mallopt(M_ARENA_MAX, 1);
	set_limit(resource, mib << 20);
	find_device();
	cl_ulong memory;
	OK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL));
	EXPECT(memory <= mib << 20);
	if (!(context = clCreateContext(NULL, 1, &device, hear, NULL, &status))) {
		EXPECT(!must_work && status == CL_OUT_OF_HOST_MEMORY && strstr(heard, "ulimit") && thread_count() == 1);
		return;
	}
	queue = MADE(clCreateCommandQueue(context, device, 0, &status));
	if (must_work) launches(20);

	// With all other memory taken, Go's heap must still be able to grow.
	static char source[2 << 20];
	memset(source, ' ', sizeof source - 1);
	for (size_t size = 1 << 30; size >= 1 << 20; size /= 2)
		while (malloc(size)) {}
	for (int i = 0; i < 32; i++) program_of(source);

	// An error is still told when not even a few bytes are left.
	for (size_t size = 1 << 30; size >= 16; size /= 2)
		while (malloc(size)) {}
	EXPECT(!clCreateBuffer(context, 0, 8 << 20, NULL, &status) && status == CL_MEM_OBJECT_ALLOCATION_FAILURE);
	EXPECT(strstr(heard, "cannot allocate") != NULL);
}

static void with_small_device(void) {
	setenv("KILN_MEMORY", "64", 1);
	find_device();
	cl_ulong memory;
	OK(clGetDeviceInfo(device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL));
	EXPECT(memory == 64 << 20);
	OK(clGetDeviceInfo(device, CL_DEVICE_LOCAL_MEM_SIZE, sizeof memory, &memory, NULL));
	EXPECT(memory == 32 << 10);
	context = MADE(clCreateContext(NULL, 1, &device, hear, NULL, &status));
	MADE(clCreateBuffer(context, 0, 32 << 20, NULL, &status));
	EXPECT(!clCreateBuffer(context, 0, (32 << 20) + 1, NULL, &status) && status == CL_INVALID_BUFFER_SIZE);
}

int main(void) {
	setenv("GOMAXPROCS", "2", 1);
	pthread_attr_t usual;
	pthread_attr_init(&usual);
	pthread_attr_setstacksize(&usual, 8 << 20);
	pthread_setattr_default_np(&usual);
	for (rlim_t mib = 800; mib <= 2100; mib += mib < 1600 ? 400 : 50) IN_CHILD(under_limit(RLIMIT_AS, mib, mib >= 1800));
	for (rlim_t mib = 100; mib <= 500; mib += 50) IN_CHILD(under_limit(RLIMIT_DATA, mib, mib >= 400));
	IN_CHILD(with_small_device());
	return finish();
}
