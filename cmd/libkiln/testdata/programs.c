// Compiles and links in pieces, goes through a binary, and asks about kernels.
#include "harness.h"

static int result_of(cl_program program) {
	cl_kernel kernel = MADE(clCreateKernel(program, "k", &status));
	cl_mem out = buffer_of(4, NULL);
	SET(kernel, 0, out);
	OK(clEnqueueTask(queue, kernel, NO_EVENTS));
	OK(clReleaseKernel(kernel));
	return int_at(out, 0);
}

static cl_program through_binary(cl_program program, cl_program_binary_type wanted) {
	size_t size;
	cl_program_binary_type type;
	OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
	const unsigned char *binary = malloc(size);
	OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
	program = MADE(clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status));
	free((void *)binary);
	OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BINARY_TYPE, sizeof type, &type, NULL));
	EXPECT(type == wanted);
	return program;
}

static void CL_CALLBACK count(cl_program program, void *calls) { ++*(int *)calls; }

static void linking(void) {
	cl_program header = program_of("int twice(int);");
	cl_program caller = program_of("#include \"lib/twice.h\"\nkernel void k(global int *out) { *out = twice(N); }");
	cl_program callee = program_of("int twice(int x) { return 2 * x; }");
	int calls = 0;
	OK(clCompileProgram(caller, 0, NULL, "-D N=21", 1, &header, (const char *[]){"lib/twice.h"}, count, &calls));
	OK(clCompileProgram(callee, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
	cl_program library = MADE(clLinkProgram(context, 0, NULL, "-create-library", 1, &callee, count, &calls, &status));
	cl_program parts[] = {through_binary(caller, CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT),
		through_binary(library, CL_PROGRAM_BINARY_TYPE_LIBRARY)};
	cl_program whole = MADE(clLinkProgram(context, 1, &device, NULL, 2, parts, NULL, NULL, &status));
	EXPECT(calls == 2 && result_of(whole) == 42);
	whole = through_binary(whole, CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
	OK(clBuildProgram(whole, 0, NULL, NULL, NULL, NULL));
	EXPECT(result_of(whole) == 42);

	char log[1000];
	cl_program partial = clLinkProgram(context, 0, NULL, NULL, 1, &caller, NULL, NULL, &status);
	EXPECT(status == CL_LINK_PROGRAM_FAILURE);
	OK(clGetProgramBuildInfo(partial, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
	EXPECT(strstr(log, "twice") != NULL);
}

static cl_program released(const char *name) {
	char path[100];
	unsigned char binary[1000];
	snprintf(path, sizeof path, "testdata/binaries/%s.bin", name);
	FILE *file = fopen(path, "rb");
	size_t size = file ? fread(binary, 1, sizeof binary, file) : 0;
	return MADE(clCreateProgramWithBinary(context, 1, &device, &size, (const unsigned char *[]){binary}, NULL, &status));
}

// These files are as the driver of a release wrote them, and must never be changed.
static void released_binaries(void) {
	cl_program parts[] = {released("a1bfd88-object"), released("a1bfd88-library")};
	EXPECT(result_of(MADE(clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, &status))) == 42);
	cl_program wholes[] = {released("a1bfd88-built"), released("a1bfd88-linked")};
	for (int i = 0; i < 2; i++) {
		OK(clBuildProgram(wholes[i], 0, NULL, NULL, NULL, NULL));
		EXPECT(result_of(wholes[i]) == 42);
	}
}

static void rebuilding(void) {
	cl_program program = program_of("kernel void k(global int *out) { *out = N; }");
	OK(clBuildProgram(program, 0, NULL, "-DN=1", NULL, NULL));
	EXPECT(result_of(program) == 1);
	OK(clBuildProgram(program, 0, NULL, "-DN=2 -cl-fast-relaxed-math", NULL, NULL));
	EXPECT(result_of(program) == 2);
}

static void argument_info(void) {
	cl_program program = program_of("kernel __attribute__((reqd_work_group_size(2, 3, 1)))\n"
		"void k(constant unsigned int *restrict table, write_only image2d_t picture, local int *scratch) {}");
	OK(clBuildProgram(program, 0, NULL, "-cl-kernel-arg-info", NULL, NULL));
	cl_kernel kernel = MADE(clCreateKernel(program, "k", &status));
	char name[100];
	cl_uint qualifier;
	cl_kernel_arg_type_qualifier bits;
	size_t group[3];
	OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof name, name, NULL));
	EXPECT(strcmp(name, "uint*") == 0);
	OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof bits, &bits, NULL));
	EXPECT(bits == (CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT));
	OK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_ACCESS_QUALIFIER, sizeof qualifier, &qualifier, NULL));
	EXPECT(qualifier == CL_KERNEL_ARG_ACCESS_WRITE_ONLY);
	OK(clGetKernelArgInfo(kernel, 2, CL_KERNEL_ARG_ADDRESS_QUALIFIER, sizeof qualifier, &qualifier, NULL));
	EXPECT(qualifier == CL_KERNEL_ARG_ADDRESS_LOCAL);
	OK(clGetKernelWorkGroupInfo(kernel, NULL, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof group, group, NULL));
	EXPECT(group[0] == 2 && group[1] == 3 && group[2] == 1);
}

// Each extension, feature and language version that the device claims must be known to its compiler.
static void claims(void) {
	cl_name_version names[64];
	char hosts[1024]; // The platform's extensions add nothing to OpenCL C.
	OK(clGetPlatformInfo(platform, CL_PLATFORM_EXTENSIONS, sizeof hosts, hosts, NULL));
	cl_device_info lists[] = {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES,
		CL_DEVICE_OPENCL_C_ALL_VERSIONS};
	for (int list = 0; list < 3; list++) {
		size_t size;
		OK(clGetDeviceInfo(device, lists[list], sizeof names, names, &size));
		for (size_t i = 0; i < size / sizeof *names; i++) {
			char source[200] = "kernel void k() {}", options[30] = "-cl-std=CL3.0";
			if (lists[list] == CL_DEVICE_OPENCL_C_ALL_VERSIONS)
				snprintf(options, sizeof options, "-cl-std=CL%d.%d", CL_VERSION_MAJOR(names[i].version),
					CL_VERSION_MINOR(names[i].version));
			else if (!strstr(hosts, names[i].name))
				snprintf(source, sizeof source, "kernel void k(global int *out) { *out = %.64s; }", names[i].name);
			OK(clBuildProgram(program_of(source), 0, NULL, options, NULL, NULL));
		}
	}
}

int main(void) {
	start();
	linking();
	released_binaries();
	rebuilding();
	argument_info();
	claims();
	return finish();
}
