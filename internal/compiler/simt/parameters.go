package simt

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// gatherParameters lists the buffers and inputs that the code uses, and lays out its local and private memory.
func (l *lowering) gatherParameters() {
	l.Places = map[*ir.Object]int64{}
	for _, object := range l.Func.Objects() {
		used := &l.PrivateBytes
		if isBuffer(object) {
			l.Buffers = append(l.Buffers, object)
			continue
		} else if object.Space == ir.Local {
			used = &l.LocalBytes
		}
		size, _ := l.Facts.Size(object)
		l.Places[object] = *used
		*used += padded(size)
	}
	if l.AddsStarts {
		l.addStarts()
	}
	numbers := map[uint64]int{}
	for v := range ir.Values(l.Func.Blocks) {
		if _, seen := numbers[v.Imm]; v.Op == ir.OpInput && !seen {
			numbers[v.Imm], l.Inputs = len(l.Inputs), append(l.Inputs, ir.UnpackInput(v.Imm))
		}
	}
	if len(l.Buffers)+len(l.Inputs) > l.MaxParameters {
		l.spillInputs(numbers, max(l.MaxParameters-len(l.Buffers)-1, 0))
	}
}

// padded is the room that an object takes.
func padded(size int64) int64 { return max(size+MaxAlign-1, MaxAlign) &^ (MaxAlign - 1) }

func (l *lowering) addStarts() {
	numbers := map[*ir.Object]int{}
	for i, object := range l.Buffers {
		if object != l.log && object != l.signal {
			numbers[object] = i
		}
	}
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if v.IsAccess() {
			if i, has := numbers[v.Access().Object]; has {
				v.Args[0] = build.Arith(b, ir.OpAdd, l.setting(b, SettingStarts+8*i), v.Args[0])
			}
		}
		b.Block.Append(v)
	})
}

// spillInputs keeps the first inputs as parameters, and loads the rest from one more buffer.
func (l *lowering) spillInputs(numbers map[uint64]int, kept int) {
	memory := l.extraObject("inputs", ArgInputs)
	l.Inputs, l.Spilled, l.Buffers, l.readOnly[memory] = l.Inputs[:kept], l.Inputs[kept:], append(l.Buffers, memory), true
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if v.Op == ir.OpInput && numbers[v.Imm] >= kept {
			v.ReplaceWith(load(b, memory, ir.MemOf(v.Type), b.Int(ir.I64, int64(8*(numbers[v.Imm]-kept))), 0))
		}
		b.Block.Append(v)
	})
	l.Func.Cleanup()
}
