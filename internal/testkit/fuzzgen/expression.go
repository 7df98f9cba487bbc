package fuzzgen

// Each function here gives an expression of exactly the type asked for, safe to use as the operand of a cast.
// With uniform set, its value is the same for all the work-items of a group.

func (s *scope) value(t typ) *node { return s.expression(t, s.between(0, 3), s.chance(15)) }

func (s *scope) expression(t typ, depth int, uniform bool) *node {
	uniform = uniform || s.chance(8)
	var operands []*node
	operand := func() *node {
		operands = append(operands, s.expression(t, depth-1-s.IntN(2), uniform))
		return operands[len(operands)-1]
	}
	var n *node
	switch roll := s.IntN(20); {
	case depth <= 0:
		n = s.leaf(t, uniform)
	case roll < 2:
		n = code("(($)($ ? $ : $))", t, s.condition(depth-1, uniform), operand(), operand())
	case roll < 5:
		n = s.conversion(t, depth-1, uniform)
	case roll < 8 && t.n > 1:
		n = s.vector(t, depth-1, uniform, operand)
	case roll < 6 && !t.isFloat():
		n = t.cast(s.condition(depth-1, uniform))
	case roll == 8:
		n = s.pureCall(t, depth-1, uniform)
	case t.isFloat():
		n = s.floatOperation(t, operand)
	default:
		n = s.integerOperation(t, operand)
	}
	return code("$", n).or(t.small(1)).or(operands...)
}

func (s *scope) leaf(t typ, uniform bool) *node {
	readable := func(p *place) bool { return p.uniform || !uniform }
	switch roll := s.IntN(20); {
	case roll < 3:
		return t.literal(s.bits(t.scalar))
	case roll < 7 && s.helper == nil:
		return s.load(t, uniform)
	case roll == 7 && s.helper == nil && t.n == 1:
		return t.cast(s.affine(s.indexType(), uniform))
	case roll == 8 && s.helper == nil && t.n == 1:
		return t.cast(s.launchNumber(uniform))
	case roll < 17:
		if p := s.find(func(p *place) bool { return readable(p) && p.typ == t }); p != nil {
			return p.text(s, uniform)
		}
	}
	p := s.find(readable)
	if p == nil {
		return t.literal(s.bits(t.scalar))
	}
	return s.reshape(t, p.typ, p.text(s, uniform))
}

func (s *scope) launchNumber(uniform bool) *node {
	names := []string{"get_global_size", "get_global_offset"}
	if !uniform {
		names = append(names, "get_global_id", "get_global_id")
	}
	if s.grouped {
		names = append(names, "get_local_size", "get_num_groups", "get_group_id")
	}
	if s.grouped && !uniform {
		names = append(names, "get_local_id")
	}
	if s.grouped && s.chance(25) { // the same for a whole group, though a compiler is unlikely to see it
		return code(oneOf(s.rng, "(lid / size)", "(get_global_id(0) - get_local_id(0))", "(lid < size)"))
	}
	return code("$($)", oneOf(s.rng, names...), s.IntN(s.dims))
}

// reshape turns x into a t, taking or repeating components as needed.
func (s *scope) reshape(t, from typ, x *node) *node {
	switch from.n {
	case t.n:
		return s.convert(t, from, x)
	case 1:
		return code("(($)($))", t, s.convert(t.element(), from, x))
	}
	swizzle := ""
	for range t.n {
		swizzle += component(s.IntN(from.n))
	}
	return s.convert(t, typ{from.scalar, t.n}, code("($).s$", x, swizzle))
}

func (s *scope) convert(t, from typ, x *node) *node {
	switch {
	case t == from:
		return x
	case from.isFloat() && !t.isFloat() && !s.injectsFault():
		if t.n == 1 && s.chance(60) {
			low, high := either(t.isSigned(), -120, 0), either[int](t.bytes() >= 4, 2e9, 120)
			return t.cast(code("fmin(fmax($, $), $)", x, from.small(low), from.small(high)))
		}
		return code("convert_$_sat$($)", t, oneOf(s.rng, "", "", "_rte", "_rtn"), s.withoutNaN(from, x))
	case !t.isFloat() && s.chance(10):
		return code("convert_$_sat($)", t, x)
	}
	return t.cast(x)
}

