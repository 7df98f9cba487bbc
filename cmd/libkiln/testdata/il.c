// Programs of SPIR-V: building, specialising, linking, binaries and global variables.
#include "harness.h"

#define NOT_MADE(code, call) EXPECT(!(call) && status == (code))

static unsigned char module[1 << 16];
static size_t module_size;

static cl_program program_in(const char *path) {
	FILE *file = fopen(path, "rb");
	module_size = fread(module, 1, sizeof module, file);
	fclose(file);
	return MADE(clCreateProgramWithIL(context, module, module_size, &status));
}

// Runs a kernel, and returns the last element that it wrote.
static int last_of(cl_program program, const char *name, size_t items) {
	cl_kernel kernel = MADE(clCreateKernel(program, name, &status));
	cl_mem out = buffer_of(items * sizeof(int), NULL);
	SET(kernel, 0, out);
	OK(run(queue, kernel, items, NULL));
	int last = int_at(out, items - 1);
	OK(clReleaseKernel(kernel));
	return last;
}

static cl_program reopened(cl_program program) {
	static unsigned char binary[1 << 16], *binaries[] = {binary};
	size_t size;
	OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
	OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
	program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, (void *)binaries, NULL, &status));
	OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	return program;
}

static void specialising(void) {
	cl_program program = program_in("testdata/spirv/ramp.spv");
	static unsigned char kept[sizeof module];
	size_t size;
	OK(clGetProgramInfo(program, CL_PROGRAM_IL, sizeof kept, kept, &size));
	EXPECT(size == module_size && memcmp(kept, module, size) == 0);
	OK(clBuildProgram(program, 0, NULL, "-g  -cl-opt-disable", NULL, NULL));
	EXPECT(last_of(program, "ramp", 4) == 106);
	OK(clSetProgramSpecializationConstant(program, 1, sizeof(int), &(int){9}));
	OK(clSetProgramSpecializationConstant(program, 1, sizeof(int), &(int){-5}));
	OK(clSetProgramSpecializationConstant(program, 7, sizeof(float), &(float){1.5}));
	EXPECT(last_of(program, "ramp", 4) == 106);
	OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
	EXPECT(last_of(program, "ramp", 5) == 95);
	EXPECT(last_of(reopened(program), "ramp", 5) == 95);

	EXPECT(clSetProgramSpecializationConstant(program, 2, 4, &size) == CL_INVALID_SPEC_ID);
	EXPECT(clSetProgramSpecializationConstant(program, 1, 8, &size) == CL_INVALID_VALUE);
	EXPECT(clSetProgramSpecializationConstant(program, 1, 4, NULL) == CL_INVALID_VALUE);
	EXPECT(clSetProgramSpecializationConstant(program_of(""), 1, 4, &size) == CL_INVALID_PROGRAM);
	EXPECT(clBuildProgram(program, 0, NULL, "-nonsense", NULL, NULL) == CL_INVALID_BUILD_OPTIONS);
}

static void linking(void) {
	cl_program parts[] = {program_in("testdata/spirv/caller.spv"), program_in("testdata/spirv/callee.spv"),
		program_of("int thrice(int x) { return 3 * x; }")};
	EXPECT(clBuildProgram(parts[0], 0, NULL, "", NULL, NULL) == CL_BUILD_PROGRAM_FAILURE && strstr(heard, "twice"));
	for (int i = 0; i < 3; i++) OK(clCompileProgram(parts[i], 0, NULL, "", 0, NULL, NULL, NULL, NULL));
	cl_program linked = MADE(clLinkProgram(context, 0, NULL, "", 2, parts, NULL, NULL, &status));
	EXPECT(last_of(linked, "k", 1) == 246 && last_of(reopened(linked), "k", 1) == 246);
	clLinkProgram(context, 0, NULL, "", 3, parts, NULL, NULL, &status);
	EXPECT(status == CL_LINK_PROGRAM_FAILURE && strstr(heard, "OpenCL C"));
}

static void variables(void) {
	typedef cl_int transfer(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t, void *, cl_uint,
		const cl_event *, cl_event *);
	transfer *get = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueReadGlobalVariableINTEL");
	transfer *put = clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueWriteGlobalVariableINTEL");
	cl_program program = program_in("testdata/spirv/ramp.spv");
	int value = 0;
	EXPECT(get(queue, program, "start", CL_TRUE, 4, 0, &value, NO_EVENTS) == CL_INVALID_PROGRAM_EXECUTABLE);
	OK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
	OK(get(queue, program, "start", CL_TRUE, 4, 0, &value, NO_EVENTS));
	EXPECT(value == 100);
	OK(put(queue, program, "start", CL_TRUE, 1, 1, &(char){1}, NO_EVENTS));
	EXPECT(last_of(program, "ramp", 1) == 356);
	EXPECT(get(queue, program, "start", CL_TRUE, 4, 1, &value, NO_EVENTS) == CL_INVALID_VALUE);
	EXPECT(get(queue, program, "stop", CL_TRUE, 4, 0, &value, NO_EVENTS) == CL_INVALID_ARG_VALUE);
}

static void wrong_modules(void) {
	program_in("testdata/spirv/ramp.spv");
	NOT_MADE(CL_INVALID_VALUE, clCreateProgramWithIL(context, NULL, 4, &status));
	NOT_MADE(CL_INVALID_VALUE, clCreateProgramWithIL(context, module, 0, &status));
	NOT_MADE(CL_INVALID_VALUE, clCreateProgramWithIL(context, module, module_size - 1, &status));
	NOT_MADE(CL_INVALID_VALUE, clCreateProgramWithIL(context, "kernel void k(void) {}  ", 24, &status));
}

int main(void) {
	start();
	char text[4096];
	OK(clGetDeviceInfo(device, CL_DEVICE_IL_VERSION, sizeof text, text, NULL));
	EXPECT(strstr(text, "SPIR-V_1.0") && strstr(text, "SPIR-V_1.4"));
	OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof text, text, NULL));
	EXPECT(strstr(text, "cl_khr_il_program"));
	EXPECT(clGetExtensionFunctionAddressForPlatform(platform, "clCreateProgramWithILKHR") != NULL);
	specialising();
	linking();
	variables();
	wrong_modules();
	return finish();
}
