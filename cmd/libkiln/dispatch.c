//go:build linux && cgo && (amd64 || arm64)

// The driver as the loader sees it: three exported functions and the dispatch table, made from functions.h.
#include <string.h>

#include "_cgo_export.h"
#include "host.h"

// LISTn(F) is F(1), ..., F(n).
#define LIST1(F) F(1)
#define LIST2(F) LIST1(F), F(2)
#define LIST3(F) LIST2(F), F(3)
#define LIST4(F) LIST3(F), F(4)
#define LIST5(F) LIST4(F), F(5)
#define LIST6(F) LIST5(F), F(6)
#define LIST7(F) LIST6(F), F(7)
#define LIST8(F) LIST7(F), F(8)
#define LIST9(F) LIST8(F), F(9)
#define LIST10(F) LIST9(F), F(10)
#define LIST11(F) LIST10(F), F(11)
#define LIST12(F) LIST11(F), F(12)
#define LIST13(F) LIST12(F), F(13)
#define LIST14(F) LIST13(F), F(14)
#define PARAMETER(n) kiln_word a##n
#define ARGUMENT(n) a##n

static kiln_word fail_STATUS(kiln_word last, int32_t status) { return (kiln_word)status; }

static kiln_word fail_OBJECT(kiln_word last, int32_t status) {
	if (kiln_is_readable(last, sizeof status)) *(int32_t *)last = status;
	return 0;
}

static kiln_word fail_POINTER(kiln_word last, int32_t status) { return 0; }

#define DEFINE(name, count, kind, answer, function, ...) \
	static kiln_word enter_##name(LIST##count(PARAMETER)) { \
		struct kiln_call call = {(kiln_word)function, {__VA_ARGS__}}; \
		int32_t status = kiln_start() ?: kiln_notes_callers ? kiln_call_go_noted(&call, "cl" #name) : kiln_call_go(&call); \
		return status ? fail_##kind(a##count, status) : answer; \
	}
#define ENTRY(name, count, kind) DEFINE(name, count, kind, call.result, kiln##name, LIST##count(ARGUMENT))
#define ABSENT(name, count, kind) \
	DEFINE(name, count, kind, fail_##kind(a##count, call.result), kilnAbsent, (kiln_word) "cl" #name, a1)
#define SPECIAL(name, function)
#define EMPTY(name)
#include "extensions.h"
#include "functions.h"
ENTRY(CreateContext, 6, OBJECT)
#undef ENTRY
#undef ABSENT
#undef SPECIAL
#undef EMPTY

// Starts Go, or tells the callback of the context that was wanted why not.
static int32_t start(kiln_word notify, kiln_word user_data) {
	int32_t status = kiln_start();
	if (status == CL_OUT_OF_HOST_MEMORY && notify) kiln_call_back(notify, (kiln_word)kiln_no_room, 0, 0, user_data);
	return status;
}

static kiln_word create_context(LIST6(PARAMETER)) {
	int32_t status = kiln_check_device_type("clCreateContext", TYPE_DEFAULT) ?: start(a4, a5);
	return status ? fail_OBJECT(a6, status) : enter_CreateContext(LIST6(ARGUMENT));
}

// A program that tries each platform for a type of device has not chosen kiln unless that is the type of kiln's.
static kiln_word create_context_from_type(kiln_word properties, uint64_t types, kiln_word notify, kiln_word user_data,
	kiln_word status_out) {
	int32_t status = kiln_check_device_type("clCreateContextFromType", types);
	const char *reason = "clCreateContextFromType: kiln has no device of that device_type";
	if (status && notify) kiln_call_back(notify, (kiln_word)reason, 0, 0, user_data);
	if (status) return fail_OBJECT(status_out, status);
	return create_context(properties, 1, (kiln_word)&(kiln_word){KILN_DEVICE}, notify, user_data, status_out);
}

static kiln_word nothing(void) { return 0; }

static void *extension_function(const char *name) {
	if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (void *)kiln_get_platform_ids;
	if (name && strcmp(name, "clGetPlatformInfo") == 0) return (void *)kiln_get_platform_info;
	if (name && strcmp(name, "clGetKernelSubGroupInfoKHR") == 0) return (void *)enter_GetKernelSubGroupInfo;
	if (name && strcmp(name, "clCreateProgramWithILKHR") == 0) return (void *)enter_CreateProgramWithIL;
#define ENTRY(function, count, kind) if (name && strcmp(name, "cl" #function) == 0) return (void *)enter_##function;
#include "extensions.h"
#undef ENTRY
	return NULL;
}

static void *platform_extension_function(kiln_word platform, const char *name) {
	return platform ? extension_function(name) : NULL;
}

#define ENTRY(name, count, kind) (void *)enter_##name,
#define ABSENT ENTRY
#define SPECIAL(name, function) (void *)function,
#define EMPTY(name) NULL,
static void *const dispatch_table[] = {
#include "functions.h"
};

const void *const kiln_roots[2] = {dispatch_table, dispatch_table};

void *clGetExtensionFunctionAddress(const char *name) { return extension_function(name); }

int32_t clIcdGetPlatformIDsKHR(LIST3(PARAMETER)) { return kiln_get_platform_ids(LIST3(ARGUMENT)); }

int32_t clGetPlatformInfo(LIST5(PARAMETER)) { return kiln_get_platform_info(LIST5(ARGUMENT)); }
