package spirv

import (
	"cmp"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// maxPromotedBytes is the size of the largest vector.
const maxPromotedBytes = 128

// promotion is a private object whose accesses may all be to whole elements of one form, at constant places.
type promotion struct {
	mem               ir.Mem
	isRefused, isRead bool
	vars              []int // one for each element
}

// promoteObjects turns the scalars and vectors that a function keeps in memory into variables. Without optimisation a
// compiler keeps all of them there. Lowering would free them too, but once for each call, and a level at a time.
//
//	store &x, a; use(load &x);
//	=>
//	set x, a; use(get x);
func promoteObjects(f *ir.Func) {
	objects := findPromotions(f)
	loaded := map[*ir.Value][]*ir.Value{}
	build.Rewrite(f, func(b *ir.Builder, v *ir.Value) {
		object, offset := placeOf(v)
		p := objects[object]
		switch {
		case v.Op == ir.OpExtract && loaded[v.Args[0]] != nil:
			v.ReplaceWith(loaded[v.Args[0]][v.Imm])
			b.Block.Append(v)
		case p == nil || p.isRefused:
			if v.Op == ir.OpForget {
				v.Pos = object.Pos
			}
			b.Block.Append(v)
		case !p.isRead:
		case v.Op == ir.OpForget:
			b.At = object.Pos
			for _, variable := range p.variables(f, object) {
				unset := b.Emit(ir.OpUninit, p.mem.Type())
				unset.Aux = object.Name
				b.Set(variable, unset)
			}
		case v.Op == ir.OpLoad:
			for _, variable := range p.variables(f, object)[offset/int64(p.mem.Bytes()):][:v.Count] {
				loaded[v] = append(loaded[v], b.Get(variable))
			}
		case v.Op == ir.OpStore:
			for i, x := range v.Args[1:] {
				b.Set(p.variables(f, object)[offset/int64(p.mem.Bytes())+int64(i)], x)
			}
		}
	})
	dropCopies(f)
}

// dropCopies is the part of ir.Func.Cleanup that removes replaced values. The rest would remove reads whose values are
// not used, and those are still checked.
func dropCopies(f *ir.Func) {
	resolve := func(values []*ir.Value) {
		for i, v := range values {
			values[i] = v.Resolve()
		}
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ir.Value) bool { return v.Op == ir.OpCopy })
		for _, v := range b.Values {
			resolve(v.Args)
		}
		if resolve(b.Results); b.Cond != nil {
			b.Cond = b.Cond.Resolve()
		}
	}
}

func (p *promotion) variables(f *ir.Func, object *ir.Object) []int {
	for int64(len(p.vars)*p.mem.Bytes()) < object.Size {
		p.vars = append(p.vars, f.NewVar(object.Name, p.mem.Type()))
	}
	return p.vars
}

// placeOf gives the object that an operation accesses, forgets or points into at a constant offset, or nil.
func placeOf(v *ir.Value) (object *ir.Object, offset int64) {
	if v.Op == ir.OpLoad || v.Op == ir.OpStore {
		v = v.Args[0]
	}
	base, offset := splitAddress(v)
	object, _ = base.Aux.(*ir.Object)
	return object, offset
}

func findPromotions(f *ir.Func) map[*ir.Object]*promotion {
	objects := map[*ir.Object]*promotion{}
	escape := func(values []*ir.Value) {
		for _, v := range values {
			if object, _ := placeOf(v); v.Type == ir.Ptr && objects[object] != nil {
				objects[object].isRefused = true
			}
		}
	}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			object, offset := placeOf(v)
			switch p := objects[object]; {
			case v.Op == ir.OpAddress && object.Space == ir.Private:
				objects[object] = &promotion{isRefused: object.IsWatched || object.Size > maxPromotedBytes}
			case p != nil && v.IsAccess():
				p.mem, p.isRead = cmp.Or(p.mem, v.Mem), p.isRead || v.Op == ir.OpLoad
				p.isRefused = p.isRefused || v.Mem != p.mem || v.Flags&ir.Volatile != 0 || offset < 0 ||
					offset > object.Size-v.AccessBytes() || offset%max(int64(v.Mem.Bytes()), v.Access().Align) != 0
				escape(v.Args[1:])
			case p == nil:
				escape(v.Args)
			}
		}
		escape(b.Results)
	}
	return objects
}
