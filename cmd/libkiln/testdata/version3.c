// The optional parts of OpenCL 3.0: what the device says of each, and what a program then gets.
#include "harness.h"

static cl_program built(const char *source, const char *options) {
	cl_program program = program_of(source);
	OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
	return program;
}

static cl_kernel kernel_in(cl_program program, const char *name) {
	return MADE(clCreateKernel(program, name, &status));
}

static int is_offered(cl_device_info name) {
	cl_ulong value = 0;
	OK(clGetDeviceInfo(device, name, sizeof value, &value, NULL));
	return value != 0;
}

// The query, the list of features and the macro must agree.
static void feature(const char *name, cl_device_info query, int wanted) {
	cl_name_version list[64];
	size_t size;
	int listed = 0;
	OK(clGetDeviceInfo(device, CL_DEVICE_OPENCL_C_FEATURES, sizeof list, list, &size));
	for (size_t i = 0; i < size / sizeof *list; i++) listed += !strcmp(list[i].name, name);
	EXPECT(listed == wanted && is_offered(query) == wanted);
	char source[200];
	snprintf(source, sizeof source, "#if defined(%s) != %d\n#error\n#endif\n", name, wanted);
	built(source, "-cl-std=CL3.0");
}

static void images(void) {
	cl_uint all, both_ways;
	OK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &all));
	OK(clGetSupportedImageFormats(context, CL_MEM_KERNEL_READ_AND_WRITE, CL_MEM_OBJECT_IMAGE2D, 0, NULL, &both_ways));
	EXPECT(both_ways == all);
	cl_kernel kernel = kernel_in(built("kernel void k(read_write image1d_t line, sampler_t s) {}", "-cl-std=CL3.0"), "k");
	cl_mem image = MADE(clCreateImage(context, CL_MEM_READ_ONLY, &(cl_image_format){CL_R, CL_FLOAT},
		&(cl_image_desc){CL_MEM_OBJECT_IMAGE1D, 4}, NULL, &status));
	EXPECT(clSetKernelArg(kernel, 0, sizeof image, &image) == CL_INVALID_ARG_VALUE);
	EXPECT(clSetKernelArg(kernel, 1, sizeof(cl_sampler), NULL) == CL_INVALID_SAMPLER);
	EXPECT(clSetKernelArg(kernel, 1, sizeof(cl_sampler), &(cl_sampler){NULL}) == CL_INVALID_SAMPLER);
}

static void uneven_groups(void) {
	const char *source = "kernel void k(global int *out) { out[get_global_id(0)] = work_group_reduce_add(1); }";
	cl_mem out = buffer_of(10 * sizeof(int), NULL);
	cl_kernel kernel = kernel_in(built(source, "-cl-std=CL2.0"), "k");
	SET(kernel, 0, out);
	OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(10), SIZES(4), NO_EVENTS));
	EXPECT(int_at(out, 7) == 4 && int_at(out, 8) == 2);
	kernel = kernel_in(built(source, "-cl-std=CL2.0 -cl-uniform-work-group-size"), "k");
	SET(kernel, 0, out);
	EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(10), SIZES(4), NO_EVENTS) == CL_INVALID_WORK_GROUP_SIZE);
	EXPECT(is_offered(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT));
}

// Each program has its own variables, which outlive its kernel objects and start afresh when it is built again.
static int count_with(cl_program program, const char *name) {
	cl_kernel kernel = kernel_in(program, name);
	cl_mem out = buffer_of(sizeof(int), NULL);
	cl_uint arguments;
	OK(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof arguments, &arguments, NULL));
	EXPECT(arguments == 1 && clSetKernelArg(kernel, 1, sizeof out, &out) == CL_INVALID_ARG_INDEX);
	SET(kernel, 0, out);
	OK(run(queue, kernel, 1, NULL));
	OK(clReleaseKernel(kernel));
	return int_at(out, 0);
}

