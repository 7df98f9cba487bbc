// Moves data through buffers and images in every way that the API has, and checks where it lands.
#include "harness.h"

static unsigned char counting[1024];

static void sub_buffers(void) {
	int values[256] = {0};
	cl_mem whole = MADE(clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof values, values, &status));
	cl_mem part = MADE(clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, SIZES(128, 64), &status));
	cl_kernel kernel = kernel_of("kernel void k(global int *p) { p[get_global_id(0)] = get_global_id(0) + 1; }");
	SET(kernel, 0, part);
	OK(clReleaseMemObject(whole));
	OK(run(queue, kernel, 16, NULL));
	int *mapped = MADE(clEnqueueMapBuffer(queue, part, CL_TRUE, CL_MAP_READ, 4, 8, NO_EVENTS, &status));
	EXPECT(mapped == &values[33]);
	EXPECT(values[31] == 0 && values[32] == 1 && values[47] == 16 && values[48] == 0);
	OK(clEnqueueUnmapMemObject(queue, part, mapped, NO_EVENTS));
}

static void rectangles(void) {
	cl_mem from = buffer_of(sizeof counting, counting), to = buffer_of(64, NULL);
	unsigned char got[64];
	OK(clEnqueueFillBuffer(queue, to, "ab", 2, 0, 64, NO_EVENTS));
	OK(clEnqueueCopyBufferRect(queue, from, to, SIZES(1, 2, 1), SIZES(1, 0, 0), SIZES(2, 2, 2), 10, 100, 4, 12,
		NO_EVENTS));
	OK(clEnqueueReadBuffer(queue, to, CL_TRUE, 0, 20, got, NO_EVENTS));
	unsigned char wanted[] = {'a', 121, 122, 'b', 'a', 131, 132, 'b', 'a', 'b', 'a', 'b', 'a', 221, 222, 'b', 'a', 231,
		232, 'b'};
	EXPECT(memcmp(got, wanted, sizeof wanted) == 0);
	// Columns of one buffer interleave, but do not overlap.
	OK(clEnqueueCopyBufferRect(queue, to, to, SIZES(1, 0, 0), SIZES(3, 0, 0), SIZES(1, 2, 1), 4, 0, 4, 0, NO_EVENTS));
	OK(clEnqueueWriteBufferRect(queue, to, CL_TRUE, SIZES(2, 0, 0), SIZES(5, 1, 0), SIZES(1, 2, 1), 4, 0, 10, 0, counting,
		NO_EVENTS));
	OK(clEnqueueReadBufferRect(queue, to, CL_TRUE, SIZES(2, 0, 0), SIZES(0, 0, 0), SIZES(2, 2, 1), 4, 0, 0, 0, got,
		NO_EVENTS));
	EXPECT(memcmp(got, (unsigned char[]){15, 121, 25, 131}, 4) == 0);
}

// Reads one pixel of an image of each type, through a kernel, a copy and a mapping.
static void image_types(void) {
	struct {
		cl_image_desc description;
		const char *type, *coordinate;
		size_t origin[3];
		int wanted;
	} cases[] = {
		{{CL_MEM_OBJECT_IMAGE1D, 4}, "image1d_t", "3", {3, 0, 0}, 3},
		{{CL_MEM_OBJECT_IMAGE1D_BUFFER, 4, .buffer = buffer_of(4, counting)}, "image1d_buffer_t", "2", {2, 0, 0}, 2},
		{{CL_MEM_OBJECT_IMAGE1D_BUFFER, 4, 0, 0, 0, 4, .buffer = buffer_of(4, counting)}, "image1d_buffer_t", "1", {1}, 1},
		{{CL_MEM_OBJECT_IMAGE1D_ARRAY, 4, 0, 0, 3, 5, 10}, "image1d_array_t", "(int2)(1, 2)", {1, 2, 0}, 21},
		{{CL_MEM_OBJECT_IMAGE2D, 4, 3, 0, 0, 5}, "image2d_t", "(int2)(1, 2)", {1, 2, 0}, 11},
		{{CL_MEM_OBJECT_IMAGE2D_ARRAY, 4, 3, 0, 2, 5, 20}, "image2d_array_t", "(int4)(1, 2, 1, 0)", {1, 2, 1}, 31},
		{{CL_MEM_OBJECT_IMAGE3D, 4, 3, 3, 0, 5, 20}, "image3d_t", "(int4)(1, 2, 2, 0)", {1, 2, 2}, 51},
	};
	cl_mem out = buffer_of(4, NULL);
	for (size_t n = 0; n < 2 * sizeof cases / sizeof *cases; n++) {
		__typeof__(*cases) c = cases[n / 2];
		cl_mem_flags flags = c.description.buffer ? 0 : n % 2 ? CL_MEM_USE_HOST_PTR : CL_MEM_COPY_HOST_PTR;
		cl_mem image = MADE(clCreateImage(context, flags, &(cl_image_format){CL_R, CL_UNSIGNED_INT8}, &c.description,
			flags ? counting : NULL, &status));
		char source[200];
		snprintf(source, sizeof source, "kernel void k(read_only %s m, global int *out) { *out = read_imageui(m, %s).x; }",
			c.type, c.coordinate);
		cl_kernel kernel = kernel_of(source);
		SET(kernel, 0, image);
		SET(kernel, 1, out);
		OK(run(queue, kernel, 1, NULL));
		EXPECT(int_at(out, 0) == c.wanted);
		OK(clEnqueueCopyImageToBuffer(queue, image, out, c.origin, SIZES(1, 1, 1), 1, NO_EVENTS));
		EXPECT(int_at(out, 0) == c.wanted * 0x101);
		size_t row, slice;
		unsigned char *pixel = MADE(clEnqueueMapImage(queue, image, CL_TRUE, CL_MAP_READ, c.origin, SIZES(1, 1, 1), &row,
			&slice, NO_EVENTS, &status));
		EXPECT(*pixel == c.wanted);
		OK(clEnqueueUnmapMemObject(queue, image, pixel, NO_EVENTS));
	}
}

