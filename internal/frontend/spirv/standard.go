package spirv

// The instruction set OpenCL.std, which is nearly all OpenCL C's built-in functions under their own names.

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// standardNames has runs of instructions, by the number of the first. A prefix says whether integers are signed.
var standardNames = map[uint32][]string{
	0: strings.Fields(`
		acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil copysign cos cosh cospi erfc
		erf exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r
		log log2 log10 log1p logb mad maxmag minmag modf nan nextafter pow pown powr remainder remquo rint rootn
		round rsqrt sin sincos sinh sinpi sqrt tan tanh tanpi tgamma trunc half_cos half_divide half_exp half_exp2
		half_exp10 half_log half_log2 half_log10 half_powr half_recip half_rsqrt half_sin half_sqrt half_tan
		native_cos native_divide native_exp native_exp2 native_exp10 native_log native_log2 native_log10 native_powr
		native_recip native_rsqrt native_sin native_sqrt native_tan clamp degrees max min mix radians step
		smoothstep sign cross distance length normalize fast_distance fast_length fast_normalize`),
	141: strings.Fields(`
		s_abs s_abs_diff s_add_sat u_add_sat s_hadd u_hadd s_rhadd u_rhadd s_clamp u_clamp clz ctz s_mad_hi
		u_mad_sat s_mad_sat s_max u_max s_min u_min s_mul_hi rotate s_sub_sat u_sub_sat u_upsample s_upsample
		popcount s_mad24 u_mad24 s_mul24 u_mul24 vloadn vstoren vload_half vload_halfn vstore_half vstore_half_r
		vstore_halfn vstore_halfn_r vloada_halfn vstorea_halfn vstorea_halfn_r shuffle shuffle2 printf prefetch
		bitselect select`),
	201: strings.Fields(`
		u_abs u_abs_diff u_mul_hi u_mad_hi`),
}

func standardName(number uint32) string {
	for first, names := range standardNames {
		if number-first < uint32(len(names)) {
			return names[number-first]
		}
	}
	unsupported("instruction %d of OpenCL.std", number)
	return ""
}

func (f *function) standard(in instruction, t *typ) []*ir.Value {
	if f.sets[in.word(0)] != openCLSet {
		unsupported("the extended instructions %.80q", f.definition(in.word(0)).text(1))
	}
	name, in := standardName(in.word(1)), in.from(2)
	switch {
	case name == "printf":
		return f.printf(in)
	case name == "prefetch":
		return nil
	case strings.HasPrefix(name, "vload"), strings.HasPrefix(name, "vstore"):
		return f.vectorAccess(name, in, t)
	}
	name, isUnsigned := strings.CutPrefix(strings.TrimPrefix(name, "s_"), "u_")
	args := lists.Map(in.words, f.value)
	if _, exact, isRelaxed := strings.Cut(name, "_"); isRelaxed && t.component().bits != 32 &&
		(strings.HasPrefix(name, "native_") || strings.HasPrefix(name, "half_")) {
		name = exact // OpenCL C has these only for float.
	}
	return f.builtin(in, name, !isUnsigned, t, args...)
}

// vectorAccess translates vloadn, vstorea_halfn_r and their kin.
func (f *function) vectorAccess(name string, in instruction, t *typ) []*ir.Value {
	var args []value
	data, rounding := t, ""
	if strings.HasPrefix(name, "vstore") {
		args, in = append(args, f.operand(in, 0)), in.from(1)
		data = args[0].typ
	}
	name, isRounded := strings.CutSuffix(name, "_r")
	if isRounded {
		rounding = roundingSuffix(in, in.word(2))
	}
	name, pointer := strings.TrimSuffix(name, "n"), f.scalarOf(pointerKind, in, 1)
	if !strings.HasSuffix(name, "half") {
		pointer = pointingTo(pointer, data.component().spell(true))
	}
	if data.kind == vectorKind {
		name = fmt.Sprint(name, data.length)
	}
	return f.builtin(in, name+rounding, false, t, append(args, f.index(longType, false, in, 0), pointer)...)
}

// printf leaves its strings as pointers, since only inlining may show what they point to.
func (f *function) printf(in instruction) []*ir.Value {
	format, printed := &ir.Format{ByPointer: true}, f.scalarOf(pointerKind, in, 0).parts[:1:1]
	format.Args = append(format.Args, ir.FormatArg{Values: 1})
	for _, v := range lists.Map(in.words[1:], f.value) {
		in.require(v.component().kind <= pointerKind && len(format.Args) <= diag.MaxParameters, "numbers or pointers")
		format.Args = append(format.Args, ir.FormatArg{Values: len(v.parts)})
		for _, x := range v.parts {
			if x.Type == ir.Bool {
				x = f.fromBool(x)
			}
			printed = append(printed, f.widen(x, v.component(), false))
		}
	}
	f.Emit(ir.OpPrint, ir.Void, printed...).Aux = format
	return one(f.Int(ir.I32, 0))
}
