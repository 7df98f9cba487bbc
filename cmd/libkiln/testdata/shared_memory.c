// Shared virtual memory and unified shared memory.
#include "harness.h"

#include <CL/cl_ext.h>

#define DECLARE(name) static name##_fn name##_
#define FIND(name) EXPECT((name##_ = clGetExtensionFunctionAddressForPlatform(platform, #name)) != NULL)
#define EACH_FUNCTION(F) \
	F(clHostMemAllocINTEL); F(clDeviceMemAllocINTEL); F(clSharedMemAllocINTEL); F(clMemFreeINTEL); \
	F(clMemBlockingFreeINTEL); F(clGetMemAllocInfoINTEL); F(clSetKernelArgMemPointerINTEL); F(clEnqueueMemFillINTEL); \
	F(clEnqueueMemsetINTEL); F(clEnqueueMemcpyINTEL); F(clEnqueueMigrateMemINTEL); F(clEnqueueMemAdviseINTEL)
EACH_FUNCTION(DECLARE);

#define HEARD(words) EXPECT(strstr(heard, words) != NULL)

typedef struct tree {
	struct tree *left, *right;
	int key;
} tree;

static cl_kernel increment, search;

static void build(void) {
	cl_program program = program_of("kernel void increment(global int *p) { p[get_global_id(0)]++; }\n"
		"typedef struct tree { global struct tree *left, *right; int key; } tree;\n"
		"kernel void search(global tree *t, global int *depths) {\n"
		"  int key = get_global_id(0), depth = 0;\n"
		"  for (; t && t->key != key; depth++)\n"
		"    t = key < t->key ? t->left : t->right;\n"
		"  depths[key] = t ? depth : -1;\n"
		"}");
	OK(clBuildProgram(program, 0, NULL, "-cl-std=CL2.0", NULL, NULL));
	increment = MADE(clCreateKernel(program, "increment", &status));
	search = MADE(clCreateKernel(program, "search", &status));
	OK(clReleaseProgram(program));
}

static tree *plant(int first, int end) {
	if (first == end) return NULL;
	tree *t = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof *t, 0);
	int middle = (first + end) / 2;
	*t = (tree){plant(first, middle), plant(middle + 1, end), middle};
	return t;
}

static void trees(void) {
	tree *root = plant(0, 1023), on_host = {NULL, NULL, 0};
	cl_mem depths = buffer_of(1024 * sizeof(int), NULL);
	OK(clSetKernelArgSVMPointer(search, 0, root));
	SET(search, 1, depths);
	OK(clSetKernelExecInfo(search, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof root->left, &root->left));
	OK(run(queue, search, 1024, NULL));
	EXPECT(int_at(depths, 511) == 0 && int_at(depths, 0) == 9 && int_at(depths, 767) == 1 && int_at(depths, 1023) == -1);
	EXPECT(heard_count == 0);

	clSVMFree(context, root->left);
	OK(run(queue, search, 1024, NULL));
	EXPECT(int_at(depths, 767) == 1);
	HEARD("use-after-free");
	root->left = &on_host;
	OK(run(queue, search, 1, NULL));
	OK(clFinish(queue));
	HEARD("host-pointer");
	HEARD("the pointer was loaded at <program>:6:");
	OK(clReleaseMemObject(depths));
}

