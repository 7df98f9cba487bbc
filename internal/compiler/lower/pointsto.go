package lower

import (
	"encoding/binary"
	"slices"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

// Objects are numbered from 1, the parameters' first. These numbers stand for no object.
const (
	anywhere = -1 // a pointer made from an integer: to any object whose address escaped, or else raw
	null     = 0

	maxObjects = 1<<(63-launch.AddressShift) - 1
)

// pointsTo says which objects each pointer may point into.
type pointsTo struct {
	objects []*ir.Object // by number
	numbers map[*ir.Object]int32
	sets    [][]int32 // sorted numbers, by the pointer's ID; shared, so never changed
	escaped []int32
	linked  int32 // the number of the Linked parameter, or null

	args []launch.Arg // nil if the launch is not known
}

func findPointsTo(kernel *ir.Kernel, l *launch.Launch, f *ir.Func) *pointsTo {
	t := &pointsTo{objects: make([]*ir.Object, 1+len(kernel.Params)), numbers: map[*ir.Object]int32{},
		sets: make([][]int32, f.NumValues())}
	if l != nil {
		t.args = l.Args
	}
	for _, param := range kernel.Params {
		if param.Linked {
			t.linked = t.number(param.Object)
		} else if param.Variable != nil { // an earlier launch may have stored its address
			t.escaped = append(t.escaped, t.number(param.Object))
		}
	}
	var derived []*ir.Value
	for v := range ir.Values(f.Blocks) {
		switch {
		case v.Type != ir.Ptr:
		case v.Op == ir.OpAddress:
			t.sets[v.ID] = []int32{t.number(v.Aux.(*ir.Object))}
		case v.Op == ir.OpUninit:
			t.sets[v.ID] = []int32{null}
		case v.Op == ir.OpIntToPtr || v.Op == ir.OpExtract && (t.linked == null || v.Args[0].Op != ir.OpLoad):
			t.sets[v.ID] = []int32{anywhere}
		default:
			derived = append(derived, v)
		}
	}
	for changed := true; changed; {
		changed = false
		for _, v := range derived {
			before := len(t.sets[v.ID])
			for _, arg := range v.Args {
				if arg.Type == ir.Ptr {
					t.sets[v.ID] = union(t.sets[v.ID], t.of(arg))
				} else if arg.Op == ir.OpLoad {
					t.sets[v.ID] = union(t.sets[v.ID], t.loadedThrough(t.of(arg.Args[0])))
				}
			}
			changed = changed || len(t.sets[v.ID]) != before
		}
	}
	for _, v := range derived {
		if set := t.of(v); slices.Contains(set, anywhere) && slices.ContainsFunc(set, t.hasAddress) {
			t.sets[v.ID] = slices.DeleteFunc(slices.Clone(set), t.hasAddress)
		}
	}
	t.findEscapes(f)
	return t
}

// hasAddress reports whether a pointer into an object is an address as an integer, so that it comes back raw.
func (t *pointsTo) hasAddress(number int32) bool {
	return number > null && int(number) <= len(t.args) && t.args[number-1].Address != 0
}

func (t *pointsTo) of(pointer *ir.Value) []int32 {
	if pointer.IsConst() {
		return []int32{null}
	}
	return t.sets[pointer.ID]
}

func union(a, b []int32) []int32 {
	if len(a) == 0 {
		return b
	}
	for _, n := range b {
		if _, found := slices.BinarySearch(a, n); !found {
			both := slices.Concat(a, b)
			slices.Sort(both)
			return slices.Compact(both)
		}
	}
	return a
}

func (t *pointsTo) number(object *ir.Object) int32 {
	if object.IsParam {
		t.objects[object.Param+1] = object
		return int32(object.Param + 1)
	}
	n := t.numbers[object]
	if n == 0 {
		n = int32(len(t.objects))
		t.numbers[object], t.objects = n, append(t.objects, object)
		if object.Space == ir.Constant && (len(object.Pointers) > 0 || int64(len(object.Data)) != object.Size) {
			resolved := t.resolve(object) // may number more objects
			t.objects[n] = resolved
		}
	}
	return n
}

// resolve copies a constant object, with all its bytes and with its pointers written among them.
func (t *pointsTo) resolve(object *ir.Object) *ir.Object {
	resolved := *object
	resolved.Data, resolved.Pointers = make([]byte, object.Size), nil
	copy(resolved.Data, object.Data)
	for _, p := range object.Pointers {
		bits := p.Offset
		if p.To != nil && p.To.Address != 0 {
			bits += int64(p.To.Address)
		} else if p.To != nil {
			n := t.number(p.To)
			t.escaped = append(t.escaped, n)
			bits += int64(n) << launch.AddressShift
		}
		binary.LittleEndian.PutUint64(resolved.Data[p.At:], uint64(bits))
	}
	return &resolved
}

// findEscapes lists the objects whose address is stored, or is used as an integer that could lead back to them.
func (t *pointsTo) findEscapes(f *ir.Func) {
	for v := range ir.Values(f.Blocks) {
		if v.Op.Info().Class == ir.IntCompare || v.Op == ir.OpPrint || v.Op == ir.OpMark || t.isWithinOneObject(v) {
			continue
		}
		for i, arg := range v.Args {
			if arg.Op == ir.OpPtrToInt {
				t.escaped = append(t.escaped, t.of(arg.Args[0])...)
			} else if arg.Type == ir.Ptr && v.Op == ir.OpStore && i > 0 {
				t.escaped = append(t.escaped, t.of(arg)...)
			}
		}
	}
	slices.Sort(t.escaped)
	t.escaped = slices.DeleteFunc(slices.Compact(t.escaped), func(n int32) bool { return n <= null || t.hasAddress(n) })
}

// isWithinOneObject reports whether v compares or subtracts two pointers that are known to share their object.
func (t *pointsTo) isWithinOneObject(v *ir.Value) bool {
	if v.Op != ir.OpSub && v.Op.Info().Class != ir.IntCompare || v.Args[0].Op != ir.OpPtrToInt ||
		v.Args[1].Op != ir.OpPtrToInt {
		return false
	}
	a, b := t.of(v.Args[0].Args[0]), t.of(v.Args[1].Args[0])
	return len(a) == 1 && a[0] > null && slices.Equal(a, b)
}

// candidates lists the numbers that a pointer may have, with the one that stands for no object last.
func (t *pointsTo) candidates(pointer *ir.Value) []int32 {
	set := t.of(pointer)
	switch set[0] {
	case anywhere:
		set = union(union(set, []int32{null}), t.escaped)
		return slices.Concat(set[2:], []int32{anywhere})
	case null:
		return slices.Concat(set[1:], set[:1])
	}
	return set
}

func (t *pointsTo) mayPointTo(pointer *ir.Value, number int32) bool {
	return slices.Contains(t.candidates(pointer), number)
}
