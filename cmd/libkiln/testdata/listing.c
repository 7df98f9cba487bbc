// Looks at the platform and the device without choosing them, which must leave no trace on the process.
// With an argument, it only prints the device's name.
#include "process.h"

#include <dlfcn.h>

static void ask_everything(void) {
	char answer[4096];
	int answered = 0;
	find_device();
	for (cl_uint name = 0x900; name < 0x1100; name++) {
		if (name <= CL_PLATFORM_EXTENSIONS_WITH_VERSION) OK(clGetPlatformInfo(platform, name, sizeof answer, answer, NULL));
		if (name >= CL_DEVICE_TYPE && name <= CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED)
			answered += clGetDeviceInfo(device, name, sizeof answer, answer, NULL) == CL_SUCCESS;
	}
	size_t size;
	cl_name_version versions[64];
	OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof answer, answer, NULL));
	OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof versions, versions, &size));
	EXPECT(size % sizeof *versions == 0 && !strcmp(versions[size / sizeof *versions - 1].name, strrchr(answer, ' ') + 1));
	EXPECT(answered == 109);
	OK(clRetainDevice(device));
	OK(clReleaseDevice(device));
	OK(clGetDeviceIDs(platform, (cl_device_type)-1, 1, &device, NULL));
	EXPECT(!clCreateContextFromType(NULL, CL_DEVICE_TYPE_GPU, NULL, NULL, &status) && status == CL_DEVICE_NOT_FOUND);
	EXPECT(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof answer, (void *)8192, NULL) == CL_INVALID_VALUE);
}

static void untouched(void) {
	sigset_t some;
	sigemptyset(&some);
	sigaddset(&some, SIGCHLD);
	sigaddset(&some, SIGRTMIN);
	sigprocmask(SIG_BLOCK, &some, NULL);
	signal(SIGPWR, ignore);
	signal(SIGURG, ignore);
	set_limit(RLIMIT_NOFILE, 256);
	set_limit(RLIMIT_AS, 200 << 20);
	struct process before = process_now();
	ask_everything();
	expect_unchanged(&before, 0);
	EXPECT(thread_count() == 1);
}

static void choose(void) {
	context = MADE(clCreateContextFromType(NULL, (cl_device_type)-1, NULL, NULL, &status));
	queue = MADE(clCreateCommandQueue(context, device, 0, &status));
	launches(4);
}

// Go's threads cannot be ended, so the library must stay when the loader lets go of it.
static void unloading(void) {
	choose();
	Dl_info library;
	EXPECT(dladdr(**(void ***)platform, &library));
	void *handle = dlopen(library.dli_fname, RTLD_NOW | RTLD_NOLOAD);
	dlclose(handle);
	dlclose(handle);
	launches(4);
}

int main(int count, char **arguments) {
	if (count > 1) {
		char name[300];
		find_device();
		return clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) || puts(name) < 0;
	}
	if (getenv("WITH_HANDLER")) signal(SIGUSR2, ignore);
	IN_CHILD(untouched());
	find_device();
	// Programs that set their title overwrite the arguments and variables that they were started with.
	memset(arguments, 1, 2 * sizeof *arguments);
	IN_CHILD(choose());
	IN_CHILD(unloading());
	return finish();
}
