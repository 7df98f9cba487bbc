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
	"github.com/kiln/kiln/internal/ir/build"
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
	Steady    Change = "steady"  // no store reaches what the load reads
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
	switch n := numberOf(t); {
	case n.typ.IsInt() && operator != "*" || operator == "+":
		l.atomic(atomicNames[operator], n, p, []*ir.Value{x})
	case n.typ == ir.Bool: // of which only one value is ever stored
		build.If(l.Builder, l.op(ir.OpNe, x, l.identity(operator, n)), false, func() {
			l.noteWrite(p)
			l.log.note(l.Store(n.mem, p.x, []*ir.Value{x}, accessOf(n.mem), 0), p)
		})
	case operator == "*":
		l.update(n, p, func(old *ir.Value) *ir.Value { return l.numberBinary(token.MUL, n, old, x) })
	default:
		l.update(n, p, func(old *ir.Value) *ir.Value { return l.extreme(operator == "max", n, old, x) })
	}
}

// inspectMethod is func (_kernel) _inspect(it work.Item, address, bits uint64, isStore bool) (bits uint64, ok bool).
const inspectMethod = "_inspect"

// inspect returns what the work-item has stored at an address before, or else x.
func (l *lowerer) inspect(mem ir.Mem, p *value, x *ir.Value, isStore bool) *ir.Value {
	p.path.Use(l.At)
	bits, entry := l.bitsOf(x), l.stack[0].function
	// Neighbouring numbers get neighbouring keys. The size keeps those of different sizes apart.
	shift := int64(slices.Index([]int{1, 2, 4, 8}, mem.Bytes()))
	key := l.imm(ir.OpXor, l.imm(ir.OpShrU, l.addressBits(p), shift), shift<<62)
	method := entry.Prog.LookupMethod(entry.Params[0].Type(), entry.Pkg.Pkg, inspectMethod)
	results := l.inline(&closure{function: method},
		[]*value{l.receiver, {}, scalar(key), scalar(build.Resize(l.Builder, ir.I64, bits)), scalar(l.Bool(isStore))})
	passed, failed := l.newBlock(), l.newBlock()
	l.Block.BranchTo(results.parts[1].x, passed, failed)
	failed.ReturnWith()
	l.Block = passed
	return build.Bitcast(l.Builder, x.Type, build.Resize(l.Builder, bits.Type, results.parts[0].x))
}
