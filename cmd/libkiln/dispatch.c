//go:build linux && cgo && (amd64 || arm64)

// The driver as the loader sees it: three exported functions and the dispatch table, made from functions.h.
#include <string.h>

#include "_cgo_export.h"
#include "host.h"

#define INVALID_OPERATION (-59)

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
	if (last) *(int32_t *)last = status;
	return 0;
}

#define DEFINE(name, count, result, call) \
	static kiln_word enter_##name(LIST##count(PARAMETER)) { \
		if (kiln_is_forked()) return fail_##result(a##count, INVALID_OPERATION); \
		uint64_t saved = kiln_enter(); \
		kiln_word answer = (kiln_word)call; \
		kiln_leave(saved); \
		return answer; \
	}
#define ENTRY(name, count, result) DEFINE(name, count, result, kiln##name(LIST##count(ARGUMENT)))
#define ABSENT(name, count, result) \
	DEFINE(name, count, result, fail_##result(a##count, kilnAbsent((kiln_word) "cl" #name, a1)))
#define SPECIAL(name, function)
#define EMPTY(name)
#include "functions.h"
#undef ENTRY
#undef ABSENT
#undef SPECIAL
#undef EMPTY

static kiln_word nothing(void) { return 0; }

static void *extension_function(const char *name) {
	if (name && strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (void *)enter_GetPlatformIDs;
	if (name && strcmp(name, "clGetPlatformInfo") == 0) return (void *)enter_GetPlatformInfo;
	return NULL;
}

static void *platform_extension_function(kiln_word platform, const char *name) {
	return platform ? extension_function(name) : NULL;
}

#define ENTRY(name, count, result) (void *)enter_##name,
#define ABSENT ENTRY
#define SPECIAL(name, function) (void *)function,
#define EMPTY(name) NULL,
static void *const dispatch_table[] = {
#include "functions.h"
};

kiln_word kiln_dispatch_table(void) { return (kiln_word)dispatch_table; }

void *clGetExtensionFunctionAddress(const char *name) { return extension_function(name); }

kiln_word clIcdGetPlatformIDsKHR(LIST3(PARAMETER)) { return enter_GetPlatformIDs(LIST3(ARGUMENT)); }

kiln_word clGetPlatformInfo(LIST5(PARAMETER)) { return enter_GetPlatformInfo(LIST5(ARGUMENT)); }
