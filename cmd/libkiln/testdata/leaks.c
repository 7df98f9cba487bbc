// Creates, launches and releases 100,000 times, and checks that memory stays flat once it has settled.
#include "harness.h"

enum { ROUNDS = 100000, SETTLING = 20000, ALLOWED_KIB = 4096 };

static long resident_kib(void) {
	long pages = 0;
	FILE *file = fopen("/proc/self/statm", "r");
	EXPECT(file && fscanf(file, "%*d %ld", &pages) == 1);
	fclose(file);
	return pages * (sysconf(_SC_PAGESIZE) / 1024);
}

static cl_program build(void) {
	cl_program program = program_of("kernel void k(global int *p, int n) { p[get_global_id(0)] = n; }");
	OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	return program;
}

int main(void) {
	start();
	cl_program program = build();
	long settled = 0;
	for (int round = 0; round < ROUNDS && !failures; round++) {
		if (round == SETTLING) settled = resident_kib();
		if (round % 50 == 0) {
			OK(clReleaseProgram(program));
			program = build();
		}
		cl_command_queue own = MADE(clCreateCommandQueue(context, device, 0, &status));
		cl_kernel kernel = MADE(clCreateKernel(program, "k", &status));
		cl_mem buffer = buffer_of(4096, NULL);
		cl_event event;
		SET(kernel, 0, buffer);
		SET(kernel, 1, round);
		OK(run(own, kernel, 16, &event));
		OK(clWaitForEvents(1, &event));
		EXPECT(int_at(buffer, 15) == round);
		OK(clReleaseEvent(event) | clReleaseMemObject(buffer) | clReleaseKernel(kernel) | clReleaseCommandQueue(own));
	}
	long final = resident_kib();
	printf("resident: %ld KiB after %d rounds, %ld KiB after %d\n", settled, SETTLING, final, ROUNDS);
	EXPECT(final - settled < ALLOWED_KIB);
	return finish();
}