static void layers_of_a_line(void) {
	cl_image_desc description = {CL_MEM_OBJECT_IMAGE1D_ARRAY, 2, .image_array_size = 3};
	cl_mem image = MADE(clCreateImage(context, 0, &(cl_image_format){CL_R, CL_UNORM_INT8}, &description, NULL, &status));
	unsigned char got[6];
	OK(clEnqueueWriteImage(queue, image, CL_FALSE, SIZES(0, 0, 0), SIZES(2, 3, 1), 0, 10, counting, NO_EVENTS));
	OK(clEnqueueCopyImage(queue, image, image, SIZES(0, 1, 0), SIZES(1, 0, 0), SIZES(1, 2, 1), NO_EVENTS));
	OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0, 0, 0), SIZES(2, 3, 1), 0, 0, got, NO_EVENTS));
	EXPECT(memcmp(got, (unsigned char[]){0, 10, 10, 20, 20, 21}, 6) == 0);
}

// In every format, filling an image gives the bytes that a kernel writes for the same colour.
static void fills_match_kernels(void) {
	cl_image_format formats[256];
	cl_uint count;
	OK(clGetSupportedImageFormats(context, CL_MEM_READ_WRITE, CL_MEM_OBJECT_IMAGE2D, 256, formats, &count));
	cl_kernel writers[] = {
		kernel_of("kernel void k(write_only image2d_t m, float4 c) { write_imagef(m, (int2)(0, 0), c); }"),
		kernel_of("kernel void k(write_only image2d_t m, int4 c) { write_imagei(m, (int2)(0, 0), c); }"),
		kernel_of("kernel void k(write_only image2d_t m, uint4 c) { write_imageui(m, (int2)(0, 0), c); }"),
	};
	cl_float4 floats = {{0.3f, -0.7f, 1.5f, 0.9f}};
	cl_int4 ints = {{100, -200, 70000, 7}};
	EXPECT(count > 24 && count <= 256);
	for (cl_uint i = 0; i < count; i++) {
		cl_channel_type type = formats[i].image_channel_data_type;
		int texel = type < CL_SIGNED_INT8 || type > CL_UNSIGNED_INT32 ? 0 : type < CL_UNSIGNED_INT8 ? 1 : 2;
		void *color = texel ? (void *)&ints : &floats;
		cl_mem image = MADE(clCreateImage2D(context, 0, &formats[i], 1, 2, 0, NULL, &status));
		SET(writers[texel], 0, image);
		OK(clSetKernelArg(writers[texel], 1, 16, color));
		OK(run(queue, writers[texel], 1, NULL));
		OK(clEnqueueFillImage(queue, image, color, SIZES(0, 1, 0), SIZES(1, 1, 1), NO_EVENTS));
		char rows[2][16] = {{0}};
		OK(clEnqueueReadImage(queue, image, CL_TRUE, SIZES(0, 0, 0), SIZES(1, 2, 1), 16, 0, rows, NO_EVENTS));
		if (memcmp(rows[0], rows[1], 16)) printf("order %#x, type %#x\n", formats[i].image_channel_order, type);
		EXPECT(memcmp(rows[0], rows[1], 16) == 0);
	}
}

