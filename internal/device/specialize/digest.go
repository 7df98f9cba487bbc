package specialize

import (
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"reflect"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// digest is a hash of a kernel and of all that it refers to. On the way it numbers what it meets, so that code on disk
// can name the files, objects, sites and formats of whichever program has the same hash.
//
// It follows records by reflection, so that a new field cannot be forgotten. Values and blocks are too many for that.
type digest struct {
	sum     [sha256.Size]byte
	met     []any
	numbers map[any]int // one more than the index in met

	hash     hash.Hash
	pending  []byte
	lastFile *source.File
}

func digestOf(kernel *ir.Kernel) *digest {
	d := &digest{hash: sha256.New(), numbers: map[any]int{}}
	d.record(reflect.ValueOf(kernel))
	d.flush()
	d.hash.Sum(d.sum[:0])
	return d
}

func (d *digest) flush() {
	d.hash.Write(d.pending)
	d.pending = d.pending[:0]
}

func (d *digest) put(numbers ...int) {
	for _, n := range numbers {
		d.pending = binary.AppendUvarint(d.pending, uint64(n))
	}
}

func (d *digest) put64(n uint64) { d.pending = binary.AppendUvarint(d.pending, n) }

// isNew hashes the number of x, which it gives one if it has none.
func (d *digest) isNew(x any) bool {
	number, found := d.numbers[x]
	if !found {
		d.met = append(d.met, x)
		d.numbers[x] = len(d.met)
	}
	d.put(number)
	return !found
}

func (d *digest) record(x reflect.Value) {
	switch x.Kind() {
	case reflect.Invalid, reflect.Func: // only the host calls a function
		d.put(0)
	case reflect.Pointer:
		if d.put(oneIf(x.IsNil())); !x.IsNil() && d.isNew(x.Interface()) {
			d.pointee(x)
		}
	case reflect.Struct:
		for i := range x.NumField() {
			d.record(x.Field(i))
		}
	case reflect.Slice, reflect.Array:
		d.list(x)
	case reflect.String:
		d.put(x.Len())
		d.pending = append(d.pending, x.String()...)
	case reflect.Bool:
		d.put(oneIf(x.Bool()))
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		d.put64(uint64(x.Int()))
	default:
		d.put64(x.Uint())
	}
}

func oneIf(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

func (d *digest) list(x reflect.Value) {
	type sharedSites struct {
		first  **ir.Site
		length int
	}
	d.put(x.Len())
	switch list := x.Interface().(type) {
	case []byte:
		d.pending = append(d.pending, list...)
		return
	case []*ir.Site: // thousands of sites may share one list of peers
		if len(list) == 0 || !d.isNew(sharedSites{&list[0], len(list)}) {
			return
		}
	}
	for i := range x.Len() {
		d.record(x.Index(i))
	}
}

func (d *digest) pointee(x reflect.Value) {
	switch pointer := x.Interface().(type) {
	case *source.File: // its name and text matter only to reports
		d.put(oneIf(pointer.IsLibrary))
		pos := source.Pos{File: pointer}
		d.record(reflect.ValueOf(pos.Plain()))
		d.record(reflect.ValueOf(pos.Calls()))
	case *ir.Func:
		d.function(pointer)
	default:
		d.record(x.Elem())
	}
}

func (d *digest) function(f *ir.Func) {
	for _, field := range []any{f.Name, f.Stage, f.Params, f.Results, f.Library, f.Pos} {
		d.record(reflect.ValueOf(field))
	}
	d.put(len(f.Vars), len(f.Blocks))
	for _, v := range f.Vars {
		d.put(int(v.Type), int(v.Lanes), len(v.Name))
		d.pending = append(d.pending, v.Name...)
	}
	for _, b := range f.Blocks {
		d.block(b)
	}
}

func (d *digest) block(b *ir.Block) {
	d.put(int(b.ID), int(b.Kind), oneIf(b.Cold), oneIf(b.Library), b.Unroll, len(b.Values), oneIf(b.Cond != nil))
	for _, edges := range [...][]*ir.Block{b.Succs, b.Preds} {
		d.put(len(edges))
		for _, other := range edges {
			d.put(int(other.ID))
		}
	}
	for _, v := range b.Values {
		d.value(v)
	}
	if b.Cond != nil {
		d.operands(b.Cond)
	}
	d.operands(b.Results...)
	d.position(b.Pos)
}

func (d *digest) value(v *ir.Value) {
	d.put(int(v.ID), int(v.Op), int(v.Type), int(v.Lanes), int(v.Flags), int(v.Mem), int(v.Count), int(v.Scale),
		int(v.Atomic), oneIf(v.Aux != nil))
	d.put64(v.Imm)
	d.operands(v.Args...)
	d.position(v.Pos)
	if v.Aux != nil {
		d.record(reflect.ValueOf(v.Aux))
	}
	if len(d.pending) > 1<<14 {
		d.flush()
	}
}

func (d *digest) operands(values ...*ir.Value) {
	d.put(len(values))
	for _, v := range values {
		for v.Op == ir.OpCopy { // not Resolve, which writes to the shared function
			v = v.Args[0]
		}
		if d.put(int(v.Op), int(v.ID)); v.IsFloating() {
			d.put(int(v.Type), int(v.Lanes))
			d.put64(v.Imm)
		}
	}
}

func (d *digest) position(pos source.Pos) {
	if d.put(int(pos.Line), int(pos.Column), oneIf(pos.File != d.lastFile)); pos.File != d.lastFile {
		d.record(reflect.ValueOf(pos.File))
		d.lastFile = pos.File
	}
}
