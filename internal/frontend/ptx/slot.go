package ptx

// Parameters and results. Each is held in variables of a word each, so that an address that is passed stays known.

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
)

// slot is a .param. It lies in memory only if it is a kernel's struct, or if its address is taken.
type slot struct {
	words  []int
	object *ir.Object
}

func (t *translator) wordTypes(d *symbol) (types []ir.Type) {
	if d.size == 0 && d.kind != predicate || d.size > maxParameterBytes || d.space == "reg" && d.size > 8 {
		failAt(d.pos, "kiln does not support a parameter of this size")
	}
	t.spend(int(d.size / 4))
	for left := max(d.size, 1); left > 0; left -= 8 {
		types = append(types, wordFor(8*left))
	}
	return types
}

func (t *translator) slotOf(d *symbol) *slot {
	if t.slots[d] == nil {
		t.slots[d] = &slot{words: lists.Map(t.wordTypes(d), func(word ir.Type) int { return t.NewVar("", word) })}
	}
	return t.slots[d]
}

// accept gives a parameter its argument.
func (t *translator) accept(d *symbol, words []*ir.Value) {
	switch {
	case d.space == "reg":
		t.Set(t.register(registerName{symbol: d}), t.fromBits(words[0], d.carrier()))
	case d.isAddressed:
		object := newObject(d, ir.Private)
		object.Size, t.slots[d] = 8*int64(len(words)), &slot{object: object}
		for i, word := range words {
			t.Store(ir.MemOf(word.Type), t.offset(t.addressOf(object), 8*int64(i)), []*ir.Value{word}, &ir.Access{Align: 1}, 0)
		}
	default:
		for i, word := range words {
			t.Set(t.slotOf(d).words[i], word)
		}
	}
}

func (t *translator) wordsOf(d *symbol) []*ir.Value {
	if d.space == "reg" {
		return []*ir.Value{t.toBits(t.Get(t.register(registerName{symbol: d})))}
	}
	t.require(t.slotOf(d).object == nil, "arguments that were declared for the call")
	return lists.Map(t.slotOf(d).words, t.Get)
}

// slotNamed gives the .param that an operand of a call names, or nil.
func (t *translator) slotNamed(o operand, declared *symbol) *symbol {
	if d, _ := t.in.scope.find(o.name); d != nil && d.space == "param" {
		t.require(d.size == declared.size && t.slotOf(d).object == nil, "arguments and results of the declared sizes")
		return d
	}
	t.require(!declared.isArray && declared.vector == 1 && declared.bits <= 64, "a .param for each struct")
	return nil
}

func (t *translator) pass(arg operand, param *symbol) []*ir.Value {
	if d := t.slotNamed(arg, param); d != nil {
		return t.wordsOf(d)
	}
	return []*ir.Value{t.toBits(t.read(arg, param.scalar))}
}

func (t *translator) collect(to operand, result *symbol, words []*ir.Value) {
	d := t.slotNamed(to, result)
	if d == nil {
		t.write(to, result.scalar, t.fromBits(words[0], result.carrier()))
		return
	}
	for i, word := range words {
		t.Set(t.slotOf(d).words[i], word)
	}
}

// wordAt gives the variable that holds an s at an offset in a slot, and how many bits lie below it there.
func (t *translator) wordAt(d *symbol, offset int64, s scalar) (variable int, shift int64) {
	t.require(offset >= 0 && offset <= d.size-s.bytes() && offset%s.bytes() == 0, "an aligned place within its parameter")
	return t.slotOf(d).words[offset/8], offset % 8 * 8
}

func (t *translator) readSlot(d *symbol, offset int64, s scalar) *ir.Value {
	variable, shift := t.wordAt(d, offset, s)
	return t.narrow(t.opImm(ir.OpShrU, t.Get(variable), shift), s)
}

func (t *translator) writeSlot(d *symbol, offset int64, s scalar, x *ir.Value) {
	variable, shift := t.wordAt(d, offset, s)
	word := t.Vars[variable].Type
	if x = build.Resize(t.Builder, word, t.toBits(x)); s.bytes() < d.size {
		mask := int64(ones(s.bits) << shift)
		x = t.op(ir.OpOr, t.opImm(ir.OpAnd, t.opImm(ir.OpShl, x, shift), mask), t.opImm(ir.OpAnd, t.Get(variable), ^mask))
	}
	t.Set(variable, x)
}