static void samplers(void) {
	float line[] = {10, 20, 30, 40}, got;
	struct {
		cl_addressing_mode addressing;
		cl_filter_mode filter;
		float at, wanted;
	} cases[] = {
		{CL_ADDRESS_NONE, CL_FILTER_NEAREST, 0.3f, 20}, {CL_ADDRESS_NONE, CL_FILTER_LINEAR, 0.5f, 25},
		{CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST, 1.3f, 40}, {CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, 1, 40},
		{CL_ADDRESS_CLAMP, CL_FILTER_NEAREST, 1.3f, 0}, {CL_ADDRESS_CLAMP, CL_FILTER_LINEAR, 1, 20},
		{CL_ADDRESS_REPEAT, CL_FILTER_NEAREST, 1.3f, 20}, {CL_ADDRESS_REPEAT, CL_FILTER_LINEAR, 1, 25},
		{CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_NEAREST, 1.3f, 30}, {CL_ADDRESS_MIRRORED_REPEAT, CL_FILTER_LINEAR, 1.25f, 35},
	};
	cl_image_desc description = {CL_MEM_OBJECT_IMAGE1D, 4};
	cl_mem image = MADE(clCreateImage(context, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_FLOAT}, &description,
		line, &status));
	cl_mem out = buffer_of(4, NULL);
	cl_kernel kernel = kernel_of("kernel void k(image1d_t m, sampler_t s, float at, global float *out) {"
		"*out = read_imagef(m, s, at).x; }");
	SET(kernel, 0, image);
	SET(kernel, 3, out);
	for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
		cl_sampler sampler = MADE(clCreateSampler(context, CL_TRUE, cases[i].addressing, cases[i].filter, &status));
		SET(kernel, 1, sampler);
		SET(kernel, 2, cases[i].at);
		OK(run(queue, kernel, 1, NULL));
		OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, 4, &got, NO_EVENTS));
		EXPECT(got == cases[i].wanted);
	}
}

static char destroyed[8];
static void CL_CALLBACK note_memory(cl_mem memory, void *name) { strcat(destroyed, name); }
static void CL_CALLBACK note_context(cl_context context, void *name) { strcat(destroyed, name); }

// What a waiting command uses outlives its handle, and destructors run latest first, the context's last of all.
static void lifetimes(void) {
	cl_context own = MADE(clCreateContext(NULL, 1, &device, NULL, NULL, &status));
	cl_command_queue line = MADE(clCreateCommandQueue(own, device, 0, &status));
	cl_mem buffer = MADE(clCreateBuffer(own, CL_MEM_COPY_HOST_PTR, 16, counting, &status));
	cl_event gate = MADE(clCreateUserEvent(own, &status));
	unsigned char got = 0;
	OK(clSetContextDestructorCallback(own, note_context, "c"));
	OK(clSetMemObjectDestructorCallback(buffer, note_memory, "b"));
	OK(clSetMemObjectDestructorCallback(buffer, note_memory, "a"));
	OK(clEnqueueReadBuffer(line, buffer, CL_FALSE, 9, 1, &got, 1, &gate, NULL));
	OK(clReleaseMemObject(buffer));
	OK(clReleaseContext(own));
	EXPECT(strcmp(destroyed, "") == 0);
	OK(clSetUserEventStatus(gate, CL_COMPLETE));
	OK(clFinish(line));
	EXPECT(got == 9 && strcmp(destroyed, "ab") == 0);
	OK(clReleaseEvent(gate));
	OK(clReleaseCommandQueue(line));
	EXPECT(strcmp(destroyed, "abc") == 0);
}

// A buffer that takes over the pages of a released one shows nothing of it, however it is first read.
static void reused_pages(void) {
	enum { COUNT = 1 << 18, BYTES = COUNT * sizeof(int) };
	cl_kernel add = kernel_of("kernel void k(global int *p) { p[get_global_id(0)] += 7; }");
	for (int way = 0; way < 5; way++) {
		cl_mem buffer = buffer_of(BYTES, NULL);
		SET(add, 0, buffer);
		if (way == 2) EXPECT(int_at(buffer, COUNT - 1) == 0);
		if (way == 3) OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof way, &way, NO_EVENTS));
		if (way == 4) {
			int *mapped = MADE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 0, BYTES,
				NO_EVENTS, &status));
			EXPECT(mapped[COUNT - 1] == 0);
			OK(clEnqueueUnmapMemObject(queue, buffer, mapped, NO_EVENTS));
		}
		OK(run(queue, add, COUNT, NULL));
		EXPECT(int_at(buffer, COUNT - 1) == 7);
		OK(clReleaseMemObject(buffer));
	}
}

int main(void) {
	for (size_t i = 0; i < sizeof counting; i++) counting[i] = i;
	start();
	sub_buffers();
	rectangles();
	image_types();
	layers_of_a_line();
	fills_match_kernels();
	samplers();
	lifetimes();
	reused_pages();
	EXPECT(heard_count == 0);
	return finish();
}
