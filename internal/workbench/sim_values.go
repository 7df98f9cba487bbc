package workbench

// This file makes the arguments of an Oclgrind launch file, and prints them in its layout.

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source/words"
	"github.com/kiln/kiln/internal/workbench/args"
	"github.com/kiln/kiln/internal/workbench/array"
)

// simScalar is how an argument's values are read and printed.
type simScalar struct {
	array.Type
	isHex bool
}

func (s *simSettings) make(a *argument, values []string) (err error) {
	hasContents := !s.null && !s.noinit && a.param.Kind != ir.ParamLocal
	switch {
	case len(values) > 0 && (!hasContents || s.fill+s.span != ""):
		return fmt.Errorf("it takes no list of values, but %q follows it", values[0])
	case (hasContents || s.dump) && s.scalar.Kind == array.Record:
		return errors.New("the type of its values is not known: add one, such as int or char")
	case (hasContents || s.dump) && s.size%s.scalar.Size != 0:
		return fmt.Errorf("its %d bytes are not a whole number of values of %d bytes", s.size, s.scalar.Size)
	case s.null:
	case a.param.Kind == ir.ParamLocal:
		a.value.LocalBytes = s.size
	case a.param.Kind == ir.ParamBuffer:
		err = s.makeBuffer(a)
	case a.param.Kind == ir.ParamValue && s.size != a.param.Data.Size || a.param.Kind == ir.ParamSampler && s.size != 4:
		return fmt.Errorf("size=%d is not the size of %s", s.size, a.param.TypeName)
	default:
		a.value.Bytes = make([]byte, s.size)
	}
	if err != nil || !hasContents {
		return err
	}
	return s.setContents(a.value.Bytes, values)
}

func (s *simSettings) makeBuffer(a *argument) error {
	d, err := args.Zeros(a.param, s.size, s.noinit)
	if err != nil {
		return err
	}
	a.data, a.value = d, d.Arg()
	a.value.ReadOnly, a.value.WriteOnly = s.read, s.write
	return nil
}

func (s *simSettings) setContents(to []byte, values []string) error {
	t, count := s.scalar, s.size/s.scalar.Size
	switch {
	case count == 0 && len(values) == 0:
	case s.span != "":
		return t.setRange(to, s.span)
	case s.fill != "":
		return t.setRange(to, s.fill+":0:"+s.fill)
	case int64(len(values)) != count:
		return fmt.Errorf("it needs %s, not %d", words.Counted(int(count), "value"), len(values))
	}
	for i, word := range values {
		bits, _, err := t.parse(word)
		if err != nil {
			return err
		}
		t.PutBits(to[int64(i)*t.Size:], bits)
	}
	return nil
}

// parse gives a value's bits, and the value of a float. Hexadecimal digits give the bits themselves.
func (t simScalar) parse(word string) (bits uint64, x float64, err error) {
	digits, isNegative := strings.CutPrefix(strings.ToLower(strings.TrimPrefix(word, "+")), "-")
	digits, isHex := strings.CutPrefix(digits, "0x")
	switch {
	case t.Kind == array.Float:
		x, _ = strconv.ParseFloat(strings.TrimSuffix(word, "f"), 64)
	case isHex || t.isHex:
		if bits, err = strconv.ParseUint(digits, 16, 8*int(t.Size)); err != nil {
			return 0, 0, fmt.Errorf("%q is not a value of type %s", word, t.Type)
		} else if isNegative {
			bits = -bits
		}
		return bits, 0, nil
	case isNegative: // Oclgrind lets -1 stand for all ones, and a range may step down.
		t.Kind = array.Int
	}
	bits, err = args.ParseNumber(t.Type, t.String(), word)
	return bits, x, err
}

// setRange fills to from START:STEP:END, where END must be the last value.
func (t simScalar) setRange(to []byte, text string) error {
	parts := strings.Split(text, ":")
	if len(parts) != 3 {
		return fmt.Errorf("range=%s is not START:STEP:END", text)
	}
	var bits [3]uint64
	var x [3]float64
	for i, part := range parts {
		var err error
		if bits[i], x[i], err = t.parse(part); err != nil {
			return err
		}
	}
	steps := int64(len(to))/t.Size - 1
	reaches := bits[0]+uint64(steps)*bits[1] == bits[2]
	if t.Kind == array.Float {
		reaches = x[1] == 0 && bits[0] == bits[2] || math.Abs((x[2]-x[0])/x[1]-float64(steps)) < 0.5
	}
	if !reaches {
		return fmt.Errorf("range=%s does not give %s", text, words.Counted(int(steps+1), "value"))
	}
	for i := range steps + 1 {
		value := bits[0] + uint64(i)*bits[1]
		if t.Kind == array.Float && x[1] != 0 {
			value = t.FloatBits(x[0] + float64(i)*x[1])
		}
		t.PutBits(to[i*t.Size:], value)
	}
	return nil
}

// dump is an argument to print after the launch.
type dump struct {
	*argument
	scalar simScalar
}

func (b *binding) printDumps(w io.Writer) error {
	if len(b.dumps) == 0 {
		return nil
	}
	out := bufio.NewWriter(w)
	for _, d := range b.dumps {
		bytes, size := d.value.Bytes, int(d.scalar.Size)
		fmt.Fprintf(out, "\nArgument '%s': %d bytes\n", d.param.Name, len(bytes))
		for i := range len(bytes) / size {
			fmt.Fprintf(out, "  %s[%d] = %s\n", d.param.Name, i, d.scalar.spell(bytes[i*size:][:size]))
		}
		fmt.Fprintln(out)
	}
	return out.Flush()
}

// spell writes a value as a C++ stream does.
func (t simScalar) spell(bytes []byte) string {
	switch {
	case t.Kind == array.Float:
		return strings.ToLower(strings.TrimPrefix(strconv.FormatFloat(t.Float(bytes), 'g', 6, 64), "+"))
	case t.isHex:
		return fmt.Sprintf("0x%0*x", 2*t.Size, array.Type{Kind: array.Uint, Size: t.Size}.Bits(bytes))
	}
	return t.Spell(bytes)
}