// withoutNaN turns a NaN, whose bits are not fixed, into zero.
func (s *scope) withoutNaN(t typ, x *node) *node {
	if t.n == 1 {
		return code("tidy_$($)", t, x)
	}
	return code("fmax($, $)", x, t.literal(t.floatBits(-1e30)))
}

func (s *scope) conversion(t typ, depth int, uniform bool) *node {
	if t.n == 1 && t.bytes() >= 4 && !t.isFloat() && s.chance(10) {
		from := typ{either(t.bytes() == 4, float, double), 1}
		return code("as_$($)", t, s.withoutNaN(from, s.expression(from, depth, uniform)))
	}
	if t.n == 1 && t.bytes() >= 4 && !t.isFloat() && s.chance(5) {
		from := typ{ushort, t.bytes() / 2}
		return code("as_$($)", t, s.expression(from, depth, uniform))
	}
	from := s.anyType()
	if s.chance(60) {
		from = typ{s.anyScalar().scalar, t.n}
	}
	return s.reshape(t, from, s.expression(from, depth, uniform))
}

func (s *scope) vector(t typ, depth int, uniform bool, operand func() *node) *node {
	if s.chance(40) {
		mask := code("($ $ $)", operand(), s.comparison(), operand())
		if !t.isFloat() && s.chance(30) {
			return t.cast(mask)
		}
		if s.chance(50) {
			return code("($ ? $ : $)", mask, operand(), operand())
		}
		return code("select($, $, $)", operand(), operand(), mask)
	}
	var parts []*node
	for left := t.n; left > 0; {
		part := typ{t.scalar, oneOf(s.rng, 1, 1, 2, 4, 8)}
		if part.n <= left && part.n < t.n {
			parts = append(parts, s.expression(part, depth-1, uniform))
			left -= part.n
		}
	}
	return code("(($)($))", t, join(", ", parts))
}

func (s *scope) floatOperation(t typ, operand func() *node) *node {
	switch roll := s.IntN(20); {
	case roll < 12:
		return code("($ $ $)", operand(), oneOf(s.rng, "+", "+", "-", "*", "*", "/"), operand())
	case roll < 14:
		return code(oneOf(s.rng, "fma($, $, $)", "($ * $ + $)", "($ - $ * $)"), operand(), operand(), operand())
	case roll < 16: // adding zero hides which of two zeros was chosen
		return code("($($, $) + $)", oneOf(s.rng, "fmin", "fmax"), operand(), operand(), t.small(0))
	case roll == 16 && !s.traits.Portable && t.n <= 2:
		return code("$($)", oneOf(s.rng, "exp", "log", "sin", "cos", "atan", "tanh"), operand())
	}
	return code("($($))", oneOf(s.rng, "-", "fabs", "floor", "ceil", "trunc", "rint", "round", "sqrt"), operand())
}

func (s *scope) integerOperation(t typ, operand func() *node) *node {
	exact := func(n *node) *node { // undoes the promotion to int
		if t.n == 1 && t.bytes() < 4 {
			return t.cast(n)
		}
		return n
	}
	switch roll := s.IntN(20); {
	case roll < 7:
		return s.wrapping(t, operand(), oneOf(s.rng, "+", "+", "-", "*"), operand())
	case roll < 10:
		return exact(code("($ $ $)", operand(), oneOf(s.rng, "&", "|", "^", "^"), operand()))
	case roll < 13:
		count := t.small(s.IntN(8*t.bytes() + 2))
		if s.chance(40) {
			count = operand()
		}
		if s.chance(50) {
			return s.wrapping(t, operand(), "<<", count)
		}
		return exact(code("($ >> $)", operand(), count))
	case roll < 15:
		return exact(code("($ $ $)", operand(), oneOf(s.rng, "/", "%"), s.divisor(t, operand)))
	case roll == 15:
		return t.cast(code("($($))", oneOf(s.rng, "~", "~", "abs", "clz", "popcount"), operand()))
	case roll == 17 && t.bytes() >= 4 && !t.isSigned():
		x, count := operand(), s.between(1, 8*t.bytes()-1)
		return code("($ << $ | $ >> $)", x, count, x, 8*t.bytes()-count-s.IntN(2))
	case roll == 16:
		low := s.IntN(60)
		return code("clamp($, $, $)", operand(), t.small(low), t.small(low+s.IntN(60)))
	}
	name := oneOf(s.rng, "min", "max", "min", "max", "rotate", "mul_hi", "add_sat", "sub_sat", "hadd", "rhadd")
	return code("$($, $)", name, operand(), operand())
}

