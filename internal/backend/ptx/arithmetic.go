package ptx

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// instructions has the operations that are one instruction. In each, $ stands for the width of its arguments and #
// for that of its result. Naming the rounding keeps the driver from fusing what the IR has left apart.
var instructions = map[ir.Op]string{
	ir.OpAdd: "add.s$", ir.OpSub: "sub.s$", ir.OpMul: "mul.lo.s$", ir.OpMulHiS: "mul.hi.s$", ir.OpMulHiU: "mul.hi.u$",
	ir.OpDivS: "div.s$", ir.OpDivU: "div.u$", ir.OpRemS: "rem.s$", ir.OpRemU: "rem.u$",
	ir.OpAnd: "and.b$", ir.OpOr: "or.b$", ir.OpXor: "xor.b$", ir.OpNot: "not.b$",
	ir.OpMinS: "min.s$", ir.OpMinU: "min.u$", ir.OpMaxS: "max.s$", ir.OpMaxU: "max.u$",
	ir.OpEq: "setp.eq.s$", ir.OpNe: "setp.ne.s$", ir.OpLtS: "setp.lt.s$", ir.OpLeS: "setp.le.s$", ir.OpLtU: "setp.lt.u$",
	ir.OpLeU: "setp.le.u$",

	ir.OpFAdd: "add.rn.f$", ir.OpFSub: "sub.rn.f$", ir.OpFMul: "mul.rn.f$", ir.OpFDiv: "div.rn.f$", ir.OpFma: "fma.rn.f$",
	ir.OpFNeg: "neg.f$", ir.OpFAbs: "abs.f$", ir.OpSqrt: "sqrt.rn.f$", ir.OpRsqrt: "rsqrt.approx.f$",
	ir.OpFloor: "cvt.rmi.f$.f$", ir.OpCeil: "cvt.rpi.f$.f$", ir.OpFTrunc: "cvt.rzi.f$.f$", ir.OpRint: "cvt.rni.f$.f$",
	ir.OpFEq: "setp.eq.f$", ir.OpFNe: "setp.neu.f$", ir.OpFLt: "setp.lt.f$", ir.OpFLe: "setp.le.f$",

	ir.OpSExt8: "cvt.s32.s8", ir.OpSExt16: "cvt.s32.s16", ir.OpSExt: "cvt.s64.s32", ir.OpZExt: "cvt.u64.u32",
	ir.OpTrunc: "cvt.u32.u64",
	ir.OpSToF:  "cvt.rn.f#.s$", ir.OpUToF: "cvt.rn.f#.u$", ir.OpFToS: "cvt.rzi.s#.f$", ir.OpBitcast: "mov.b$",
}

func bits(t ir.Type) int { return 8 * t.Bytes() }

func (w *writer) arithmetic(v *ir.Value) {
	if w.minimum(v) {
		return
	}
	if v.Op == ir.OpSelect {
		w.selection(v)
		return
	}
	if w.logic(v) || w.integer(v) || w.float(v) {
		return
	}
	instruction, ok := instructions[v.Op]
	if !ok {
		panic("ptx: no instruction for " + v.Op.String())
	}
	instruction = strings.ReplaceAll(instruction, "$", fmt.Sprint(bits(v.Args[0].Type)))
	instruction = strings.ReplaceAll(instruction, "#", fmt.Sprint(bits(v.Type))) + " " + name(v)
	for _, arg := range v.Args {
		instruction += ", " + name(arg)
	}
	w.line("%s", instruction)
}

// selection is never of Bools, which the optimiser has turned into logic.
func (w *writer) selection(v *ir.Value) {
	w.line("selp.%s %s, %s, %s, %s", registerTypes[v.Type], name(v), name(v.Args[1]), name(v.Args[2]),
		w.register(v.Args[0], 0))
}

func (w *writer) logic(v *ir.Value) (done bool) {
	if v.Args[0].Type != ir.Bool {
		return false
	}
	if v.Op == ir.OpNot {
		w.line("not.pred %s, %s", name(v), w.register(v.Args[0], 0))
	} else {
		w.line("%s.pred %s, %s, %s", v.Op, name(v), w.register(v.Args[0], 0), w.register(v.Args[1], 1))
	}
	return true
}

