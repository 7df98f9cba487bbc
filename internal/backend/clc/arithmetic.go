package clc

import (
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// expressions spells each operation. A, B and C are its arguments, X and Y the first two taken as signed, T its
// type and S that type's signed twin. OpenCL C takes shift counts modulo the width, as the IR does.
var expressions = map[ir.Op]string{
	ir.OpAdd: "A + B", ir.OpSub: "A - B", ir.OpMul: "A * B", ir.OpMulHiS: "mul_hi(X, Y)", ir.OpMulHiU: "mul_hi(A, B)",
	ir.OpDivS: "X / Y", ir.OpDivU: "A / B", ir.OpRemS: "X % Y", ir.OpRemU: "A % B",
	ir.OpAnd: "A & B", ir.OpOr: "A | B", ir.OpXor: "A ^ B", ir.OpNot: "~A",
	ir.OpShl: "A << B", ir.OpShrS: "X >> B", ir.OpShrU: "A >> B", ir.OpRotl: "A << B | A >> -B",
	ir.OpMinS: "min(X, Y)", ir.OpMinU: "min(A, B)", ir.OpMaxS: "max(X, Y)", ir.OpMaxU: "max(A, B)",
	ir.OpAbs: "X < 0 ? -A : A", ir.OpClz: "clz(A)", ir.OpPopcount: "popcount(A)",
	ir.OpEq: "A == B", ir.OpNe: "A != B", ir.OpLtS: "X < Y", ir.OpLeS: "X <= Y", ir.OpLtU: "A < B", ir.OpLeU: "A <= B",

	ir.OpFAdd: "A + B", ir.OpFSub: "A - B", ir.OpFMul: "A * B", ir.OpFDiv: "A / B", ir.OpFma: "fma(A, B, C)",
	ir.OpFNeg: "-A", ir.OpFAbs: "fabs(A)", ir.OpFMin: "A < B ? A : B", ir.OpFMax: "A > B ? A : B",
	ir.OpSqrt: "sqrt(A)", ir.OpRsqrt: "rsqrt(A)",
	ir.OpFloor: "floor(A)", ir.OpCeil: "ceil(A)", ir.OpFTrunc: "trunc(A)", ir.OpRint: "rint(A)",
	ir.OpFEq: "A == B", ir.OpFNe: "A != B", ir.OpFLt: "A < B", ir.OpFLe: "A <= B",

	ir.OpSelect: "A ? B : C", ir.OpSExt8: "(char)A", ir.OpSExt16: "(short)A", ir.OpSExt: "X", ir.OpZExt: "A",
	ir.OpTrunc: "(uint)A",
	ir.OpSToF:  "(T)X", ir.OpUToF: "(T)A", ir.OpFToS: "(S)A", ir.OpFConvert: "(T)A", ir.OpBitcast: "as_T(A)",
}

func (w *writer) arithmetic(v *ir.Value) {
	switch {
	case v.Op == ir.OpNot && v.Type == ir.Bool:
		w.line("%s = !%s", name(v), name(v.Args[0]))
	case w.hidden[v]:
		w.line("%s = %s", name(v), strings.NewReplacer("A", hide(v.Args[0]), "B", hide(v.Args[1])).Replace(expressions[v.Op]))
	case (v.Op == ir.OpFMin || v.Op == ir.OpFMax) && slices.ContainsFunc(v.Args, isZero):
		// NVIDIA's compiler would make this its own minimum or maximum, which puts -0 below 0.
		spelled := lists.Map(v.Args, name)
		zero := slices.IndexFunc(v.Args, isZero)
		spelled[zero] = hide(v.Args[zero])
		w.line("%s = %s", name(v), strings.NewReplacer("A", spelled[0], "B", spelled[1]).Replace(expressions[v.Op]))
	case v.Op == ir.OpHalfToFloat:
		w.line("{ any_half bits = %s; %s = vload_half(0, (private half *)&bits); }", name(v.Args[0]), name(v))
	case v.Op == ir.OpFloatToHalf:
		w.line("{ any_half bits; vstore_half_rte(%s, 0, (private half *)&bits); %s = bits; }", name(v.Args[0]), name(v))
	case expressions[v.Op] == "":
		panic("clc: no expression for " + v.Op.String())
	default:
		w.line("%s = %s", name(v), fill(expressions[v.Op], v))
	}
}

func isZero(x *ir.Value) bool { return x.IsConst() && x.Imm&^x.Type.SignBit() == 0 }

// hide spells a number so that the driver's compiler knows nothing of it.
func hide(x *ir.Value) string {
	if x.Type.IsFloat() {
		bits := types[map[ir.Type]ir.Type{ir.F32: ir.I32, ir.F64: ir.I64}[x.Type]]
		return "as_" + types[x.Type] + "(as_" + bits + "(" + name(x) + ") ^ (" + bits + ")" + opaqueZero + ")"
	}
	return "(" + name(x) + " ^ (" + types[x.Type] + ")" + opaqueZero + ")"
}

func fill(pattern string, v *ir.Value) string {
	var text strings.Builder
	for _, c := range pattern {
		switch c {
		case 'A', 'B', 'C':
			text.WriteString(name(v.Args[c-'A']))
		case 'X', 'Y':
			arg := v.Args[c-'X']
			text.WriteString("as_" + signedTypes[arg.Type] + "(" + name(arg) + ")")
		case 'T':
			text.WriteString(types[v.Type])
		case 'S':
			text.WriteString(signedTypes[v.Type])
		default:
			text.WriteRune(c)
		}
	}
	return text.String()
}
