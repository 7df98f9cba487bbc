package opencl

// The macros that the language defines.

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Extensions lists the language's extensions, as CL_DEVICE_EXTENSIONS does. Each is also a macro.
const Extensions = "cl_khr_byte_addressable_store cl_khr_global_int32_base_atomics " +
	"cl_khr_global_int32_extended_atomics cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics " +
	"cl_khr_int64_base_atomics cl_khr_int64_extended_atomics cl_khr_3d_image_writes cl_khr_fp16 cl_khr_fp64 " +
	"cl_intel_required_subgroup_size cl_intel_subgroups cl_intel_subgroups_char cl_intel_subgroups_short " +
	"cl_intel_subgroups_long cl_intel_subgroup_local_block_io " +
	laterExtensions

// laterExtensions are macros only from version 2.0 on.
const laterExtensions = "cl_ext_float_atomics cl_khr_subgroups cl_khr_subgroup_extended_types " +
	"cl_khr_subgroup_shuffle cl_khr_subgroup_shuffle_relative cl_khr_subgroup_ballot cl_khr_subgroup_non_uniform_vote " +
	"cl_khr_subgroup_non_uniform_arithmetic cl_khr_subgroup_clustered_reduce"

// Features lists the optional parts of OpenCL C 3.0, as CL_DEVICE_OPENCL_C_FEATURES does. From version 2.0 on, each is
// also a macro.
var Features = []string{
	"__opencl_c_3d_image_writes",
	"__opencl_c_atomic_order_acq_rel",
	"__opencl_c_atomic_order_seq_cst",
	"__opencl_c_atomic_scope_all_devices",
	"__opencl_c_atomic_scope_device",
	"__opencl_c_ext_fp32_global_atomic_add",
	"__opencl_c_ext_fp32_global_atomic_min_max",
	"__opencl_c_ext_fp32_local_atomic_add",
	"__opencl_c_ext_fp32_local_atomic_min_max",
	"__opencl_c_ext_fp64_global_atomic_add",
	"__opencl_c_ext_fp64_global_atomic_min_max",
	"__opencl_c_ext_fp64_local_atomic_add",
	"__opencl_c_ext_fp64_local_atomic_min_max",
	"__opencl_c_fp64",
	"__opencl_c_generic_address_space",
	"__opencl_c_images",
	"__opencl_c_int64",
	"__opencl_c_program_scope_global_variables",
	"__opencl_c_read_write_images",
	"__opencl_c_subgroups",
	"__opencl_c_work_group_collective_functions",
}

func hasExtension(name string) bool { return slices.Contains(strings.Fields(Extensions), name) }

var macros = map[string]string{
	"__OPENCL_VERSION__": "300", "__STDC_VERSION__": "199901L", "NULL": "((void *)0)",
	"CL_VERSION_1_0": "100", "CL_VERSION_1_1": "110", "CL_VERSION_1_2": "120", "CL_VERSION_2_0": "200",
	"CL_VERSION_3_0": "300",

	"__ENDIAN_LITTLE__": "1", "__IMAGE_SUPPORT__": "1", "__KILN__": "1", "__STDC__": "1",
	"__opencl_c_int64": "1", "__opencl_c_fp64": "1", "__opencl_c_images": "1", "__opencl_c_3d_image_writes": "1",

	"CHAR_BIT": "8", "CHAR_MIN": "(-127 - 1)", "CHAR_MAX": "127",
	"SCHAR_MIN": "(-127 - 1)", "SCHAR_MAX": "127", "UCHAR_MAX": "255",
	"SHRT_MIN": "(-32767 - 1)", "SHRT_MAX": "32767", "USHRT_MAX": "65535",
	"INT_MIN": "(-2147483647 - 1)", "INT_MAX": "2147483647", "UINT_MAX": "0xffffffffU",
	"LONG_MIN": "(-0x7fffffffffffffffL - 1)", "LONG_MAX": "0x7fffffffffffffffL", "ULONG_MAX": "0xffffffffffffffffUL",

	"FP_FAST_FMA": "1", "FP_FAST_FMAF": "1", "FP_ILOGB0": "(-2147483647 - 1)", "FP_ILOGBNAN": "2147483647",
	"INFINITY": "(1.0f / 0.0f)", "HUGE_VALF": "(1.0f / 0.0f)", "HUGE_VAL": "((double)(1.0f / 0.0f))",
	"MAXFLOAT": "0x1.fffffep127f", "NAN": "as_float(0x7fffffff)",

	"CLK_LOCAL_MEM_FENCE": "1", "CLK_GLOBAL_MEM_FENCE": "2", "CLK_IMAGE_MEM_FENCE": "4",
	"CLK_NORMALIZED_COORDS_FALSE": "0", "CLK_NORMALIZED_COORDS_TRUE": "1",
	"CLK_ADDRESS_NONE": "0", "CLK_ADDRESS_CLAMP_TO_EDGE": "2", "CLK_ADDRESS_CLAMP": "4", "CLK_ADDRESS_REPEAT": "6",
	"CLK_ADDRESS_MIRRORED_REPEAT": "8", "CLK_FILTER_NEAREST": "0x10", "CLK_FILTER_LINEAR": "0x20",
}

