// Prints the type under which the device is listed, if it also describes itself so, and its name.
#include "harness.h"

int main(void) {
	find_device();
	cl_device_type type;
	char name[300];
	OK(clGetDeviceInfo(device, CL_DEVICE_TYPE, sizeof type, &type, NULL));
	OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL));
	MADE(clCreateContextFromType(NULL, type, NULL, NULL, &status));
	EXPECT(clGetDeviceIDs(platform, type ^ (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU), 1, &device, NULL) != CL_SUCCESS);
	if (!failures) printf("%s %s\n", type == CL_DEVICE_TYPE_GPU ? "gpu" : "cpu", name);
	return failures;
}