static void coarse_grained(void) {
	int *p = clSVMAlloc(context, 0, 8 * sizeof(int), 4096), five = 5, got[8];
	EXPECT(p && (size_t)p % 4096 == 0);
	OK(clEnqueueSVMMemFill(queue, p, &five, sizeof five, 8 * sizeof five, NO_EVENTS));
	OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, p + 1, sizeof *p, NO_EVENTS));
	p[1] = 20;
	OK(clEnqueueSVMUnmap(queue, p + 1, NO_EVENTS));
	OK(clSetKernelArgSVMPointer(increment, 0, p + 1));
	OK(run(queue, increment, 2, NULL));

	// A buffer made of it is the same memory, and it can be the host's side of a buffer's transfer.
	cl_mem same = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 8 * sizeof(int), p, &status));
	cl_bool uses = CL_FALSE;
	OK(clGetMemObjectInfo(same, CL_MEM_USES_SVM_POINTER, sizeof uses, &uses, NULL));
	EXPECT(uses && int_at(same, 1) == 21);
	SET(increment, 0, same);
	OK(run(queue, increment, 2, NULL));
	cl_mem other = buffer_of(sizeof(int), NULL);
	OK(clEnqueueWriteBuffer(queue, other, CL_TRUE, 0, sizeof(int), p + 1, NO_EVENTS));
	EXPECT(int_at(other, 0) == 22);
	OK(clEnqueueSVMMigrateMem(queue, 1, (const void *[]){p}, NULL, CL_MIGRATE_MEM_OBJECT_HOST, NO_EVENTS));
	OK(clEnqueueSVMMemcpy(queue, CL_TRUE, got, p, sizeof got, NO_EVENTS));
	EXPECT(got[0] == 6 && got[1] == 22 && got[2] == 6 && got[3] == 5);
	OK(clReleaseMemObject(same));
	OK(clReleaseMemObject(other));

	EXPECT(clEnqueueSVMMemcpy(queue, CL_TRUE, p + 1, p, 8, NO_EVENTS) == CL_MEM_COPY_OVERLAP);
	EXPECT(clEnqueueSVMMemcpy(queue, CL_TRUE, got, p + 1, sizeof got, NO_EVENTS) == CL_INVALID_VALUE);
	HEARD("32 bytes from src_ptr go outside its allocation: it points 4 bytes into one of 32");
	EXPECT(clEnqueueSVMUnmap(queue, p, NO_EVENTS) == CL_INVALID_VALUE);
	EXPECT(clEnqueueSVMMemFill(queue, (char *)p + 2, &five, 4, 4, NO_EVENTS) == CL_INVALID_VALUE);
	EXPECT(!clSVMAlloc(context, 0, 0, 0) && !clSVMAlloc(context, 0, 8, 3) && !clSVMAlloc(context, 0, -1, 0));
	EXPECT(!clSVMAlloc(context, CL_MEM_SVM_ATOMICS, 8, 0) && !clSVMAlloc(context, CL_MEM_USE_HOST_PTR, 8, 0));

	OK(clEnqueueSVMFree(queue, 1, (void *[]){p}, NULL, NULL, NO_EVENTS));
	OK(clSetKernelArgSVMPointer(increment, 0, p));
	OK(run(queue, increment, 1, NULL));
	OK(clFinish(queue));
	HEARD("use-after-free");
	EXPECT(clEnqueueSVMMemcpy(queue, CL_TRUE, got, p, 4, NO_EVENTS) == CL_INVALID_VALUE);
	clSVMFree(context, p);
	HEARD("has been freed before");
}

// A kernel may reach all of an allocation through a sub-buffer of it, but no further, and only until it is freed.
static void sub_buffers(void) {
	int *p = clSVMAlloc(context, 0, 256, 0), zero = 0, before = heard_count;
	OK(clEnqueueSVMMemFill(queue, p, &zero, sizeof zero, 256, NO_EVENTS));
	EXPECT(!clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 257, p, &status) && status == CL_INVALID_BUFFER_SIZE);
	cl_mem whole = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 256, p, &status));
	cl_mem part = MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &(cl_buffer_region){128, 4}, &status));
	cl_kernel set = kernel_of("kernel void k(global int *part) { part[get_global_id(0)] = 7; }");
	SET(set, 0, part);
	OK(run(queue, set, 32, NULL));
	EXPECT(int_at(whole, 31) == 0 && int_at(whole, 32) == 7 && int_at(whole, 63) == 7 && heard_count == before + 1);
	OK(run(queue, set, 33, NULL));
	OK(clFinish(queue));
	HEARD("out-of-bounds: write at index 64");
	clSVMFree(context, p);
	OK(run(queue, set, 1, NULL));
	OK(clFinish(queue));
	HEARD("use-after-free: write of 4 bytes at byte 128 of the allocation of 256 bytes");
	OK(clReleaseMemObject(part));
	OK(clReleaseMemObject(whole));
}

static void CL_CALLBACK free_all(cl_command_queue on, cl_uint count, void *pointers[], void *freed) {
	for (cl_uint i = 0; i < count; i++) clSVMFree(context, pointers[i]);
	*(int *)freed = on == queue ? count : -1;
}

static void freeing_by_callback(void) {
	int freed = 0, before = heard_count;
	OK(clEnqueueSVMFree(queue, 2, (void *[]){clSVMAlloc(context, 0, 8, 0), NULL}, free_all, &freed, NO_EVENTS));
	OK(clFinish(queue));
	EXPECT(freed == 2 && heard_count == before);
}

static size_t ask(void *pointer, cl_mem_info_intel name) {
	size_t answer = 0;
	OK(clGetMemAllocInfoINTEL_(context, pointer, name, sizeof answer, &answer, NULL));
	return answer;
}

