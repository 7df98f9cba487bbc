package opencl

// Attributes and pragmas. Those that kiln does not know are ignored.

import (
	"fmt"
	"strings"

	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

type attributes struct {
	align                     int64
	vectorLength, vectorBytes int64
	packed, overloadable      bool
	groupSize                 [3]uint64
	unroll                    int
	kernelText                string
}

func (p *parser) seesAttribute() bool { return p.sees("__attribute__") || p.sees("__attribute") }

func (p *parser) attributes(a *attributes) {
	for p.seesAttribute() {
		p.next()
		p.expect("(")
		p.expect("(")
		for !p.accept(")") {
			if !p.accept(",") {
				p.attribute(a)
			}
		}
		p.expect(")")
	}
}

func (p *parser) attribute(a *attributes) {
	if p.peek().Kind != preprocess.Identifier {
		p.unexpected("an attribute's name")
	}
	switch name := strings.Trim(p.next().Text, "_"); name {
	case "packed":
		a.packed = true
	case "overloadable":
		a.overloadable = true
	case "aligned":
		align := vectorOf(typeDouble, 16).size()
		if p.sees("(") {
			align = p.alignmentArgument()
		}
		a.align = max(a.align, align)
	case "ext_vector_type":
		a.vectorLength = p.positiveArguments(name, 1)[0]
	case "vector_size":
		a.vectorBytes = p.positiveArguments(name, 1)[0]
	case "reqd_work_group_size", "work_group_size_hint":
		size := p.positiveArguments(name, 3)
		a.kernelText += fmt.Sprintf("%s(%d,%d,%d) ", name, size[0], size[1], size[2])
		if name == "reqd_work_group_size" {
			a.groupSize = [3]uint64{uint64(size[0]), uint64(size[1]), uint64(size[2])}
		}
	case "vec_type_hint":
		p.expect("(")
		a.kernelText += fmt.Sprintf("%s(%s) ", name, p.typeName())
		p.expect(")")
	case "opencl_unroll_hint":
		a.unroll = -1
		if p.sees("(") {
			a.unroll = int(min(p.positiveArguments(name, 1)[0], maxValues))
		}
	default:
		p.skipParentheses()
	}
}

// kernelExec parses kernel_exec(X, type), which the specification defines as a macro for kernel with two hints.
func (p *parser) kernelExec(s *specifiers) bool {
	if s.typ != nil || p.ahead(1).Text != "(" {
		return false
	}
	p.at += 2
	size := p.integerConstant("the first argument of kernel_exec")
	p.expect(",")
	s.kernel = true
	s.kernelText += fmt.Sprintf("work_group_size_hint(%d,1,1) vec_type_hint(%s) ", size, p.typeName())
	p.expect(")")
	return true
}

func (p *parser) positiveArguments(name string, count int) (values [3]int64) {
	p.expect("(")
	for i := range count {
		if i > 0 {
			p.expect(",")
		}
		pos := p.pos()
		if values[i] = p.integerConstant("an argument of " + name); values[i] <= 0 {
			p.failf(pos, "the arguments of %s must be positive, but this is %d", name, values[i])
		}
	}
	p.expect(")")
	return values
}

func (p *parser) alignmentArgument() int64 {
	p.expect("(")
	pos := p.pos()
	var align int64
	if p.startsType(p.peek()) {
		align = p.typeName().alignment()
	} else {
		align = p.integerConstant("an alignment")
	}
	if align <= 0 || align&(align-1) != 0 || align > maxAlignment {
		p.failf(pos, "an alignment must be a power of two up to %d, but this is %d", maxAlignment, align)
	}
	p.expect(")")
	return align
}

func (p *parser) skipParentheses() {
	if !p.accept("(") {
		return
	}
	for depth := 1; depth > 0; {
		if p.atEnd() {
			p.unexpected("')'")
		}
		switch p.next().Text {
		case "(":
			depth++
		case ")":
			depth--
		}
	}
}

// vectorType applies ext_vector_type or vector_size.
func (p *parser) vectorType(t *ctype, a *attributes, pos source.Pos) *ctype {
	if a.vectorLength == 0 && a.vectorBytes == 0 {
		return t
	}
	if !t.isNumber() || t.kind == kindBool {
		p.failf(pos, "a vector cannot be made of %s", t)
	}
	n := max(a.vectorLength, a.vectorBytes/t.size())
	if n > 16 || !isVectorLength(int(n)) {
		p.failf(pos, "a vector has 2, 3, 4, 8 or 16 components, not %d", n)
	}
	return vectorOf(t, int(n)).qualified(t.quals)
}

// pragma is a pragma that stood before the token numbered at.
type pragma struct {
	token
	at int
}

func separatePragmas(tokens []token) (rest []token, pragmas []pragma) {
	rest = tokens[:0]
	for _, t := range tokens {
		if t.Kind == preprocess.Pragma {
			pragmas = append(pragmas, pragma{t, len(rest)})
		} else {
			rest = append(rest, t)
		}
	}
	return rest, pragmas
}

// applyPragmas carries out the pragmas that have been passed, and returns the unrolling that they ask of a loop here.
func (p *parser) applyPragmas() (unroll int) {
	for len(p.pragmas) > 0 && p.pragmas[0].at <= p.at {
		next := p.pragmas[0]
		p.pragmas = p.pragmas[1:]
		words := preprocess.Split(&source.File{Text: next.Text})
		starts := func(texts ...string) bool {
			for i, text := range texts {
				if i >= len(words) || words[i].Text != text {
					return false
				}
			}
			return true
		}
		switch {
		case starts("OPENCL", "FP_CONTRACT"), starts("STDC", "FP_CONTRACT"):
			p.contract = words[2].Text != "OFF"
		case starts("OPENCL", "EXTENSION") && len(words) > 4:
			if name := words[2].Text; name != "all" && !hasExtension(name) && words[4].Text != "disable" {
				p.warnf(next.Pos, "kiln does not have the extension %s", name)
			}
		case next.at != p.at:
		case starts("nounroll"), starts("clang", "loop", "unroll", "(", "disable"):
			unroll = 1
		case starts("unroll", ""), starts("clang", "loop", "unroll"):
			unroll = -1
		case starts("unroll"):
			unroll = p.unrollCount(words[1:], next.Pos)
		case starts("clang", "loop", "unroll_count"):
			unroll = p.unrollCount(words[3:], next.Pos)
		}
	}
	return unroll
}

func (p *parser) unrollCount(words []token, pos source.Pos) (count int) {
	for i := range words {
		words[i].Pos = pos
	}
	tokens, at, pragmas := p.tokens, p.at, p.pragmas
	p.tokens, p.at, p.pragmas = words, 0, nil
	defer func() { p.tokens, p.at, p.pragmas = tokens, at, pragmas }()
	p.attempt(func() { count = int(min(max(p.integerConstant("the count in #pragma unroll"), 1), maxValues)) })
	return count
}