// wrapping applies an operator that could overflow, in an unsigned type if it has to.
func (s *scope) wrapping(t typ, x *node, operator string, y *node) *node {
	through := t.unsigned()
	if t.n == 1 && t.bytes() < 4 {
		through = uintType
	}
	if through == t || s.faulty && (t.n > 1 || t.bytes() >= 4) {
		return code("($ $ $)", x, operator, y)
	}
	return t.cast(code("($ $ $)", through.cast(x), operator, through.cast(y)))
}

// divisor is neither 0 nor -1, unless a fault is injected.
func (s *scope) divisor(t typ, operand func() *node) *node {
	switch {
	case s.injectsFault():
		return oneOf(s.rng, operand(), code("(($ & $) - $)", operand(), t.small(1), t.small(1)))
	case s.chance(25):
		return t.literal(s.bits(t.scalar)&^1>>1&^4 | 2)
	case s.chance(40):
		return t.small(oneOf(s.rng, 1, 2, 3, 4, 5, 7, 8, 10, 16, 100, -2, -3, -7, -8))
	case t.isSigned():
		return code("(($ | $) & $)", operand(), t.small(2), t.small(-5))
	}
	return code("($ | $)", operand(), t.small(1))
}

func (s *scope) comparison() string { return oneOf(s.rng, "<", "<", "<=", ">", ">=", "==", "!=") }

// localIDTest picks some of a group's work-items by their local ids alone.
func (s *scope) localIDTest() *node {
	id := oneOf(s.rng, code("lid"), code("get_local_id($)", s.IntN(s.dims)))
	return code("($ $ $)", id, oneOf(s.rng, "<", "<", "<", ">=", "=="), oneOf(s.rng, 0, 1, 2, 4, 8, 16, 20, 32, 64))
}

// condition gives an int that is 0 or 1.
func (s *scope) condition(depth int, uniform bool) *node {
	var n *node
	switch roll, t := s.IntN(20), s.anyType(); {
	case roll < 4 && depth > 0:
		left, right := s.condition(depth-1, uniform), s.condition(depth-1, uniform || s.chance(30))
		n = code("($ $ $)", left, oneOf(s.rng, "&&", "||"), right).or(left, right)
	case roll == 4 && depth > 0:
		n = code("(!$)", s.condition(depth-1, uniform))
	case roll == 5 && depth > 0:
		n = code("($ $ $)", s.condition(depth-1, uniform), oneOf(s.rng, "==", "!=", "&", "|", "^"),
			s.condition(depth-1, uniform))
	case roll == 6 && s.grouped && !uniform && s.helper == nil:
		n = s.localIDTest()
	case roll < 11 && s.helper == nil:
		t = s.indexType()
		limit := oneOf(s.rng, code("n"), code("width"), code("(n - 1)"), code("$", s.IntN(40)), s.affine(t, uniform))
		n = code("($ $ $)", s.affine(t, uniform), s.comparison(), limit)
	case roll < 14:
		n = code("(($ & $) $ 0)", s.expression(s.anyInteger(), depth, uniform), oneOf(s.rng, 1, 1, 2, 3, 7, 8, 16),
			oneOf(s.rng, "==", "!="))
	default:
		n = code("($ $ $)", s.expression(t, depth, uniform), s.comparison(), s.expression(t, depth-1, uniform))
		if t.n > 1 {
			n = code("$$", oneOf(s.rng, "any", "all"), n)
		}
	}
	if !s.traits.Portable && s.chance(5) {
		n = code("(int)__builtin_expect($, $)", n, s.IntN(2)).or(n)
	}
	return code("$", n).or(code("1"), code("0"))
}
