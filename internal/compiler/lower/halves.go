package lower

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// moveHalves keeps the bits of a half that is only moved or chosen. A half is held as a float, and converting it there
// and back would quiet a signalling NaN.
//
//	*out = floattohalf(c ? halftofloat(a) : halftofloat(b));
//	=>
//	*out = c ? a : b;
func moveHalves(f *ir.Func) {
	if !ir.Contains(f.Blocks, ir.OpFloatToHalf) {
		return
	}
	isMoved := findMovedHalves(f)
	bits := map[*ir.Value]*ir.Value{}
	var bitsOf func(v *ir.Value) *ir.Value
	bitsOf = func(v *ir.Value) *ir.Value {
		if v.IsFloating() {
			return f.Const(ir.I32, ir.Eval(ir.OpFloatToHalf, ir.I32, ir.F32, v.Imm, 0, 0))
		} else if bits[v] != nil {
			return bits[v]
		}
		twin := f.CopyValue(v)
		twin.Type, bits[v] = ir.I32, twin
		if v.Op == ir.OpHalfToFloat {
			twin.Op = ir.OpAnd
			twin.SetArgs(v.Args[0], f.Int(ir.I32, 0xffff))
		}
		first := len(v.Args) - len(choicesOf(v))
		for i, choice := range choicesOf(v) {
			twin.Args[first+i] = bitsOf(choice)
		}
		return twin
	}
	moves := map[*ir.Value]*ir.Value{}
	for v := range ir.Values(f.Blocks) {
		if v.Op == ir.OpFloatToHalf && isMoved[v.Args[0]] {
			moves[v] = bitsOf(v.Args[0])
		}
	}
	if len(moves) == 0 {
		return
	}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		if moves[v] != nil {
			v.ReplaceWith(moves[v])
		} else if b.Block.Append(v); bits[v] != nil {
			b.Block.Append(bits[v])
		}
	})
	f.Cleanup()
}

// choicesOf lists the values of which v is one, if it is a phi or a selection.
func choicesOf(v *ir.Value) []*ir.Value {
	switch v.Op {
	case ir.OpPhi:
		return v.Args
	case ir.OpSelect:
		return v.Args[1:]
	}
	return nil
}

// findMovedHalves finds the floats that can only be halves as they were read, constants, or not set.
func findMovedHalves(f *ir.Func) map[*ir.Value]bool {
	isMoved, choosers := map[*ir.Value]bool{}, map[*ir.Value][]*ir.Value{}
	var computed []*ir.Value
	for v := range ir.Values(f.Blocks) {
		if v.Type != ir.F32 {
			continue
		}
		for _, choice := range choicesOf(v) {
			choosers[choice] = append(choosers[choice], v)
		}
		if v.Op == ir.OpHalfToFloat || v.Op == ir.OpUninit || choicesOf(v) != nil {
			isMoved[v] = true
		} else {
			computed = append(computed, v)
		}
	}
	for ; len(computed) > 0; computed = computed[1:] {
		for _, chooser := range choosers[computed[0]] {
			if isMoved[chooser] {
				isMoved[chooser], computed = false, append(computed, chooser)
			}
		}
	}
	return isMoved
}
