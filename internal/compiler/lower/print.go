package lower

import (
	"bytes"
	"slices"

	"github.com/kiln/kiln/internal/compiler/pass"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/launch"
)

// maxPrintForms bounds the choices of strings in one printf, each of which is a copy of the call.
const maxPrintForms = 256

// resolveStrings gives each printf whose strings are pointers their text, with a branch wherever there is a choice.
//
//	print(&"%s", c ? &"a" : &"b");
//	=>
//	if (c) print "%s", "a"; else print "%s", "b";
func resolveStrings(f *ir.Func) {
	isUnresolved := func(v *ir.Value) bool { return v.Op == ir.OpPrint && v.Aux.(*ir.Format).ByPointer }
	if !ir.ContainsFunc(f.Blocks, isUnresolved) {
		return
	}
	build.Replace(f, func(b *ir.Builder, v *ir.Value) ([]*ir.Value, bool) {
		if !isUnresolved(v) {
			return nil, false
		}
		p := &printResolver{b: b}
		p.eachString(v.Args[0], func(text string) {
			p.print(ir.Format{Text: text}, nil, launch.Verbs(text), v.Aux.(*ir.Format).Args[1:], v.Args[1:])
		})
		return nil, true
	})
	f.Cleanup()
}

type printResolver struct {
	b     *ir.Builder
	forms int
}

// print adds the rest of the arguments, which have these verbs and values, to a format and what it prints.
func (p *printResolver) print(format ir.Format, printed []*ir.Value, verbs []byte, rest []ir.FormatArg,
	values []*ir.Value) {
	format.Args, printed = slices.Clip(format.Args), slices.Clip(printed)
	for i, arg := range rest {
		if i < len(verbs) && verbs[i] == 's' && values[0].Type == ir.Ptr {
			p.eachString(values[0], func(text string) {
				chosen := ir.Format{Text: format.Text, Args: append(slices.Clip(format.Args), ir.FormatArg{Text: text})}
				p.print(chosen, printed, verbs[i+1:], rest[i+1:], values[arg.Values:])
			})
			return
		}
		format.Args, printed, values = append(format.Args, arg), append(printed, values[:arg.Values]...), values[arg.Values:]
	}
	if p.forms++; p.forms > maxPrintForms {
		pass.Refuse("%s: this printf chooses among more than %d sets of strings; split it", p.b.At, maxPrintForms)
	}
	p.b.Emit(ir.OpPrint, ir.Void, printed...).Aux = &format
}

// eachString appends a branch to use for each string that a pointer may point to.
func (p *printResolver) eachString(pointer *ir.Value, use func(text string)) {
	b, found := p.b, p.sources(pointer, 0, map[*ir.Value]int64{})
	which, keys := b.Int(ir.I32, 0), make([]int32, len(found))
	for i := 1; i < len(found); i++ {
		start := b.Emit(ir.OpAddress, ir.Ptr)
		start.Aux, keys[i] = found[i].To, int32(i)
		candidate := b.Emit(ir.OpPtrAdd, ir.Ptr, start, b.Int(ir.I64, found[i].Offset))
		isChosen := b.Op(ir.OpEq, b.Emit(ir.OpPtrToInt, ir.I64, pointer), b.Emit(ir.OpPtrToInt, ir.I64, candidate))
		which = b.Op(ir.OpSelect, isChosen, b.Int(ir.I32, int64(i)), which)
	}
	if len(found) == 0 {
		use("(null)")
		return
	}
	choose(b, which, keys, func(i int32) []*ir.Value {
		data := found[i].To.Data
		text, _, _ := bytes.Cut(data[min(uint64(found[i].Offset), uint64(len(data))):], []byte{0})
		use(string(text))
		return nil
	})
}

// sources lists the places in constants that a pointer, moved by an offset, may point to.
func (p *printResolver) sources(v *ir.Value, offset int64, seen map[*ir.Value]int64) (found []ir.Pointer) {
	before, isSeen := seen[v]
	seen[v] = offset
	object, _ := v.Aux.(*ir.Object)
	switch {
	case isSeen && before == offset, v.IsConst(), v.Op == ir.OpUninit:
		return nil
	case isSeen && v.Op == ir.OpPhi:
	case v.Op == ir.OpAddress && object.Space == ir.Constant && !object.IsParam:
		return []ir.Pointer{{To: object, Offset: offset}}
	case v.Op == ir.OpPtrAdd && v.Args[1].IsConst():
		return p.sources(v.Args[0], offset+v.Args[1].Int(), seen)
	case v.Op == ir.OpPhi, v.Op == ir.OpSelect:
		for _, arg := range v.Args {
			if arg.Type == ir.Ptr && len(found) <= maxPrintForms {
				found = append(found, p.sources(arg, offset, seen)...)
			}
		}
		return found
	}
	pass.Refuse("%s: printf's format and %%s take only string literals; print other text with %%c in a loop", p.b.At)
	return nil
}
