package preprocess

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/source"
)

// number is a value in a condition: a long or a ulong.
type number struct {
	bits     uint64
	unsigned bool
}

func truth(holds bool) number {
	if holds {
		return number{bits: 1}
	}
	return number{}
}

// evaluator computes the condition of an #if by precedence climbing.
type evaluator struct {
	p      *preprocessor
	tokens []token
	end    source.Pos
	depth  int
	failed bool
}

func (p *preprocessor) condition(line []token, end source.Pos) bool {
	p.inCondition = true
	e := evaluator{p: p, tokens: p.expandAll(line, end), end: end}
	p.inCondition = false
	value := e.binary(0, true)
	if len(e.tokens) > 0 {
		e.unexpected(e.tokens[0], "an operator")
	}
	return !e.failed && value.bits != 0
}

func (e *evaluator) peek() token {
	if len(e.tokens) == 0 {
		return token{pos: e.end}
	}
	return e.tokens[0]
}

func (e *evaluator) take() token {
	t := e.peek()
	e.tokens = e.tokens[min(1, len(e.tokens)):]
	return t
}

func (e *evaluator) fail(pos source.Pos, format string, args ...any) number {
	if !e.failed {
		e.p.errorf(pos, format, args...)
	}
	e.failed, e.tokens = true, nil
	return number{}
}

func (e *evaluator) unexpected(t token, wanted string) number {
	switch t.kind {
	case EOF:
		return e.fail(t.pos, "expected %s at the end of the condition", wanted)
	case stray:
		message, _ := explainStray(t.text)
		return e.fail(t.pos, "%s", message)
	}
	return e.fail(t.pos, "expected %s in the condition, but found '%s'", wanted, t.text)
}

func (e *evaluator) expect(punct string) {
	if t := e.take(); !t.is(punct) {
		e.unexpected(t, "'"+punct+"'")
	}
}

const (
	conditionalLevel = 2
	unaryLevel       = 13
)

func precedence(t token) int {
	if t.kind == Punct {
		for i, level := range [...]string{
			" , ", " ? ", " || ", " && ", " | ", " ^ ", " & ", " == != ", " < > <= >= ", " << >> ", " + - ", " * / % ",
		} {
			if strings.Contains(level, " "+t.text+" ") {
				return i + 1
			}
		}
	}
	return 0
}

// binary reads operands joined by operators that bind more tightly than above. An operand that is not live is one
// that &&, || or ?: passes over, where dividing by zero is no error.
func (e *evaluator) binary(above int, live bool) number {
	if e.depth++; e.depth > MaxNesting {
		e.fail(e.peek().pos, "the condition is nested more than %d deep, which is the limit", MaxNesting)
	}
	left := e.unary(live)
	for level := precedence(e.peek()); level > above; level = precedence(e.peek()) {
		switch op, holds := e.take(), left.bits != 0; op.text {
		case "?":
			left = e.choice(holds, live)
		case "&&":
			left = truth(e.binary(level, live && holds).bits != 0 && holds)
		case "||":
			left = truth(e.binary(level, live && !holds).bits != 0 || holds)
		default:
			right := e.binary(level, live)
			if right.bits != 0 || op.text != "/" && op.text != "%" {
				left = apply(op.text, left, right)
			} else if live {
				e.fail(op.pos, "the condition divides by zero")
			}
		}
	}
	e.depth--
	return left
}

// choice reads what follows a '?'.
func (e *evaluator) choice(holds, live bool) number {
	chosen := e.binary(0, live && holds)
	e.expect(":")
	other := e.binary(conditionalLevel-1, live && !holds)
	if !holds {
		chosen, other = other, chosen
	}
	return number{chosen.bits, chosen.unsigned || other.unsigned}
}

func (e *evaluator) unary(live bool) number {
	switch t := e.take(); {
	case t.kind == Number:
		return e.integer(t)
	case t.kind == Char:
		return e.character(t)
	case t.kind == Identifier:
		if e.peek().is("(") {
			return e.fail(t.pos, "'%s' is called in a condition, but is not a macro with parameters", t.text)
		}
		return truth(t.text == "true")
	case t.is("("):
		value := e.binary(0, live)
		e.expect(")")
		return value
	case t.is("+"), t.is("-"):
		return apply(t.text, number{}, e.binary(unaryLevel, live))
	case t.is("~"):
		return apply("^", number{bits: ^uint64(0)}, e.binary(unaryLevel, live))
	case t.is("!"):
		return truth(e.binary(unaryLevel, live).bits == 0)
	default:
		return e.unexpected(t, "a value")
	}
}

func (e *evaluator) integer(t token) number {
	digits := strings.TrimRight(t.text, "uUlL")
	suffix := strings.ToLower(t.text[len(digits):])
	bits, err := strconv.ParseUint(digits, 0, 64)
	isSuffix := suffix == "" || strings.Contains(" u l ul lu ll ull llu ", " "+suffix+" ")
	if err != nil || !isSuffix || strings.ContainsAny(digits, "_oO") {
		return e.fail(t.pos, "a condition takes only integers of up to 64 bits, and '%s' is not one", t.text)
	}
	return number{bits, strings.Contains(suffix, "u") || int64(bits) < 0}
}

func (e *evaluator) character(t token) number {
	text := t.text[1 : len(t.text)-1]
	var code uint64
	var err error
	switch {
	case len(text) == 1:
		code = uint64(text[0])
	case len(text) == 2 && text[0] == '\\' && strings.Contains(`abfnrtv\'"?`, text[1:]):
		code = uint64("\a\b\f\n\r\t\v\\'\"?"[strings.Index(`abfnrtv\'"?`, text[1:])])
	case strings.HasPrefix(text, `\x`):
		code, err = strconv.ParseUint(text[2:], 16, 8)
	case strings.HasPrefix(text, `\`):
		code, err = strconv.ParseUint(text[1:], 8, 8)
	default:
		err = strconv.ErrSyntax
	}
	if err != nil {
		return e.fail(t.pos, "%s is not one character", t.text)
	}
	return number{bits: uint64(int8(code))}
}

// apply computes a binary operator. A divisor is not zero.
func apply(op string, x, y number) number {
	unsigned := x.unsigned || y.unsigned
	a, b := x.bits, y.bits
	switch op {
	case ",":
		return y
	case "<<":
		return number{a << b, x.unsigned}
	case ">>":
		return number{pick(x.unsigned, a>>b, int64(a)>>b), x.unsigned}
	case "+":
		return number{a + b, unsigned}
	case "-":
		return number{a - b, unsigned}
	case "*":
		return number{a * b, unsigned}
	case "/":
		return number{pick(unsigned, a/b, int64(a)/int64(b)), unsigned}
	case "%":
		return number{pick(unsigned, a%b, int64(a)%int64(b)), unsigned}
	case "&":
		return number{a & b, unsigned}
	case "|":
		return number{a | b, unsigned}
	case "^":
		return number{a ^ b, unsigned}
	}
	order := cmp.Compare(int64(a), int64(b))
	if unsigned {
		order = cmp.Compare(a, b)
	}
	if op == "!=" {
		return truth(order != 0)
	}
	return truth(strings.IndexByte(op, "<=>"[order+1]) >= 0) // each other comparison spells the orders that satisfy it
}

func pick(isUnsigned bool, unsigned uint64, signed int64) uint64 {
	if isUnsigned {
		return unsigned
	}
	return uint64(signed)
}
