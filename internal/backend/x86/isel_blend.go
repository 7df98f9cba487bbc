package x86

import (
	"slices"

	"github.com/kiln/kiln/internal/backend/isel"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// selectChoice handles OpSelect.
func selectChoice(s *selector, v *ir.Value) variable {
	u, cond, then, otherwise := s.unitOf(v), v.Args[0], v.Args[1], v.Args[2]
	switch {
	case cond.Lanes != 0:
		return selectBlend(u, v)
	case s.InfoFor(v).Class == regalloc.Integer:
		return u.opIf(cmov, s.flags(cond), s.useOnce(otherwise), s.useOnce(then))
	case v.Lanes == 0 && cond.Op.Info().Class == ir.FloatCompare && cond.Args[0].Type == v.Type && s.Foldable(cond):
		return u.blend(v.Type, selectComparison(s, cond, false, 0), s.Use(then), s.Use(otherwise))
	}
	return u.opIf(moveIf, s.flags(cond), s.Use(otherwise), s.Use(then))
}

func (u unit) blend(t ir.Type, mask, then, otherwise variable) variable {
	if u.avx512 {
		return u.op(vpblendm.of(t), otherwise, then, mask)
	}
	return u.op(vblendvps, otherwise, then, mask)
}

// keep is x in the lanes that the mask turns on, and zero in the others.
func (u unit) keep(t ir.Type, mask, x variable) variable {
	if !u.avx512 {
		return u.op(vpand[0], mask, x)
	}
	return u.zeroing(u.op(vload.of(t), x, mask))
}

// zeroing makes the last instruction clear the lanes that its mask turns off.
func (u unit) zeroing(result variable) variable {
	needs, in := u.last()
	in.zeroing = needs.Uses[slotMask] != 0
	return result
}

func selectBlend(u unit, v *ir.Value) variable {
	cond, negated := isel.Strip(v.Args[0], ir.OpNot)
	then, otherwise := v.Args[1], v.Args[2]
	// On AVX-512, a mask that is made anyway is worth using as it is, for the operation that it may absorb.
	if negated && u.avx512 && (!u.Foldable(v.Args[0]) || isComparison(cond) && u.Foldable(cond)) {
		cond = v.Args[0]
	} else if negated {
		then, otherwise = otherwise, then
	}
	mask := u.maskFor(cond)
	switch {
	case u.avx512 && v.Type == ir.Bool:
		size := maskSize(v)
		return u.op(kor[size], u.op(kand[size], mask, u.Use(then)), u.op(kandn[size], mask, u.Use(otherwise)))
	case u.avx512 && mayAbsorbMask(u.selector, then):
		return absorbMask(u, then, mask, otherwise)
	case isMaskable(u.selector, then, otherwise):
		return underMask(u, then, otherwise, then.Args[bit(then.Args[0] == otherwise)], mask, false)
	case isMaskable(u.selector, otherwise, then) && !u.avx512:
		return underMask(u, otherwise, then, otherwise.Args[bit(otherwise.Args[0] == then)], mask, true)
	case isel.IsZero(otherwise):
		return u.keep(v.Type, mask, u.useOnce(then))
	case isel.IsZero(then) && !u.avx512:
		return u.op(vpandn[0], mask, u.useOnce(otherwise))
	}
	return u.blend(v.Type, mask, u.useOnce(then), u.Use(otherwise))
}

func mayAbsorbMask(s *selector, v *ir.Value) bool {
	return v.Op.Info().Class != ir.Special && s.Foldable(v) && s.SameRegister(v) == nil
}

// absorbMask works out x here, and has its last instruction write only the lanes of the mask if it can.
func absorbMask(u unit, x *ir.Value, mask variable, otherwise *ir.Value) variable {
	start := len(u.Instrs)
	result := u.value(x)
	if len(u.Instrs) > start {
		needs, in := u.last()
		if op := in.op; needs.Def == result && needs.Uses[slotMask] == 0 && op.resultKind() == full && op.rm == full &&
			in.width == u.width && int(op.laneBytes()) == x.Type.Bytes() {
			if isel.IsZero(otherwise) {
				needs.Uses[slotMask] = mask
				return u.zeroing(result)
			}
			if mergeInto(u, needs, u.Use(otherwise)) {
				needs.Uses[slotMask] = mask
				return result
			}
		}
	}
	return u.blend(x.Type, mask, result, u.Use(otherwise))
}

// mergeInto makes an instruction overwrite old. One that is already tied can only do so if old is an operand.
func mergeInto(u unit, needs *regalloc.Instr, old variable) bool {
	if needs.Tie == 0 {
		needs.Uses[slotReg], needs.Tie = old, 1<<slotReg
		return true
	}
	slot := slices.Index(needs.Uses[:slotMask], old)
	if slot < 0 || needs.Tie>>slot&1 == 0 {
		return false
	}
	needs.Tie = 1 << slot
	needs.Memory &^= needs.Tie
	return true
}

// unchangedByZero are the operations that leave their first operand as it is when the second is zero.
var unchangedByZero = [...]*sized{ir.OpAdd: &vpadd, ir.OpSub: &vpsub, ir.OpOr: &vpor, ir.OpXor: &vpxor}

func isUnchangedByZero(v *ir.Value) bool {
	return int(v.Op) < len(unchangedByZero) && unchangedByZero[v.Op] != nil && v.Type != ir.Bool
}

// isMaskable reports whether changed is x op y, for an op in unchangedByZero, and is needed only to be selected.
func isMaskable(s *selector, changed, x *ir.Value) bool {
	return isUnchangedByZero(changed) && s.Foldable(changed) &&
		(changed.Args[0] == x || changed.Args[1] == x && changed.Op != ir.OpSub)
}

// selectMaskedOperand handles x op select(mask, y, 0), or returns zero if v is not of that form.
func selectMaskedOperand(u unit, v *ir.Value) variable {
	for i := 1; i >= 0 && isUnchangedByZero(v) && (i == 1 || v.Op != ir.OpSub); i-- {
		if sel := v.Args[i]; u.Is(sel, ir.OpSelect) && sel.Args[0].Lanes != 0 && isel.IsZero(sel.Args[2]) {
			cond, negated := sel.Args[0], false
			if !u.avx512 {
				cond, negated = isel.Strip(cond, ir.OpNot)
			}
			return underMask(u, v, v.Args[1-i], sel.Args[1], u.maskFor(cond), negated)
		}
	}
	return 0
}

// underMask is v's operation on x and y in the lanes of the mask, or on AVX2 of its opposite, and x in the others.
func underMask(u unit, v, x, y *ir.Value, mask variable, negated bool) variable {
	op := unchangedByZero[v.Op].of(v.Type)
	switch n, known := isel.ConstantOf(y); {
	case u.avx512:
		result := u.op(op, u.Use(x), u.useOnce(y), mask)
		needs, _ := u.last()
		mergeInto(u, needs, u.Use(x))
		return result
	case negated:
		mask = u.op(vpandn[0], mask, u.useOnce(y))
	case known && n == 1 && v.Op == ir.OpAdd:
		op = vpsub.of(v.Type)
	case !known || n != v.Type.Ones():
		mask = u.op(vpand[0], mask, u.useOnce(y))
	}
	return u.op(op, u.Use(x), mask)
}
