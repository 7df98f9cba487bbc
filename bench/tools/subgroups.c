// Times sub-group functions over 2^20 floats on the first OpenCL platform, in groups of 256.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <time.h>

static const char *source =
	"#define KERNEL(name) kernel void name(global const float *in, global float *out)\n"
	"#define X in[get_global_id(0)]\n"
	"KERNEL(reduce) {\n"
	"    float sum = sub_group_reduce_add(X);\n"
	"    if (get_sub_group_local_id() == 0) out[get_group_id(0) * get_num_sub_groups() + get_sub_group_id()] = sum;\n"
	"}\n"
	"KERNEL(two_stages) {\n"
	"    local float parts[64];\n"
	"    float sum = sub_group_reduce_add(X);\n"
	"    if (get_sub_group_local_id() == 0) parts[get_sub_group_id()] = sum;\n"
	"    barrier(CLK_LOCAL_MEM_FENCE);\n"
	"    if (get_sub_group_id() != 0) return;\n"
	"    sum = 0;\n"
	"    for (uint i = get_sub_group_local_id(); i < get_num_sub_groups(); i += get_sub_group_size()) sum += parts[i];\n"
	"    sum = sub_group_reduce_add(sum);\n"
	"    if (get_local_id(0) == 0) out[get_group_id(0)] = sum;\n"
	"}\n"
	"KERNEL(guarded) { if (X >= 0) out[get_global_id(0)] = sub_group_reduce_add(X); }\n"
	"KERNEL(scan) { out[get_global_id(0)] = sub_group_scan_inclusive_add(X); }\n";

static double milliseconds(void) {
	struct timespec now;
	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1e3 + now.tv_nsec * 1e-6;
}

int main(void) {
	static float ones[1 << 20];
	size_t count = sizeof ones / sizeof *ones, group = 256;
	for (size_t i = 0; i < count; i++) ones[i] = 1;
	cl_platform_id platform;
	cl_device_id device;
	if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
		return fputs("there is no device\n", stderr), 1;
	cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
	cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
	cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
	if (clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL)) return fputs("the build failed\n", stderr), 1;
	cl_mem in = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof ones, ones, NULL);
	cl_mem out = clCreateBuffer(context, 0, sizeof ones, NULL, NULL);
	const char *names[] = {"reduce", "two_stages", "guarded", "scan"};
	for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
		cl_kernel kernel = clCreateKernel(program, names[i], NULL);
		clSetKernelArg(kernel, 0, sizeof in, &in);
		clSetKernelArg(kernel, 1, sizeof out, &out);
		double best = 1e9;
		for (int run = 0; run < 200; run++) {
			double start = milliseconds();
			if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &group, 0, NULL, NULL) || clFinish(queue))
				return fprintf(stderr, "%s failed\n", names[i]), 1;
			double time = milliseconds() - start;
			best = time < best ? time : best;
		}
		printf("%-10s %.3f ms\n", names[i], best);
	}
}
