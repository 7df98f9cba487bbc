package specialize

import (
	"reflect"
	"slices"
	"testing"

	"github.com/kiln/kiln/internal/ir"
)

// A field that the digest passed over would let one kernel run another's code.
func TestTheDigestCoversEveryFieldThatItListsByHand(t *testing.T) {
	f := &ir.Func{Vars: []ir.Var{{}}}
	b := ir.NewBuilder(f.NewBlock())
	value := b.Emit(ir.OpFence, ir.Void)
	kernel := &ir.Kernel{Entry: f}
	others := map[reflect.Type]any{
		reflect.TypeFor[any]():         "name",
		reflect.TypeFor[*ir.Value]():   value,
		reflect.TypeFor[[]*ir.Value](): []*ir.Value{value, value},
		reflect.TypeFor[[]*ir.Block](): []*ir.Block{b.Block, b.Block},
		reflect.TypeFor[[]ir.Type]():   []ir.Type{ir.I32},
		reflect.TypeFor[[]ir.Var]():    []ir.Var{{}, {}},
	}
	var change func(record reflect.Value)
	change = func(record reflect.Value) {
		for field, x := range record.Fields() {
			if !field.IsExported() || slices.Contains([]string{"Block", "Func", "File"}, field.Name) {
				continue
			}
			before, old := digestOf(kernel).sum, reflect.New(field.Type).Elem()
			old.Set(x)
			switch {
			case x.Kind() == reflect.Struct:
				change(x)
				continue
			case x.Kind() == reflect.Bool:
				x.SetBool(true)
			case x.Kind() == reflect.String:
				x.SetString("other")
			case x.CanInt():
				x.SetInt(x.Int() + 1)
			case x.CanUint():
				x.SetUint(x.Uint() + 1)
			case others[field.Type] != nil:
				x.Set(reflect.ValueOf(others[field.Type]))
			}
			if digestOf(kernel).sum == before {
				t.Errorf("%v.%s does not count", record.Type(), field.Name)
			}
			x.Set(old)
		}
	}
	for _, record := range []any{f, b.Block, value, &f.Vars[0]} {
		change(reflect.ValueOf(record).Elem())
	}
}
