package debug

import (
	"errors"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/device/interp"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/workbench/expression"
)

// breakpoint holds wherever all of its parts that are given do.
type breakpoint struct {
	line      source.Pos
	item      *place
	condition expression.Expression
	// A condition for every line fails wherever its variables are not in scope, which matters only if that is everywhere.
	failure   error
	hasWorked bool
}

func (d *debugger) addBreakpoint(text string) (err error) {
	if text == "" {
		return errors.New("say where, as in: break 12 item 3,0 if sum < 0")
	}
	b := &breakpoint{}
	text, condition, hasCondition := strings.Cut(" "+strings.Replace(text, "if(", "if (", 1)+" ", " if ")
	line, item, hasItem := strings.Cut(text+" ", " item ")
	if hasCondition {
		if b.condition, err = expression.Parse(condition); err != nil {
			return err
		}
	}
	if hasItem {
		b.item = &place{}
		if *b.item, err = d.findItem(item); err != nil {
			return err
		}
	}
	where := "on every line"
	if line = strings.TrimSpace(line); line != "" {
		if b.line, err = d.findLine(line); err != nil {
			return err
		}
		where = fmt.Sprintf("at %s:%d", b.line.File.Name, b.line.Line)
	}
	d.breakpoints = append(d.breakpoints, b)
	fmt.Fprintf(d.Out, "breakpoint %d %s\n", len(d.breakpoints), where)
	return nil
}

// findLine gives the first statement at or after [FILE:]LINE, or of a function.
func (d *debugger) findLine(text string) (best source.Pos, err error) {
	if pos, isFunction := d.functions[text]; isFunction {
		return pos, nil
	}
	file := d.kernel.Pos.File.Name
	if colon := strings.LastIndexByte(text, ':'); colon >= 0 {
		file, text = text[:colon], text[colon+1:]
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return best, fmt.Errorf("%q is neither a line's number nor a function that the kernel runs", text)
	}
	for _, pos := range d.lines {
		isInFile := strings.HasSuffix("/"+filepath.ToSlash(pos.File.Name), "/"+filepath.ToSlash(file))
		if isInFile && int(pos.Line) >= number && (!best.IsKnown() || pos.Line < best.Line) {
			best = pos
		}
	}
	if !best.IsKnown() {
		return best, fmt.Errorf("the kernel runs no statement at or after %s:%d", file, number)
	}
	return best, nil
}

func (d *debugger) deleteBreakpoint(text string) error {
	if text == "" {
		clear(d.breakpoints)
		return nil
	}
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 || number > len(d.breakpoints) || d.breakpoints[number-1] == nil {
		return errors.New("there is no such breakpoint")
	}
	d.breakpoints[number-1] = nil
	return nil
}

// breaksAt also stops where a line's condition cannot be worked out. One for every line just does not hold there.
func (d *debugger) breaksAt(w interp.WorkItem, pos source.Pos) bool {
	for i, b := range d.breakpoints {
		if b == nil || b.item != nil && *b.item != placeOf(w) ||
			b.line.IsKnown() && (b.line.Line != pos.Line || b.line.File.Name != pos.File.Name) {
			continue
		}
		holds, err := true, error(nil)
		if b.condition != nil {
			holds, err = b.condition.Holds(d.scope(w, 0))
		}
		b.failure, b.hasWorked = err, b.hasWorked || err == nil
		if err != nil && b.line.IsKnown() {
			fmt.Fprintf(d.Out, "the condition of breakpoint %d fails: %v\n", i+1, err)
			d.Mistakes++
			return true
		} else if holds {
			fmt.Fprintf(d.Out, "breakpoint %d: ", i+1)
			return true
		}
	}
	return false
}

// reportIdleConditions is for the end of a launch.
func (d *debugger) reportIdleConditions() {
	for i, b := range d.breakpoints {
		if b != nil && !b.line.IsKnown() && !b.hasWorked && b.failure != nil {
			fmt.Fprintf(d.Out, "the condition of breakpoint %d failed on every line: %v\n", i+1, b.failure)
			d.Mistakes++
		}
	}
}
