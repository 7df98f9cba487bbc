// Times an empty launch plus clFinish on the first platform, whichever driver that is.
#include "harness.h"

enum { LAUNCHES = 20000 };

static int ascending(const void *a,
	const void *b) { return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b); }

static double microseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e6 + now.tv_nsec / 1e3;
}

int main(void) {
	static double times[LAUNCHES];
	char name[256];
	start();
	cl_kernel kernel = kernel_of("kernel void k() {}");
	for (int i = 0; i < LAUNCHES; i++) {
		double before = microseconds();
		OK(run(queue, kernel, 1, NULL) | clFinish(queue));
		times[i] = microseconds() - before;
	}
	qsort(times, LAUNCHES, sizeof *times, ascending);
	OK(clGetPlatformInfo(platform, CL_PLATFORM_NAME, sizeof name, name, NULL));
	printf("%s: median %.2f us, 99th percentile %.2f us\n", name, times[LAUNCHES / 2], times[LAUNCHES / 100 * 99]);
	return failures != 0;
}
