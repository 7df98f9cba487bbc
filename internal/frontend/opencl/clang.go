package opencl

// Clang's __builtin_ functions, as far as real kernels use them.

import (
	"math"
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// clangBuiltin parses the arguments of __builtin_NAME.
func (p *parser) clangBuiltin(name *token) *expr {
	stem := strings.TrimPrefix(name.Text, "__builtin_")
	if parse := p.builtinWithSyntax(stem); parse != nil {
		p.expect("(")
		e := parse(name)
		p.expect(")")
		return e
	}
	args := p.arguments()
	if c := bitFunction(stem); c != nil {
		return p.callTo(c, name, args)
	}
	switch stem {
	case "expect":
		p.checkCount(name, args, 2)
		return p.expectation(args[0], args[1], name)
	case "assume", "unreachable", "prefetch":
		return p.cast(p.integer(typeInt, 0, name.Pos), typeVoid, name.Pos)
	case "constant_p":
		p.checkCount(name, args, 1)
		return p.truthValue(args[0].isConstant(), name)
	case "inf", "huge_val":
		return p.float(typeDouble, math.Inf(1), name.Pos)
	case "inff", "huge_valf":
		return p.float(typeFloat, math.Inf(1), name.Pos)
	case "nan":
		return p.float(typeDouble, math.Float64frombits(0x7ff8<<48), name.Pos)
	case "nanf":
		return p.float(typeFloat, math.Float64frombits(0x7ff8<<48), name.Pos)
	case "shufflevector":
		return p.shuffleVector(name, args)
	case "memcpy", "memset":
		return p.memoryFunction(name, stem == "memcpy", args)
	}
	return p.mathFunction(name, stem, args)
}

// expectation is x as a long, with a note of whether it is likely to hold.
func (p *parser) expectation(x, expected *expr, name *token) *expr {
	if !x.typ.isInteger() {
		x = p.cast(x, typeLong, name.Pos)
	}
	e := p.cast(x, typeLong, name.Pos)
	if n, ok := p.foldInteger(expected); ok && n == 0 {
		e.odds = unlikely
	} else if ok {
		e.odds = likely
	}
	return e
}

func (p *parser) truthValue(holds bool, at *token) *expr {
	if holds {
		return p.integer(typeInt, 1, at.Pos)
	}
	return p.integer(typeInt, 0, at.Pos)
}

// builtinWithSyntax returns the parser for a built-in whose arguments are not all values, or nil.
func (p *parser) builtinWithSyntax(stem string) func(name *token) *expr {
	switch stem {
	case "offsetof":
		return p.offsetOf
	case "types_compatible_p":
		return func(name *token) *expr {
			a := p.typeName()
			p.expect(",")
			return p.truthValue(sameType(a, p.typeName()), name)
		}
	case "choose_expr":
		return func(*token) *expr {
			holds := p.integerConstant("the first argument of __builtin_choose_expr") != 0
			p.expect(",")
			then := p.assignment()
			p.expect(",")
			if otherwise := p.assignment(); !holds {
				return otherwise
			}
			return then
		}
	case "astype", "convertvector":
		return func(name *token) *expr {
			x := p.operand(p.assignment())
			p.expect(",")
			t := p.typeName()
			if stem == "astype" {
				return p.reinterpret(x, t, name.Pos)
			}
			if !x.typ.isVector() || !t.isVector() || t.length != x.typ.length {
				p.failf(name.Pos, "%s needs two vectors of one length, but has %s and %s", name.Text, describe(x.typ), describe(t))
			}
			return p.node(expr{op: exprConvert, typ: t.plain(), pos: name.Pos, x: x})
		}
	}
	return nil
}

func (p *parser) offsetOf(name *token) *expr {
	null := p.convert(p.integer(typeInt, 0, name.Pos), pointerTo(p.typeName()))
	p.expect(",")
	part := p.postfix(p.member(p.dereference(null, name.Pos), p.name("a field's name"), name.Pos), name.Pos)
	offset := p.fold(p.convert(p.addressOf(part, name.Pos), typeUlong))
	if offset == nil {
		p.failf(name.Pos, "the indices in %s must be constants", name.Text)
	}
	return offset
}

func (p *parser) shuffleVector(name *token, args []*expr) *expr {
	if len(args) < 2 || !args[0].typ.isVector() || !sameType(args[0].typ, args[1].typ) || !isVectorLength(len(args)-2) {
		p.failf(name.Pos, "%s takes two vectors of one type, then 2, 3, 4, 8 or 16 indices", name.Text)
	}
	t, lanes := args[0].typ, make([]uint8, len(args)-2)
	for i, arg := range args[2:] {
		n, ok := p.foldInteger(arg)
		if !ok || n < -1 || n >= 2*t.length {
			p.failf(arg.pos, "this index must be a constant from -1 to %d", 2*t.length-1)
		}
		lanes[i] = uint8(n)
	}
	c := &callee{result: vectorOf(t.elem, len(lanes)), params: []*ctype{t, t}}
	c.emit = func(l *lowerer, both []*ir.Value) []*ir.Value { return l.pick(both, lanes) }
	return p.callTo(c, name, args[:2])
}

// mathFunction serves names such as __builtin_sqrtf and __builtin_isnan from the library.
func (p *parser) mathFunction(name *token, stem string, args []*expr) *expr {
	t := typeDouble
	if len(p.library.overloads(stem)) == 0 {
		stem, t = strings.TrimSuffix(stem, "f"), typeFloat
	}
	for _, c := range p.library.formsOfWidth(stem, 1) {
		if len(c.params) > 0 && c.params[0] == t {
			return p.callTo(c, name, args)
		}
	}
	p.failf(name.Pos, "kiln does not have %s; use one of OpenCL C's own functions", name.Text)
	return nil
}

// bitFunction returns one of the functions on the bits of an integer, or nil.
func bitFunction(name string) *callee {
	stem, t := strings.TrimRight(name, "l"), typeUint
	if stem != name {
		t = typeUlong
	}
	count := func(emit func(*lowerer, *ir.Value) *ir.Value) *callee {
		return &callee{result: typeInt, params: []*ctype{t}, emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
			return l.one(l.convertNumber(emit(l, args[0]), t, typeInt))
		}}
	}
	switch stem {
	case "clz":
		return count(func(l *lowerer, x *ir.Value) *ir.Value { return l.op(ir.OpClz, x) })
	case "ctz":
		return count((*lowerer).trailingZeros)
	case "popcount":
		return count(func(l *lowerer, x *ir.Value) *ir.Value { return l.op(ir.OpPopcount, x) })
	case "parity":
		return count(func(l *lowerer, x *ir.Value) *ir.Value {
			return l.op(ir.OpAnd, l.op(ir.OpPopcount, x), l.Int(x.Type, 1))
		})
	case "ffs":
		return count(func(l *lowerer, x *ir.Value) *ir.Value {
			return l.choose(l.truth(x), l.op(ir.OpAdd, l.trailingZeros(x), l.Int(x.Type, 1)), x)
		})
	}
	return sizedBitFunction(name)
}

