package debug

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/expression"
)

const (
	shownOfArray = 32 // unless @N asks for more
	maxShown     = 1 << 16
)

func (d *debugger) print(text string) error {
	scope := expression.Scope(d.buffer)
	if d.isLive {
		scope = d.scope(d.current, d.frame)
	}
	evaluate := func(text string) (expression.Value, error) {
		e, err := expression.Parse(text)
		if err != nil {
			return nil, err
		}
		return e(scope)
	}
	what, count, isRun := strings.Cut(text, "@")
	x, err := evaluate(what)
	if isRun && err == nil {
		x, err = run(strings.TrimSpace(what), strings.TrimSpace(count), evaluate)
	}
	if err == nil {
		fmt.Fprintf(d.Out, "%s = %s\n", text, spell(x))
	}
	return err
}

// run gives some elements from the start of a pointer or array, or from one of its elements: src@4 or src[i]@4.
func run(what, countText string, evaluate func(string) (expression.Value, error)) (expression.Value, error) {
	count, err := strconv.Atoi(countText)
	if err != nil || count < 1 || count > maxShown {
		return nil, fmt.Errorf("@ takes a count from 1 to %d", maxShown)
	}
	start := "0"
	for i, depth := len(what)-1, 0; i >= 0 && strings.HasSuffix(what, "]"); i-- {
		if depth += strings.Count(what[i:i+1], "]") - strings.Count(what[i:i+1], "["); depth == 0 {
			what, start = what[:i], what[i+1:len(what)-1]
			break
		}
	}
	parts := make([]string, count)
	for i := range parts {
		x, err := evaluate(fmt.Sprintf("(%s)[(%s) + %d]", what, start, i))
		if err != nil {
			return nil, err
		}
		parts[i] = spell(x)
	}
	return "{" + strings.Join(parts, ", ") + "}", nil
}

func (d *debugger) locals() error {
	f := d.current.Frame(d.frame)
	for _, v := range f.Variables {
		x, err := d.variableOf(d.current, f, v)
		if err != nil {
			return err
		}
		fmt.Fprintf(d.Out, "%s %s = %s\n", v.TypeName, v.Name, spell(x))
	}
	return nil
}

func spell(x expression.Value) string {
	switch x := x.(type) {
	case sampler:
		return args.SpellSampler(uint32(x))
	case pointer:
		if x.object == "" {
			return "null"
		} else if x.image != "" {
			return x.image
		} else if x.to == nil || x.to.Size == 0 || x.offset%x.to.Size != 0 {
			return fmt.Sprintf("byte %d of %s", x.offset, x.object)
		}
		return fmt.Sprintf("&%s[%d]", x.object, x.offset/x.to.Size)
	case aggregate:
		var parts []string
		for _, field := range x.t.Fields {
			parts = append(parts, field.Name+" = "+spell(valueOf(field.Type, x.bytes[field.Offset:])))
		}
		for i := range int64(min(x.t.Length, shownOfArray)) {
			element, _ := x.Index(i)
			parts = append(parts, spell(element))
		}
		if x.t.Length > shownOfArray {
			parts = append(parts, "...")
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return fmt.Sprint(x)
}
