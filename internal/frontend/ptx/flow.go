package ptx

// Branches and calls.

import (
	"fmt"
	"slices"

	"github.com/kiln/kiln/internal/check"
	"github.com/kiln/kiln/internal/frontend/mangle"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/ir/build"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/source"
)

// frame is one copy of a function.
type frame struct {
	callee    *symbol
	title     string
	callers   []*symbol
	inlining  *source.Inlining
	registers map[registerName]int // their variables
	slots     map[*symbol]*slot
	blocks    map[*symbol]*ir.Block // by label
	end       *ir.Block
}

func newFrame(callee *symbol, callers []*symbol) *frame {
	return &frame{
		callee: callee, title: mangle.Short(callee.name), callers: callers,
		registers: map[registerName]int{}, slots: map[*symbol]*slot{}, blocks: map[*symbol]*ir.Block{},
	}
}

// body appends the frame's function, and leaves the builder where that returns.
func (t *translator) body() {
	t.end = t.NewBlock()
	for _, in := range t.callee.function.body {
		t.locate(in)
		if in.label != nil {
			t.goOnAt(t.blockOf(in.label))
		} else {
			t.statement(in)
		}
	}
	if t.goOnAt(t.end); t.Marks {
		t.Emit(ir.OpMark, ir.Void).Aux = &ir.Mark{Func: t.title, Leaves: true}
	}
}

func (t *translator) blockOf(label *symbol) *ir.Block {
	if t.blocks[label] == nil {
		t.blocks[label] = t.NewBlock()
	}
	return t.blocks[label]
}

func (t *translator) goOnAt(next *ir.Block) {
	t.Block.Pos = t.At
	t.Block.JumpTo(next)
	t.Block, t.marked = next, source.Pos{}
}

// leaveIf branches to a target, or else goes on in a new block.
func (t *translator) leaveIf(condition *ir.Value, target *ir.Block) {
	next := t.NewBlock()
	if t.Block.Pos = t.At; condition.Is(1) {
		t.Block.JumpTo(target)
	} else {
		t.Block.BranchTo(condition, target, next)
	}
	t.Block = next
}

func (t *translator) label(o operand) *symbol {
	d, _ := t.in.scope.find(o.name)
	t.require(d != nil && d.space == "label" && o.bits == 0, "a label of its own function")
	return d
}

func (t *translator) branch(guard *ir.Value) {
	t.take("uni")
	t.leaveIf(guard, t.blockOf(t.label(t.operands(1)[0])))
}

func (t *translator) branchByIndex() {
	t.take("uni")
	t.need("idx")
	o := t.operands(2)
	index, targets := t.read(o[0], b32), t.label(o[1]).targets
	t.require(targets != nil, "a list of targets")
	for i, target := range targets {
		t.leaveIf(t.opImm(ir.OpEq, index, int64(i)), t.blockOf(t.label(target)))
	}
	t.abort("this branch's index is outside its list of targets")
}

func (t *translator) ret() {
	t.take("uni")
	t.operands(0)
	t.leaveIf(t.Bool(true), t.end)
}

// exit ends the thread, from any depth of calls.
func (t *translator) exit() {
	t.Block.Pos = t.At
	t.Block.ReturnWith()
	t.Block = t.NewBlock()
}

// abort reports a failure and ends the thread. An argument is the address of the condition that was false.
func (t *translator) abort(message string, condition ...*ir.Value) {
	t.Block.Cold = t.Block != t.Entry()
	build.Fault(t.Builder, t.Bool(true), &ir.Site{Kind: check.Assertion, Pos: t.At, Note: message}, condition...)
	t.exit()
}

// call: [(results),] FUNCTION [, (arguments)]
func (t *translator) call() {
	t.take("uni")
	o := t.in.operands
	list := func() (parts []operand) {
		if len(o) > 0 && o[0].kind == listOperand {
			parts, o = o[0].parts, o[1:]
		}
		return parts
	}
	results := list()
	t.require(len(o) > 0, "a function")
	callee, _ := t.in.scope.find(o[0].name)
	t.require(callee != nil, "a function that has been declared")
	o = o[1:]
	args := list()
	if callee = t.resolve(callee); callee.space != "func" || len(o) > 0 {
		t.unsupported("indirect calls")
	}
	t.require(len(args) == len(callee.params) && len(results) == len(callee.results),
		"as many arguments and results as its function has")
	given := make([][]*ir.Value, len(args))
	for i, arg := range args {
		given[i] = t.pass(arg, callee.params[i])
	}
	for i, words := range t.invoke(callee, given) {
		t.collect(results[i], callee.results[i], words)
	}
}

// invoke gives the words of a function's results, for those of its arguments.
func (t *translator) invoke(callee *symbol, args [][]*ir.Value) (results [][]*ir.Value) {
	if t.systemCall(callee, args) {
		return lists.Map(callee.results, func(d *symbol) []*ir.Value {
			return lists.Map(t.wordTypes(d), func(word ir.Type) *ir.Value { return t.Const(word, 0) })
		})
	}
	caller, in, at, modifiers := t.frame, t.in, t.At, t.modifiers
	callers := append(slices.Clip(caller.callers), caller.callee)
	switch {
	case callee.function == nil:
		t.failf("%.200q is called but never defined; link the module that has it", mangle.Full(callee.name))
	case slices.Contains(callers, callee):
		t.unsupported(fmt.Sprintf("recursion, as in %.200q", mangle.Full(callee.name)))
	case len(callers) > maxInlining:
		t.unsupported(fmt.Sprintf("calls that are more than %d deep", maxInlining))
	}
	t.spend(20 + len(callers) + len(callee.name)/4)
	t.frame = newFrame(callee, callers)
	t.inlining = &source.Inlining{Call: source.Call{Func: t.title, Pos: at}}
	for i, param := range callee.params {
		t.accept(param, args[i])
	}
	t.body()
	t.in = in
	results = lists.Map(callee.results, t.wordsOf)
	t.frame, t.At, t.modifiers = caller, at, modifiers
	return results
}

// systemCall carries out a function that the driver provides, and reports whether this is one.
func (t *translator) systemCall(callee *symbol, args [][]*ir.Value) bool {
	address := func(i int) *ir.Value {
		t.require(i < len(args) && args[i][0].Type == ir.I64, "addresses as its arguments")
		return args[i][0]
	}
	switch name := callee.name; {
	case name == "__assertfail", name == "__assert_fail" && callee.function == nil:
		t.abort("an assertion fails", address(0))
	case name == "__assert_func": // newlib's
		t.abort("an assertion fails", address(3))
	case name == "abort":
		t.abort("the kernel calls abort")
	case callee.function != nil:
		return false
	case name == "vprintf":
		t.Emit(ir.OpPrint, ir.Void, address(0), address(1))
	case name == "malloc", name == "free":
		t.unsupported("malloc, free, new and delete in a kernel")
	case deviceRuntime.MatchString(name):
		t.unsupported("launches and other runtime calls in a kernel (" + name + ")")
	default:
		return false
	}
	return true
}