func (l *lowerer) trailingZeros(x *ir.Value) *ir.Value {
	return l.op(ir.OpPopcount, l.op(ir.OpAnd, l.op(ir.OpNot, x), l.op(ir.OpSub, x, l.Int(x.Type, 1))))
}

// sizedBitFunction covers the names that end in a number of bits, and abs.
func sizedBitFunction(name string) *callee {
	on := func(t *ctype, arity int, emit func(*lowerer, []*ir.Value) *ir.Value) *callee {
		return &callee{result: t, params: []*ctype{t, t}[:arity], emit: func(l *lowerer, args []*ir.Value) []*ir.Value {
			return l.one(emit(l, args))
		}}
	}
	stem, t := name, typeInt
	for i, suffix := range []string{"16", "32", "64"} {
		if rest, ok := strings.CutSuffix(name, suffix); ok {
			stem, t = rest, integerOfSize(2<<i, false)
		}
	}
	switch {
	case name == "abs", name == "labs", name == "llabs":
		if name != "abs" {
			t = typeLong
		}
		return on(t, 1, func(l *lowerer, x []*ir.Value) *ir.Value { return l.op(ir.OpAbs, x[0]) })
	case t == typeInt:
	case stem == "bswap":
		return on(t, 1, func(l *lowerer, x []*ir.Value) *ir.Value { return l.reverse(x[0], t, 8) })
	case stem == "bitreverse":
		return on(t, 1, func(l *lowerer, x []*ir.Value) *ir.Value { return l.reverse(x[0], t, 1) })
	case t == typeUshort:
	case stem == "rotateleft":
		return on(t, 2, func(l *lowerer, x []*ir.Value) *ir.Value { return l.op(ir.OpRotl, x...) })
	case stem == "rotateright":
		return on(t, 2, func(l *lowerer, x []*ir.Value) *ir.Value { return l.op(ir.OpRotl, x[0], l.negate(opNegate, t, x[1])) })
	}
	return nil
}

// reverse turns round the order of x's groups of so many bits, by swapping ever larger neighbours.
func (l *lowerer) reverse(x *ir.Value, t *ctype, bits int64) *ir.Value {
	for ; bits < 8*t.size(); bits *= 2 {
		lowGroups, count := l.Const(x.Type, math.MaxUint64/(1<<bits+1)), l.Int(x.Type, bits)
		x = l.op(ir.OpOr, l.op(ir.OpShl, l.op(ir.OpAnd, x, lowGroups), count), l.op(ir.OpAnd, l.op(ir.OpShrU, x, count), lowGroups))
	}
	return x
}

// memoryFunction checks memcpy or memset.
func (p *parser) memoryFunction(name *token, isCopy bool, args []*expr) *expr {
	p.checkCount(name, args, 3)
	if !args[0].typ.isPointer() || args[0].typ.elem.space() == ir.Constant || isCopy && !args[1].typ.isPointer() {
		p.failf(name.Pos, "%s needs pointers, the first to memory that can be written", name.Text)
	}
	c := &callee{result: pointerTo(typeVoid.qualified(args[0].typ.elem.quals & qualSpace)), params: []*ctype{args[0].typ, typeUchar, typeUlong}}
	if isCopy {
		c.params[1] = args[1].typ
	}
	c.emit = func(l *lowerer, args []*ir.Value) []*ir.Value {
		to, from, size := args[0], args[1], args[2]
		unit := typeUchar
		if size.IsConst() && size.Imm%4 == 0 {
			unit, size = typeUint, l.Const(ir.I64, size.Imm/4)
		}
		l.countedLoop(size, func(i *ir.Value) {
			var values []*ir.Value
			if isCopy {
				values = l.load(l.memory(unit, l.step(from, i, unit.size()), 1))
			} else {
				values = l.one(l.op(ir.OpMul, from, l.Int(ir.I32, 0x01010101)))
			}
			l.store(l.memory(unit, l.step(to, i, unit.size()), 1), values)
		})
		return l.one(to)
	}
	return p.callTo(c, name, args)
}
