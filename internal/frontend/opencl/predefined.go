package opencl

// The macros that the language defines. They are in switches, so that a process pays nothing to set them up.

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Extensions lists the language's extensions, as CL_DEVICE_EXTENSIONS does. Each is also a macro.
const Extensions = "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics " +
	"cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics " +
	"cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_3d_image_writes cl_khr_fp16 cl_khr_fp64"

func hasExtension(name string) bool { return slices.Contains(strings.Fields(Extensions), name) }

// predefined returns a macro's body, or "" if the language has none of that name.
func (o *Options) predefined(name string) string {
	switch {
	case strings.HasPrefix(name, "CLK_"):
		return samplingMacro(name[len("CLK_"):])
	case strings.HasPrefix(name, "M_"):
		return mathMacro(name[len("M_"):])
	case strings.HasPrefix(name, "cl_khr_") && hasExtension(name):
		return "1"
	case name == "__OPENCL_C_VERSION__":
		return strconv.Itoa(cmp.Or(o.Version, 120))
	case name == "memory_scope_work_group" && o.Version == 300:
		return "1"
	case name == "__FAST_RELAXED_MATH__" && o.FastRelaxedMath:
		return "1"
	}
	return cmp.Or(languageMacro(name), integerMacro(name), floatMacro(name))
}

func languageMacro(name string) string {
	switch name {
	case "__OPENCL_VERSION__", "CL_VERSION_3_0":
		return "300"
	case "CL_VERSION_1_0", "CL_VERSION_1_1", "CL_VERSION_1_2", "CL_VERSION_2_0":
		return name[len(name)-3:len(name)-2] + name[len(name)-1:] + "0"
	case "__ENDIAN_LITTLE__", "__IMAGE_SUPPORT__", "__KILN__", "__STDC__", "FP_FAST_FMA", "FP_FAST_FMAF",
		"__opencl_c_int64", "__opencl_c_fp64", "__opencl_c_images", "__opencl_c_3d_image_writes":
		return "1"
	case "__STDC_VERSION__":
		return "199901L"
	case "NULL":
		return "((void *)0)"
	}
	return ""
}

func integerMacro(name string) string {
	switch name {
	case "CHAR_BIT":
		return "8"
	case "CHAR_MAX", "SCHAR_MAX":
		return "127"
	case "CHAR_MIN", "SCHAR_MIN":
		return "(-127 - 1)"
	case "UCHAR_MAX":
		return "255"
	case "SHRT_MAX":
		return "32767"
	case "SHRT_MIN":
		return "(-32767 - 1)"
	case "USHRT_MAX":
		return "65535"
	case "INT_MAX", "FP_ILOGBNAN":
		return "2147483647"
	case "INT_MIN", "FP_ILOGB0":
		return "(-2147483647 - 1)"
	case "UINT_MAX":
		return "0xffffffffU"
	case "LONG_MAX":
		return "0x7fffffffffffffffL"
	case "LONG_MIN":
		return "(-0x7fffffffffffffffL - 1)"
	case "ULONG_MAX":
		return "0xffffffffffffffffUL"
	}
	return ""
}

func floatMacro(name string) string {
	switch name {
	case "MAXFLOAT":
		name = "FLT_MAX"
	case "INFINITY", "HUGE_VALF":
		return "(1.0f / 0.0f)"
	case "HUGE_VAL":
		return "((double)(1.0f / 0.0f))"
	case "NAN":
		return "as_float(0x7fffffff)"
	}
	prefix, property, _ := strings.Cut(name, "_")
	format := slices.Index([]string{"HALF", "FLT", "DBL"}, prefix)
	if format < 0 {
		return ""
	}
	return floatProperty(property)[format]
}

// floatProperty gives a property of half, float and double.
func floatProperty(name string) [3]string {
	switch name {
	case "DIG":
		return [3]string{"3", "6", "15"}
	case "MANT_DIG":
		return [3]string{"11", "24", "53"}
	case "MAX_10_EXP":
		return [3]string{"4", "38", "308"}
	case "MAX_EXP":
		return [3]string{"16", "128", "1024"}
	case "MIN_10_EXP":
		return [3]string{"(-4)", "(-37)", "(-307)"}
	case "MIN_EXP":
		return [3]string{"(-13)", "(-125)", "(-1021)"}
	case "RADIX":
		return [3]string{"2", "2", "2"}
	case "MAX":
		return [3]string{"0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023L"}
	case "MIN":
		return [3]string{"0x1p-14h", "0x1p-126f", "0x1p-1022L"}
	case "EPSILON":
		return [3]string{"0x1p-10h", "0x1p-23f", "0x1p-52L"}
	}
	return [3]string{}
}

func mathMacro(name string) string {
	suffix := "L"
	if stem, ok := strings.CutSuffix(name, "_F"); ok {
		name, suffix = stem, "f"
	} else if stem, ok := strings.CutSuffix(name, "_H"); ok {
		name, suffix = stem, "h"
	}
	names := [...]string{
		"E", "LOG2E", "LOG10E", "LN2", "LN10", "PI", "PI_2", "PI_4", "1_PI", "2_PI", "2_SQRTPI", "SQRT2", "SQRT1_2",
	}
	values := [...]float64{
		math.E, math.Log2E, math.Log10E, math.Ln2, math.Ln10, math.Pi, math.Pi / 2, math.Pi / 4,
		1 / math.Pi, 2 / math.Pi, 2 / math.SqrtPi, math.Sqrt2, 1 / math.Sqrt2,
	}
	if i := slices.Index(names[:], name); i >= 0 {
		return strconv.FormatFloat(values[i], 'g', -1, 64) + suffix
	}
	return ""
}

func samplingMacro(name string) string {
	switch name {
	case "NORMALIZED_COORDS_FALSE", "ADDRESS_NONE":
		return "0"
	case "LOCAL_MEM_FENCE", "NORMALIZED_COORDS_TRUE":
		return "1"
	case "GLOBAL_MEM_FENCE", "ADDRESS_CLAMP_TO_EDGE":
		return "2"
	case "ADDRESS_CLAMP":
		return "4"
	case "ADDRESS_REPEAT":
		return "6"
	case "ADDRESS_MIRRORED_REPEAT":
		return "8"
	case "FILTER_NEAREST":
		return "0x10"
	case "FILTER_LINEAR":
		return "0x20"
	}
	// Channel orders and types have the API's numbers.
	orders := [...]string{
		"R", "A", "RG", "RA", "RGB", "RGBA", "BGRA", "ARGB", "INTENSITY", "LUMINANCE", "Rx", "RGx", "RGBx",
	}
	if i := slices.Index(orders[:], name); i >= 0 {
		return strconv.Itoa(0x10b0 + i)
	}
	types := [...]string{
		"SNORM_INT8", "SNORM_INT16", "UNORM_INT8", "UNORM_INT16", "UNORM_SHORT_565", "UNORM_SHORT_555", "UNORM_INT_101010",
		"SIGNED_INT8", "SIGNED_INT16", "SIGNED_INT32", "UNSIGNED_INT8", "UNSIGNED_INT16", "UNSIGNED_INT32", "HALF_FLOAT",
		"FLOAT",
	}
	if i := slices.Index(types[:], name); i >= 0 {
		return strconv.Itoa(0x10d0 + i)
	}
	return ""
}
