package ir

import (
	"maps"
	"slices"
	"strconv"
	"strings"
)

// maxTextID bounds the numbers in names, since passes make tables of that size.
const maxTextID = 1 << 24

// bodyReader reads a function's blocks. Names may be used before they are defined.
type bodyReader struct {
	*coder
	f      *Func
	values map[string]*Value
	blocks map[string]*Block
	// Each name in order of first mention, with its line.
	valueNames, blockNames []mention
}

type mention struct {
	name string
	line int
}

func (c *coder) readBody(f *Func) {
	for c.acceptLine("var") {
		var v Var
		index := len(f.Vars)
		number(c, "#", &index)
		if index != len(f.Vars) {
			c.fail("expected variable #%d", len(f.Vars))
		}
		c.variable(&v)
		f.Vars = append(f.Vars, v)
	}
	r := &bodyReader{coder: c, f: f, values: map[string]*Value{}, blocks: map[string]*Block{}}
	for c.takeLine(func(words []string) bool { return strings.HasSuffix(words[0], ":") }) {
		r.readBlock()
	}
	r.checkDefined()
	r.inferPreds()
	r.assignIDs()
}

func (r *bodyReader) block(name string) *Block {
	if r.blocks[name] == nil {
		r.blocks[name] = &Block{}
		r.blockNames = append(r.blockNames, mention{name, r.next})
	}
	return r.blocks[name]
}

func (r *bodyReader) value(name string) *Value {
	if r.values[name] == nil {
		r.values[name] = r.f.NewValue(OpInvalid, Void)
		r.valueNames = append(r.valueNames, mention{name, r.next})
	}
	return r.values[name]
}

// operand reads: name | (constant | "undef") ":" form
func (r *bodyReader) operand() *Value {
	word := r.word()
	text, form, isConstant := strings.Cut(word, ":")
	if !isConstant {
		return r.value(word)
	}
	t, lanes, err := readForm(form)
	op, bits := OpUndef, uint64(0)
	if err == nil && text != "undef" {
		op = OpConst
		bits, err = readConstant(t, text)
	}
	if err != nil {
		r.fail("cannot read the constant %s", word)
	}
	return r.f.Floating(op, t, lanes, bits)
}

func (r *bodyReader) operands() (list []*Value) {
	for len(r.words) > 0 {
		list = append(list, r.operand())
	}
	return list
}

// readBlock reads: name ":" ["from" names] attributes, then values, then an end.
func (r *bodyReader) readBlock() {
	name := strings.TrimSuffix(r.word(), ":")
	b := r.block(name)
	if b.Func != nil {
		r.fail("block %s is defined twice", name)
	}
	b.Func, r.f.Blocks = r.f, append(r.f.Blocks, b)
	r.blockAttributes(b)
	if len(r.words) > 0 && r.words[0] == "from" {
		for r.word(); len(r.words) > 0; {
			b.Preds = append(b.Preds, r.block(r.word()))
		}
	}
	for r.takeLine(func(words []string) bool { return len(words) > 1 && words[1] == "=" }) {
		b.Append(r.readValue())
	}
	r.nextLine()
	r.position(&b.Pos)
	switch end := r.word(); end {
	case "open":
	case "jump":
		b.Kind, b.Succs = Jump, []*Block{r.block(r.word())}
	case "branch":
		b.Kind, b.Cond, b.Succs = Branch, r.operand(), []*Block{r.block(r.word()), r.block(r.word())}
	case "return":
		b.Kind, b.Results = Return, r.operands()
	default:
		r.fail("expected a value, jump, branch or return, but found %s", end)
	}
}

// readValue reads: name [":" form] "=" operation operands attributes
func (r *bodyReader) readValue() *Value {
	name, form, hasForm := strings.Cut(r.word(), ":")
	v := r.value(name)
	if v.Block != nil {
		r.fail("value %s is defined twice", name)
	}
	if hasForm {
		var err error
		if v.Type, v.Lanes, err = readForm(form); err != nil {
			r.fail("%s is not a type", form)
		}
	}
	r.word()
	operation := r.word()
	if v.Op = OpNamed(operation); v.Op == OpInvalid || v.IsFloating() {
		r.fail("%s is not an operation that a block can hold", operation)
	}
	r.valueAttributes(v)
	v.SetArgs(r.operands()...)
	return v
}

func (r *bodyReader) checkDefined() {
	undefined := func(m mention) {
		if r.err == nil {
			r.next = m.line
			r.fail("%s is not defined", m.name)
		}
	}
	for _, m := range r.valueNames {
		if r.values[m.name].Block == nil {
			undefined(m)
		}
	}
	for _, m := range r.blockNames {
		if r.blocks[m.name].Func == nil {
			undefined(m)
		}
	}
}

// inferPreds gives each block that did not list its predecessors those that lead to it, in the order written.
func (r *bodyReader) inferPreds() {
	listed := map[*Block]bool{}
	for _, b := range r.f.Blocks {
		listed[b] = len(b.Preds) > 0
	}
	for _, b := range r.f.Blocks {
		for _, s := range b.Succs {
			if !listed[s] {
				s.Preds = append(s.Preds, b)
			}
		}
	}
}

// assignIDs keeps the numbers in names like v7 and b2, so that a dump reads back as it was, and numbers the rest above.
func (r *bodyReader) assignIDs() {
	r.f.numBlocks = keepNumbers("b", r.blockNames, func(name string, id int32) { r.blocks[name].ID = id })
	r.f.numValues = keepNumbers("v", r.valueNames, func(name string, id int32) { r.values[name].ID = id })
	for _, v := range slices.SortedFunc(maps.Values(r.f.consts), func(a, b *Value) int { return int(a.ID - b.ID) }) {
		v.ID = r.f.numValues
		r.f.numValues++
	}
}

func keepNumbers(prefix string, names []mention, set func(name string, id int32)) (count int32) {
	var others []string
	for _, m := range names {
		id, err := strconv.Atoi(strings.TrimPrefix(m.name, prefix))
		if err != nil || id < 0 || id >= maxTextID || m.name != prefix+strconv.Itoa(id) {
			others = append(others, m.name)
			continue
		}
		set(m.name, int32(id))
		count = max(count, int32(id)+1)
	}
	for _, name := range others {
		set(name, count)
		count++
	}
	return count
}
