package golang

// Changes to single loads and stores of an outlined loop, which make its iterations safe to run at once.

import (
	"go/token"
	"go/types"
	"math"
	"slices"
	"strconv"

	"golang.org/x/tools/go/ssa"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/ir"
)

// Site is the loads, or the stores, of one instruction in one inlined call.
type Site struct {
	Path    string
	IsStore bool
}

// SitePath names an instruction, in the call that has the path caller.
func SitePath(caller string, b *ssa.BasicBlock, index int) string {
	return caller + "/" + strconv.Itoa(b.Index) + "." + strconv.Itoa(index)
}

// Change is one of the constants, or the operator of a reduction. That makes an update atomic: its load gives the
// operator's identity, and its store combines.
type Change string

// The changes.
const (
	Drop      Change = "drop"    // the store is not made
	Inspect   Change = "inspect" // the access goes to the kernel's _inspect, and the work-item ends if that fails
	RefuseNaN Change = "nan"     // the comparison panics at a NaN
)

// Changes says what happens at each site.
type Changes map[Site]Change

// enter notes the instruction that is about to be lowered.
func (f *frame) enter(b *ssa.BasicBlock, index int) {
	if f.outlined == nil || len(f.outlined.Changes) == 0 {
		return
	}
	f.site = SitePath("", b, index)
	if len(f.stack) > 1 {
		f.site = f.stack[len(f.stack)-2].site + f.site
	}
	f.instruction = b.Instrs[index]
	if f.outlined.Changes[Site{Path: f.site}] == RefuseNaN {
		for _, operand := range f.instruction.Operands(nil) {
			x := f.operand(*operand)
			f.require(f.equal((*operand).Type(), x, x), check.Panic,
				"with a NaN in this comparison, the reduction depends on the order of the iterations: use min or max")
		}
	}
}

// change returns what becomes of the current instruction's access through p.
func (l *lowerer) change(p *value, isStore bool) Change {
	if l.outlined == nil || len(l.stack) == 0 || p.space == privateSpace {
		return ""
	}
	return l.outlined.Changes[Site{l.stack[len(l.stack)-1].site, isStore}]
}

// accessed is the type of the number that the current instruction loads or stores.
func (l *lowerer) accessed() types.Type {
	return elementOf((*l.stack[len(l.stack)-1].instruction.Operands(nil)[0]).Type())
}

// identity is as a load would give it.
func (l *lowerer) identity(operator Change, n number) *ir.Value {
	t := n.mem.Type()
	if t.IsFloat() {
		identities := map[Change]float64{"+": math.Copysign(0, -1), "*": 1, "min": math.Inf(1), "max": math.Inf(-1)}
		return l.Float(t, identities[operator])
	}
	least, most := int64(0), int64(-1)
	if n.signed {
		least, most = -1<<(n.bits()-1), 1<<(n.bits()-1)-1
	}
	return l.Int(t, map[Change]int64{"*": 1, "&&": 1, "&": -1, "min": most, "max": least}[operator])
}

// changeStore reports whether it has dealt with a store.
func (l *lowerer) changeStore(mem ir.Mem, p *value, x *ir.Value) bool {
	switch change := l.change(p, true); change {
	case "":
		return false
	case Drop:
	case Inspect:
		l.inspect(mem, p, x, true)
	default:
		l.combine(change, l.accessed(), p, x)
	}
	return true
}

var atomicNames = map[Change]string{"+": "add", "&": "and", "|": "or", "^": "xor", "min": "min", "max": "max"}

func (l *lowerer) combine(operator Change, t types.Type, p *value, x *ir.Value) {
	n := numberOf(t)
	if n.typ.IsInt() && operator != "*" || operator == "+" {
		l.atomic(atomicNames[operator], n, p, []*ir.Value{x})
		return
	}
	guess, again, done := l.NewVar("", x.Type), l.newBlock(), l.newBlock()
	if n.typ == ir.Bool { // of which only one value is ever stored
		l.Block.BranchTo(l.op(ir.OpNe, x, l.identity(operator, n)), again, done)
		l.Block = again
		l.noteWrite(p)
		l.log.note(l.Store(n.mem, p.x, []*ir.Value{x}, accessOf(n.mem), 0), p)
		l.Block.JumpTo(done)
		l.Block = done
		return
	}
	l.Set(guess, l.Const(n.typ, 0))
	l.Block.JumpTo(again)
	l.Block = again
	expected := l.Get(guess)
	next := l.numberBinary(token.MUL, n, expected, x)
	if operator != "*" {
		next = l.extreme(operator == "max", n, expected, x)
	}
	swap := l.swapBits(n, p, expected, next)
	l.Set(guess, swap.parts[0].x)
	l.Block.BranchTo(swap.parts[1].x, done, again)
	l.Block = done
}

// inspectMethod is func (_kernel) _inspect(it work.Item, address, bits uint64, isStore bool) (bits uint64, ok bool).
const inspectMethod = "_inspect"

// inspect returns what the work-item has stored at an address before, or else x.
func (l *lowerer) inspect(mem ir.Mem, p *value, x *ir.Value, isStore bool) *ir.Value {
	p.path.Use(l.At)
	bits, entry := x, l.stack[0].function
	if x.Type.IsFloat() {
		bits = l.reinterpret(x)
	}
	narrow := bits.Type
	if narrow != ir.I64 {
		bits = l.cast(ir.OpZExt, ir.I64, bits)
	}
	// Neighbouring numbers get neighbouring keys. The size keeps those of different sizes apart.
	shift := int64(slices.Index([]int{1, 2, 4, 8}, mem.Bytes()))
	key := l.imm(ir.OpXor, l.imm(ir.OpShrU, l.addressBits(p), shift), shift<<62)
	method := entry.Prog.LookupMethod(entry.Params[0].Type(), entry.Pkg.Pkg, inspectMethod)
	results := l.inline(&closure{function: method},
		[]*value{l.receiver, {}, scalar(key), scalar(bits), scalar(l.Bool(isStore))})
	passed, failed := l.newBlock(), l.newBlock()
	l.Block.BranchTo(results.parts[1].x, passed, failed)
	failed.ReturnWith()
	l.Block, bits = passed, results.parts[0].x
	if narrow != ir.I64 {
		bits = l.cast(ir.OpTrunc, narrow, bits)
	}
	if x.Type.IsFloat() {
		return l.reinterpret(bits)
	}
	return bits
}
