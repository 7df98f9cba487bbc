package parser

// Attributes and pragmas. Those that kiln does not know are ignored, unless they are known to change results.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/frontend/opencl/typecheck"
	"github.com/kiln/kiln/internal/frontend/opencl/types"
	"github.com/kiln/kiln/internal/frontend/preprocess"
	"github.com/kiln/kiln/internal/source"
)

func (p *parser) seesAttribute() bool { return p.sees("__attribute__") || p.sees("__attribute") }

// attributes = {"__attribute__" "(" "(" {attribute | ","} ")" ")"}
func (p *parser) attributes(a *typecheck.Attributes) {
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

// attribute = name ["(" ... ")"]
func (p *parser) attribute(a *typecheck.Attributes) {
	if p.peek().Kind != preprocess.Identifier {
		p.unexpected("an attribute's name")
	}
	switch name := strings.Trim(p.next().Text, "_"); name {
	case "packed":
		a.Packed = true
	case "overloadable":
		a.Overloadable = true
	case "aligned":
		align := types.VectorOf(types.Double, 16).Size()
		if p.sees("(") {
			align = p.alignmentArgument()
		}
		a.Align = max(a.Align, align)
	case "ext_vector_type":
		a.VectorLength = p.positiveArguments(name, 1)[0]
	case "vector_size":
		a.VectorBytes = p.positiveArguments(name, 1)[0]
	case "reqd_work_group_size", "work_group_size_hint":
		size := p.positiveArguments(name, 3)
		a.KernelText += fmt.Sprintf("%s(%d,%d,%d) ", name, size[0], size[1], size[2])
		if name == "reqd_work_group_size" {
			a.GroupSize = [3]uint64{uint64(size[0]), uint64(size[1]), uint64(size[2])}
		}
	case "intel_reqd_sub_group_size":
		at, size := p.pos(), p.positiveArguments(name, 1)[0]
		if size != 8 && size != 16 && size != 32 {
			p.Failf(at, "a sub-group may have 8, 16 or 32 work-items, not %d", size)
		}
		a.SubGroupSize, a.KernelText = int(size), a.KernelText+fmt.Sprintf("%s(%d) ", name, size)
	case "vec_type_hint":
		a.KernelText += fmt.Sprintf("%s(%s) ", name, p.parenthesizedType())
	case "opencl_unroll_hint":
		a.Unroll = -1
		if p.sees("(") {
			a.Unroll = int(min(p.positiveArguments(name, 1)[0], diag.MaxValues))
		}
	case "mode", "cleanup", "scalar_storage_order", "ms_struct":
		p.Failf(p.pos(), "kiln does not have the attribute %s, and leaving it out would change the results", name)
	default:
		p.skipParentheses()
	}
}

// kernelExec parses kernel_exec(X, type), which the specification defines as a macro for kernel with two hints.
//
//	kernel-exec = "kernel_exec" "(" conditional "," type-name ")"
func (p *parser) kernelExec(s *typecheck.Specifiers) bool {
	if s.Type != nil || p.ahead(1).Text != "(" {
		return false
	}
	p.at += 2
	size := p.integerConstant("the first argument of kernel_exec")
	p.expect(",")
	s.Kernel = true
	s.KernelText += fmt.Sprintf("work_group_size_hint(%d,1,1) vec_type_hint(%s) ", size, p.typeName())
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
			p.Failf(pos, "the arguments of %s must be positive, but this is %d", name, values[i])
		}
	}
	p.expect(")")
	return values
}

// alignment = "(" (type-name | conditional) ")"
func (p *parser) alignmentArgument() (align int64) {
	p.expect("(")
	if pos := p.pos(); p.startsType(p.peek()) {
		align = p.Types.Alignment(p.typeName().Alignment(), pos)
	} else {
		align = p.Types.Alignment(p.integerConstant("an alignment"), pos)
	}
	p.expect(")")
	return align
}

// applyPragmas carries out the pragmas that have been passed, and returns the unrolling that they ask of a loop here.
func (p *parser) applyPragmas() (unroll int) {
	for len(p.pragmas) > 0 && p.pragmas[0].at <= p.at {
		next := p.pragmas[0]
		p.pragmas = p.pragmas[1:]
		words := preprocess.Split(&source.File{Text: next.Text})
		starts := func(texts ...string) bool {
			first := words[:min(len(texts), len(words))]
			return slices.EqualFunc(first, texts, func(t token, text string) bool { return t.Text == text })
		}
		switch {
		case starts("OPENCL", "FP_CONTRACT"), starts("STDC", "FP_CONTRACT"):
			p.Exprs.Contract = words[2].Text != "OFF"
		case starts("OPENCL", "EXTENSION") && len(words) > 4:
			if name := words[2].Text; name != "all" && !p.options.HasExtension(name) && words[4].Text != "disable" {
				p.Warnf(next.Pos, "kiln does not have the extension %s", name)
			} else if name == "cl_khr_fp16" || name == "all" {
				p.Exprs.HasHalf = words[4].Text != "disable"
			}
		case starts("pack", "("):
			p.pack(words[2:], next.Pos)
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

// pack carries out what follows "#pragma pack(".
//
//	pack = [number | "push" ["," number] | "pop"] ")"
func (p *parser) pack(words []token, pos source.Pos) {
	var text string
	for _, word := range words {
		text += word.Text
	}
	if text == "pop)" {
		p.packs = p.packs[:max(len(p.packs)-1, 1)]
		return
	}
	if rest, pushes := strings.CutPrefix(text, "push"); pushes {
		p.packs = append(p.packs, p.packs[len(p.packs)-1])
		if rest == ")" {
			return
		}
		text = strings.TrimPrefix(rest, ",")
	}
	limit, known := map[string]int64{")": 0, "1)": 1, "2)": 2, "4)": 4, "8)": 8, "16)": 16}[text]
	if !known {
		p.Errorf(pos, "#pragma pack takes (N), (), (push), (push, N) or (pop), where N is 1, 2, 4, 8 or 16")
	}
	p.packs[len(p.packs)-1] = limit
}

func (p *parser) unrollCount(words []token, pos source.Pos) (count int) {
	for i := range words {
		words[i].Pos = pos
	}
	defer func(outer stream) { p.stream = outer }(p.stream)
	p.stream = stream{Reporter: p.Reporter, tokens: words}
	p.attempt(func() { count = int(min(max(p.integerConstant("the count in #pragma unroll"), 1), diag.MaxValues)) })
	return count
}