static void variables(void) {
	const char *source = "int count = 5, other[3], *chosen = &count;\n"
		"kernel void next(global int *out) { *out = ++*chosen; }\n"
		"kernel void choose(global int *out) { chosen = other + 2; *out = count; }";
	cl_program first = built(source, "-cl-std=CL3.0"), second = built(source, "-cl-std=CL3.0");
	EXPECT(count_with(first, "next") == 6 && count_with(first, "next") == 7 && count_with(second, "next") == 6);
	EXPECT(count_with(first, "choose") == 7 && count_with(first, "next") == 1);
	size_t total;
	OK(clGetProgramBuildInfo(first, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof total, &total, NULL));
	EXPECT(total == 24);
	OK(clBuildProgram(first, 0, NULL, "-cl-std=CL3.0", NULL, NULL));
	EXPECT(count_with(first, "next") == 6);

	cl_program parts[] = {program_of("extern int count; kernel void next(global int *out) { *out = ++count; }"),
		program_of("int count = 40; kernel void peek(global int *out) { *out = count; }")};
	for (int i = 0; i < 2; i++) OK(clCompileProgram(parts[i], 0, NULL, "-cl-std=CL2.0", 0, NULL, NULL, NULL, NULL));
	cl_program whole = MADE(clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, &status));
	EXPECT(count_with(whole, "next") == 41 && count_with(whole, "peek") == 41);
}

static size_t sub_group_info(cl_kernel kernel, cl_uint name, size_t count, const size_t *input) {
	size_t answer = -1;
	OK(clGetKernelSubGroupInfo(kernel, device, name, count * sizeof *input, input, sizeof answer, &answer, NULL));
	return answer;
}

static void sub_groups(void) {
	cl_program program = built("kernel void usual(global int *out) { *out = sub_group_reduce_add(1); }\n"
		"__attribute__((intel_reqd_sub_group_size(8))) kernel void narrow(void) {}", "-cl-std=CL3.0");
	cl_kernel usual = kernel_in(program, "usual"), narrow = kernel_in(program, "narrow");
	EXPECT(sub_group_info(usual, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 2, SIZES(10, 7)) == 32);
	EXPECT(sub_group_info(usual, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 1, SIZES(10)) == 10);
	EXPECT(sub_group_info(narrow, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 1, SIZES(5)) == 8);
	EXPECT(sub_group_info(usual, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 2, SIZES(10, 7)) == 3);
	EXPECT(sub_group_info(narrow, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 2, SIZES(10, 7)) == 9);
	EXPECT(sub_group_info(narrow, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 1, SIZES(3)) == 24);
	EXPECT(sub_group_info(narrow, CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 1, SIZES(1 << 20)) == 0);
	const cl_uint required_size = 0x410A;
	EXPECT(sub_group_info(narrow, required_size, 0, NULL) == 8 && sub_group_info(usual, required_size, 0, NULL) == 0);
	EXPECT(clGetKernelSubGroupInfo(usual, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 0, NULL, 0, NULL, NULL) ==
		CL_INVALID_VALUE);
	cl_mem out = buffer_of(sizeof(int), NULL);
	SET(usual, 0, out);
	OK(clEnqueueNDRangeKernel(queue, usual, 1, NULL, SIZES(5), SIZES(5), NO_EVENTS));
	EXPECT(int_at(out, 0) == 5);
}

static void timers(void) {
	cl_command_queue timed = MADE(clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status));
	cl_ulong before, on_host, end, after;
	cl_event event;
	OK(clGetDeviceAndHostTimer(device, &before, &on_host));
	OK(clEnqueueMarkerWithWaitList(timed, 0, NULL, &event));
	OK(clFinish(timed));
	OK(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
	OK(clGetHostTimer(device, &after));
	EXPECT(0 < before && before == on_host && before <= end && end <= after);
	EXPECT(clGetDeviceAndHostTimer(device, NULL, &on_host) == CL_INVALID_VALUE);
}

int main(void) {
	start();
	feature("__opencl_c_generic_address_space", CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, 1);
	feature("__opencl_c_work_group_collective_functions", CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT, 1);
	feature("__opencl_c_read_write_images", CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS, 1);
	feature("__opencl_c_program_scope_global_variables", CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, 1);
	feature("__opencl_c_pipes", CL_DEVICE_PIPE_SUPPORT, 0);
	feature("__opencl_c_device_enqueue", CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES, 0);
	feature("__opencl_c_subgroups", CL_DEVICE_MAX_NUM_SUB_GROUPS, 1);
	sub_groups();
	images();
	uneven_groups();
	variables();
	timers();
	return finish();
}