func (w *writer) integer(v *ir.Value) (done bool) {
	to, x, width := name(v), name(v.Args[0]), bits(v.Type)
	switch v.Op {
	case ir.OpMul:
		return w.wideningProduct(v)
	case ir.OpAnd:
		word, count, ok := v.Args[0].WithConst(ir.OpShrU)
		if !ok || v.Type != ir.I32 || !v.Args[1].Is(0xff) || count != 8 && count != 16 {
			return false
		}
		w.line("prmt.b32 %s, %s, 0, %#x", to, name(word), 0x4440+count/8) // that byte, below three of the zero's
	case ir.OpShl:
		w.line("shl.b%d %s, %s, %s", width, to, x, w.count(v))
	case ir.OpShrS:
		w.line("shr.s%d %s, %s, %s", width, to, x, w.count(v))
	case ir.OpShrU:
		w.line("shr.u%d %s, %s, %s", width, to, x, w.count(v))
	case ir.OpRotl:
		w.rotate(v)
	case ir.OpAbs:
		// PTX does not say what abs makes of the least integer.
		w.line("sub.s%d %s, 0, %s", width, to, x)
		w.line("max.s%d %s, %[2]s, %s", width, to, x)
	case ir.OpClz, ir.OpPopcount:
		w.line("%s.b%d %%rx0, %s", map[ir.Op]string{ir.OpClz: "clz", ir.OpPopcount: "popc"}[v.Op], width, x)
		w.line("cvt.u%d.u32 %s, %%rx0", width, to)
	default:
		return false
	}
	return true
}

// wideningProduct multiplies 32-bit numbers in one step, which the driver joins with an addition that follows.
func (w *writer) wideningProduct(v *ir.Value) (done bool) {
	x, y := v.Args[0], v.Args[1]
	if !x.IsExtension() {
		return false
	}
	sign, limit := "u", uint64(1<<32)
	if x.Op == ir.OpSExt {
		sign, limit = "s", 1<<31
	}
	if y.Op == x.Op {
		y = y.Args[0]
	} else if !y.IsConst() || y.Imm >= limit {
		return false
	}
	w.line("mul.wide.%s32 %s, %s, %s", sign, name(v), name(x.Args[0]), name(y))
	return true
}

// count is a shift's count, taken modulo the width. PTX would clamp it.
func (w *writer) count(v *ir.Value) string {
	count, last := v.Args[1], bits(v.Type)-1
	if count.IsConst() {
		return fmt.Sprint(count.Imm & uint64(last))
	}
	w.line("cvt.u32.u%d %%rx0, %s", bits(v.Type), name(count))
	w.line("and.b32 %%rx0, %%rx0, %d", last)
	return "%rx0"
}

func (w *writer) rotate(v *ir.Value) {
	x, count := name(v.Args[0]), w.count(v)
	if v.Type == ir.I32 {
		w.line("shf.l.wrap.b32 %s, %s, %[2]s, %s", name(v), x, count)
		return
	}
	w.line("sub.s32 %%rx1, 64, %s", count)
	w.line("shl.b64 %%wx0, %s, %s", x, count)
	w.line("shr.u64 %%wx1, %s, %%rx1", x)
	w.line("or.b64 %s, %%wx0, %%wx1", name(v))
}

func (w *writer) float(v *ir.Value) (done bool) {
	to, x, width := name(v), name(v.Args[0]), bits(v.Type)
	switch {
	case v.Op == ir.OpFMin, v.Op == ir.OpFMax:
		y := name(v.Args[1])
		w.line("setp.%s.f%d %%px0, %s, %s", map[ir.Op]string{ir.OpFMin: "lt", ir.OpFMax: "gt"}[v.Op], width, x, y)
		w.line("selp.f%d %s, %s, %s, %%px0", width, to, x, y)
	case v.Op == ir.OpFDiv && v.Args[0].IsConst() && number(v.Args[0]) == 1:
		w.line("rcp.rn.f%d %s, %s", width, to, name(v.Args[1]))
	case v.Op == ir.OpRsqrt && v.Type == ir.F64:
		// PTX promises no accuracy for the approximation of doubles.
		w.line("sqrt.rn.f64 %%dx0, %s", x)
		w.line("rcp.rn.f64 %s, %%dx0", to)
	case v.Op == ir.OpFConvert && v.Type == ir.F64:
		w.line("cvt.f64.f32 %s, %s", to, x)
	case v.Op == ir.OpFConvert:
		w.line("cvt.rn.f32.f64 %s, %s", to, x)
	case v.Op == ir.OpHalfToFloat:
		w.line("cvt.u16.u32 %%half, %s", x)
		w.line("cvt.f32.f16 %s, %%half", to)
	case v.Op == ir.OpFloatToHalf:
		w.line("cvt.rn.f16.f32 %%half, %s", x)
		w.line("cvt.u32.u16 %s, %%half", to)
	default:
		return false
	}
	return true
}