// floatProperties follow HALF_, FLT_ and DBL_.
var floatProperties = map[string][3]string{
	"DIG":        {"3", "6", "15"},
	"MANT_DIG":   {"11", "24", "53"},
	"MAX_10_EXP": {"4", "38", "308"},
	"MAX_EXP":    {"16", "128", "1024"},
	"MIN_10_EXP": {"(-4)", "(-37)", "(-307)"},
	"MIN_EXP":    {"(-13)", "(-125)", "(-1021)"},
	"RADIX":      {"2", "2", "2"},
	"MAX":        {"0x1.ffcp15h", "0x1.fffffep127f", "0x1.fffffffffffffp1023L"},
	"MIN":        {"0x1p-14h", "0x1p-126f", "0x1p-1022L"},
	"EPSILON":    {"0x1p-10h", "0x1p-23f", "0x1p-52L"},
}

// mathConstants follow M_.
var mathConstants = map[string]float64{
	"E": math.E, "LOG2E": math.Log2E, "LOG10E": math.Log10E, "LN2": math.Ln2, "LN10": math.Ln10,
	"PI": math.Pi, "PI_2": math.Pi / 2, "PI_4": math.Pi / 4, "1_PI": 1 / math.Pi, "2_PI": 2 / math.Pi,
	"2_SQRTPI": 2 / math.SqrtPi, "SQRT2": math.Sqrt2, "SQRT1_2": 1 / math.Sqrt2,
}

// channelOrders and channelTypes follow CLK_, and are numbered as in the API.
var (
	channelOrders = []string{
		"R", "A", "RG", "RA", "RGB", "RGBA", "BGRA", "ARGB", "INTENSITY", "LUMINANCE", "Rx", "RGx", "RGBx",
	}
	channelTypes = []string{
		"SNORM_INT8", "SNORM_INT16", "UNORM_INT8", "UNORM_INT16", "UNORM_SHORT_565", "UNORM_SHORT_555",
		"UNORM_INT_101010", "SIGNED_INT8", "SIGNED_INT16", "SIGNED_INT32", "UNSIGNED_INT8", "UNSIGNED_INT16",
		"UNSIGNED_INT32", "HALF_FLOAT", "FLOAT",
	}
)

// predefined returns a macro's body, or "" if the language has none of that name.
func (o *Options) predefined(name string) string {
	prefix, rest, _ := strings.Cut(name, "_")
	switch format := slices.Index([]string{"HALF", "FLT", "DBL"}, prefix); {
	case format >= 0:
		return floatProperties[rest][format]
	case prefix == "M":
		return mathMacro(rest)
	case prefix == "CLK" && slices.Contains(channelOrders, rest):
		return strconv.Itoa(0x10b0 + slices.Index(channelOrders, rest))
	case prefix == "CLK" && slices.Contains(channelTypes, rest):
		return strconv.Itoa(0x10d0 + slices.Index(channelTypes, rest))
	case prefix == "ATOMIC" && o.Version >= 200:
		// The first is defined as nothing, which leaves its argument in parentheses.
		return map[string]string{"VAR_INIT": " ", "FLAG_INIT": "0"}[rest]
	case prefix == "cl" && o.Version < 200 && slices.Contains(strings.Fields(laterExtensions), name):
		return ""
	case name == "kernel_exec", name == "__kernel_exec":
		return name + "(X, typen) __kernel __attribute__((work_group_size_hint(X, 1, 1))) " +
			"__attribute__((vec_type_hint(typen)))"
	case name == "__OPENCL_C_VERSION__":
		return strconv.Itoa(o.version())
	case prefix == "cl" && hasExtension(name),
		o.Version >= 200 && strings.HasPrefix(name, "__opencl_c_") && slices.Contains(Features, name),
		name == "__FAST_RELAXED_MATH__" && o.FastRelaxedMath:
		return "1"
	}
	return macros[name]
}

func mathMacro(name string) string {
	suffix := "L"
	if stem, ok := strings.CutSuffix(name, "_F"); ok {
		name, suffix = stem, "f"
	} else if stem, ok := strings.CutSuffix(name, "_H"); ok {
		name, suffix = stem, "h"
	}
	if value, ok := mathConstants[name]; ok {
		return strconv.FormatFloat(value, 'g', -1, 64) + suffix
	}
	return ""
}