static void unified(void) {
	cl_mem_properties_intel on_host[] = {CL_MEM_ALLOC_FLAGS_INTEL, CL_MEM_ALLOC_INITIAL_PLACEMENT_HOST_INTEL, 0};
	int *host = MADE(clHostMemAllocINTEL_(context, NULL, 16, 0, &status));
	int *own = MADE(clDeviceMemAllocINTEL_(context, device, NULL, 1 << 20, 128, &status));
	int *shared = MADE(clSharedMemAllocINTEL_(context, NULL, on_host, 16, 0, &status));
	EXPECT(ask(host, CL_MEM_ALLOC_TYPE_INTEL) == CL_MEM_TYPE_HOST_INTEL && !ask(host, CL_MEM_ALLOC_DEVICE_INTEL));
	EXPECT(ask(own + 9, CL_MEM_ALLOC_BASE_PTR_INTEL) == (size_t)own && ask(own, CL_MEM_ALLOC_SIZE_INTEL) == 1 << 20);
	EXPECT(ask(own, CL_MEM_ALLOC_DEVICE_INTEL) == (size_t)device && ask(shared, CL_MEM_ALLOC_FLAGS_INTEL) == on_host[1]);
	EXPECT(ask(host + 4, CL_MEM_ALLOC_TYPE_INTEL) == CL_MEM_TYPE_UNKNOWN_INTEL && !ask(&host, CL_MEM_ALLOC_SIZE_INTEL));
	EXPECT(!clHostMemAllocINTEL_(context, on_host, 16, 0, &status) && status == CL_INVALID_PROPERTY);
	EXPECT(!clHostMemAllocINTEL_(context, NULL, 0, 0, &status) && status == CL_INVALID_BUFFER_SIZE);
	EXPECT(!clHostMemAllocINTEL_(context, NULL, 16, 24, &status) && status == CL_INVALID_VALUE);
	EXPECT(!clDeviceMemAllocINTEL_(context, NULL, NULL, 16, 0, &status) && status == CL_INVALID_DEVICE);

	host[0] = 40;
	OK(clEnqueueMemsetINTEL_(queue, own, 1, 8, NO_EVENTS));
	OK(clEnqueueMemFillINTEL_(queue, own + 2, &(int){7}, 4, 8, NO_EVENTS));
	OK(clEnqueueMemcpyINTEL_(queue, CL_FALSE, own, host, 4, NO_EVENTS));
	OK(clEnqueueMigrateMemINTEL_(queue, shared, 16, 0, NO_EVENTS));
	OK(clEnqueueMemAdviseINTEL_(queue, shared, 16, 0, NO_EVENTS));
	OK(clSetKernelArgMemPointerINTEL_(increment, 0, own));
	OK(run(queue, increment, 3, NULL));
	OK(clEnqueueMemcpyINTEL_(queue, CL_FALSE, shared, own, 16, NO_EVENTS));
	OK(clSetKernelArgMemPointerINTEL_(increment, 0, shared));
	OK(run(queue, increment, 1, NULL));
	OK(clMemBlockingFreeINTEL_(context, own));
	OK(clFinish(queue));
	EXPECT(shared[0] == 42 && shared[1] == 0x01010102 && shared[2] == 8 && shared[3] == 7);

	// A blocking free waits only for the commands that use the allocation.
	cl_event gate = MADE(clCreateUserEvent(context, &status));
	OK(clEnqueueMemFillINTEL_(queue, shared, &(int){3}, 4, 4, 1, &gate, NULL));
	OK(clMemBlockingFreeINTEL_(context, host));
	EXPECT(clMemFreeINTEL_(context, host) == CL_INVALID_VALUE);
	HEARD("has been freed before");
	EXPECT(clMemFreeINTEL_(context, shared + 1) == CL_INVALID_VALUE && clMemFreeINTEL_(context, &gate) == CL_INVALID_VALUE);
	OK(clMemFreeINTEL_(context, NULL));
	OK(clMemFreeINTEL_(context, shared));
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	EXPECT(clFinish(queue) != CL_SUCCESS);
	HEARD("was freed before a command that uses it had run");
}

static void a_context_takes_its_allocations_along(void) {
	cl_context other = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
	void *p = clSVMAlloc(other, 0, 8, 0);
	EXPECT(clMemFreeINTEL_(context, p) == CL_INVALID_VALUE);
	HEARD("belongs to another context");
	OK(clReleaseContext(other));
	EXPECT(clMemFreeINTEL_(context, p) == CL_INVALID_VALUE);
	HEARD("has been freed before");
}

int main(void) {
	start();
	EACH_FUNCTION(FIND);
	build();
	trees();
	coarse_grained();
	sub_buffers();
	freeing_by_callback();
	unified();
	a_context_takes_its_allocations_along();
	return finish();
}
