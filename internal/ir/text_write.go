package ir

import (
	gomath "math"
	"strconv"
	"strings"
)

// positionColumn is where the positions of values line up, out of the way of the code.
const positionColumn = 57

// String gives f in the text form, followed by what it refers to. The functions that it calls are only declared.
// It copes with a function that Verify would refuse.
func (f *Func) String() string {
	c := newCoder()
	c.funcs.nameOf(f)
	c.writeFuncs(func(g *Func) bool { return g == f })
	return c.finish()
}

// String gives m in the text form.
func (m *Module) String() string {
	c := newCoder()
	for _, f := range m.Funcs {
		c.funcs.nameOf(f)
	}
	for _, k := range m.Kernels {
		c.words = append(c.words, "kernel")
		c.kernel(k)
		c.endLine()
		c.endLine()
	}
	c.writeFuncs(func(*Func) bool { return true })
	return c.finish()
}

// String gives v as an operand: its name, or a constant's value and type.
func (v *Value) String() string {
	switch {
	case v == nil:
		return "nil"
	case v.Op == OpUndef:
		return "undef:" + formName(v.Type, v.Lanes)
	case v.Op == OpConst:
		return constantText(v.Type, v.Imm) + ":" + formName(v.Type, v.Lanes)
	}
	return "v" + showInteger(v.ID)
}

// Describe gives v's line of the text form.
func (v *Value) Describe() string {
	c := newCoder()
	c.writeValue(v)
	return strings.TrimSpace(strings.Join(c.words, " "))
}

func (b *Block) String() string {
	if b == nil {
		return "nil"
	}
	return "b" + showInteger(b.ID)
}

func (s Stage) String() string { return nameIn(stageNames, s) }

func formName(t Type, lanes uint8) string {
	if lanes == 0 {
		return t.String()
	}
	return t.String() + "x" + showInteger(lanes)
}

func constantText(t Type, bits uint64) string {
	switch {
	case t == Bool:
		return strconv.FormatBool(bits != 0)
	case t.IsFloat() && gomath.IsNaN(FloatOf(t, bits)):
		return "0x" + strconv.FormatUint(bits, 16)
	case t.IsFloat():
		return strconv.FormatFloat(FloatOf(t, bits), 'g', -1, 8*t.Bytes())
	}
	return showInteger(Signed(t, bits))
}

func (c *coder) endLine() {
	start := len(c.out)
	for i, word := range c.words {
		if i > 0 {
			c.out = append(c.out, ' ')
		}
		for strings.HasPrefix(word, "at=") && len(c.out)-start < positionColumn {
			c.out = append(c.out, ' ')
		}
		c.out = append(c.out, word...)
	}
	c.out, c.words = append(c.out, '\n'), c.words[:0]
}

// writeNext starts the next record of s that was mentioned but is not yet written, and returns it, or nil.
func (s *symbols[T]) writeNext(c *coder) *T {
	if s.written == len(s.list) {
		return nil
	}
	x := s.list[s.written]
	s.written++
	c.words = append(c.words, s.keyword, s.names[x])
	s.record(s.names[x], x)
	c.endLine()
	return x
}

func (s *symbols[T]) writeAll(c *coder) {
	for s.written < len(s.list) {
		s.writeNext(c)
	}
}

// finish writes the records that were mentioned, each kind after those that can mention it.
func (c *coder) finish() string {
	c.sites.writeAll(c)
	c.objects.writeAll(c)
	c.formats.writeAll(c)
	c.types.writeAll(c)
	c.files.writeAll(c)
	return strings.TrimSuffix(strings.TrimSuffix(string(c.out), "\n"), "\n") + "\n"
}

func (c *coder) writeFuncs(hasBody func(*Func) bool) {
	for f := c.funcs.writeNext(c); f != nil; f = c.funcs.writeNext(c) {
		if hasBody(f) {
			for i := range f.Vars {
				c.words = append(c.words, "  var", "#"+showInteger(i))
				c.variable(&f.Vars[i])
				c.endLine()
			}
			for _, b := range f.Blocks {
				c.writeBlock(b)
			}
		}
		c.endLine()
	}
}

func appendOperands[T interface{ String() string }](words []string, operands ...T) []string {
	for i, operand := range operands {
		words = append(words, operand.String())
		if i < len(operands)-1 {
			words[len(words)-1] += ","
		}
	}
	return words
}

func (c *coder) writeBlock(b *Block) {
	c.words = append(c.words, b.String()+":")
	if len(b.Preds) > 0 {
		c.words = appendOperands(append(c.words, "from"), b.Preds...)
	}
	c.blockAttributes(b)
	c.endLine()
	for _, v := range b.Values {
		c.writeValue(v)
		c.endLine()
	}
	switch b.Kind {
	case Open:
		c.words = append(c.words, "  open")
	case Jump:
		c.words = appendOperands(append(c.words, "  jump"), b.Succs...)
	case Branch:
		c.words = appendOperands(append(c.words, "  branch", b.Cond.String()+","), b.Succs...)
	case Return:
		c.words = appendOperands(append(c.words, "  return"), b.Results...)
	}
	c.position(&b.Pos)
	c.endLine()
}

func (c *coder) writeValue(v *Value) {
	name := "  v" + showInteger(v.ID)
	if v.Type != Void || v.Lanes != 0 {
		name += ":" + formName(v.Type, v.Lanes)
	}
	c.words = appendOperands(append(c.words, name, "=", v.Op.String()), v.Args...)
	c.valueAttributes(v)
}
