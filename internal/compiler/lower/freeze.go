package lower

import (
	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
)

// table is a private object that may prove to be a constant one.
type table struct {
	frozen  *ir.Object // nil once it is known not to be
	written []bool
	setUp   *ir.Block // holds all its stores
	read    bool
}

// freezeTables turns each private array that one block fills with constants, before any read, into one constant
// object. Work-items then share it, and need not fill it.
//
//	int a[2] = {5, 6}; x = a[n];
//	=>
//	constant int a[2] = {5, 6}; x = a[n];
func (l *lowering) freezeTables() {
	tables := map[*ir.Object]*table{}
	for v := range ir.Values(l.Func.Blocks) {
		if v.IsAccess() && v.Access().Object.Space == ir.Private && !v.Access().Object.IsWatched {
			object := v.Access().Object
			if tables[object] == nil {
				frozen := *object
				frozen.Space = ir.Constant
				tables[object] = &table{frozen: &frozen}
			}
			tables[object].note(v)
		}
	}
	for object, t := range tables {
		if t.frozen == nil || t.setUp == nil || l.level == check.All && !t.isAlwaysSet(l.Func) {
			delete(tables, object)
		}
	}
	if len(tables) == 0 {
		return
	}
	build.Rewrite(l.Func, func(b *ir.Builder, v *ir.Value) {
		if v.IsAccess() && tables[v.Access().Object] != nil {
			if v.Op == ir.OpStore {
				return
			}
			access := *v.Access()
			access.Object = tables[access.Object].frozen
			v.Aux = &access
		}
		b.Block.Append(v)
	})
	l.Func.Cleanup()
}

func (t *table) note(v *ir.Value) {
	if t.frozen == nil || v.Op == ir.OpLoad && v.Flags&ir.Volatile == 0 {
		t.read = true
		return
	}
	if v.Op != ir.OpStore || v.Flags != 0 || t.read || t.setUp != nil && t.setUp != v.Block || !t.fill(v) {
		t.frozen = nil
	}
	t.setUp = v.Block
}

// fill carries out a store, if it is of constants and within the table.
func (t *table) fill(store *ir.Value) bool {
	for _, arg := range store.Args {
		if !arg.IsConst() {
			return false
		}
	}
	at, size := store.Args[0].Int(), t.frozen.Size
	if at < 0 || at > size-store.AccessBytes() || size > MaxValues {
		return false
	}
	if t.written == nil {
		t.frozen.Data, t.written = make([]byte, size), make([]bool, size)
	}
	for _, x := range store.Args[1:] {
		for i := range store.Mem.Bytes() {
			t.frozen.Data[at], t.written[at] = byte(x.Imm>>(8*i)), true
			at++
		}
	}
	return true
}

// isAlwaysSet reports whether no read can meet a byte that was not written.
func (t *table) isAlwaysSet(f *ir.Func) bool {
	for _, written := range t.written {
		if !written {
			return false
		}
	}
	return t.setUp == f.Entry()
}
