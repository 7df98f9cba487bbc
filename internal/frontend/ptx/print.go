package ptx

// The strings of printf and assert, which are known only once addresses have been followed through registers and calls.

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/opencl/diag"
	"github.com/kiln/kiln/internal/ir"
)

// conversion matches one in a format. Its groups are the flags, width and precision, the length, and the verb.
var conversion = regexp.MustCompile(`%([-+ #0-9.*]*)([hlzjtL]*)(.?)`)

// maxStoreDistance is how many operations before a printf its arguments are looked for.
const maxStoreDistance = 2000

func (t *translator) resolveStrings() {
	if !ir.Contains(t.Blocks, ir.OpPrint, ir.OpFault) {
		return
	}
	t.replace(func(v *ir.Value) *ir.Value {
		if v.Op == ir.OpPrint {
			t.print(v)
		} else if v.Op == ir.OpFault && len(v.Args) > 1 {
			if text, isKnown := t.literalAt(v.Args[1]); isKnown {
				v.Aux.(*ir.Site).Note = fmt.Sprintf("%.200q is false", text)
			}
			v.Args = v.Args[:1]
		}
		return nil
	})
}

func (t *translator) literalAt(address *ir.Value) (text string, isKnown bool) {
	object, offset := placeOf(address)
	if object == nil || object.Space != ir.Constant || object.Symbol != "" || uint64(offset) >= uint64(len(object.Data)) {
		return "", false
	}
	data, _, _ := bytes.Cut(object.Data[offset:], []byte{0})
	t.spend(len(data) / 8)
	return string(data), true
}

// print makes an OpPrint of a call of vprintf, whose arguments lie in memory, each aligned to its size.
func (t *translator) print(v *ir.Value) {
	text, isKnown := t.literalAt(v.Args[0])
	if !isKnown {
		failAt(v.Pos, "kiln supports printf only with one string literal as its format")
	}
	format, offset := &ir.Format{ByPointer: true, Args: []ir.FormatArg{{Values: 1}}}, int64(0)
	printed := []*ir.Value{t.Emit(ir.OpIntToPtr, ir.Ptr, v.Args[0])}
	for _, parts := range conversion.FindAllStringSubmatch(text, diag.MaxParameters) {
		mem, length, verb := ir.MemI32, parts[2], parts[3]
		switch {
		case verb == "%":
			continue
		case verb == "" || !strings.Contains("diouxXcspfFeEgGaA", verb) || strings.ContainsAny(parts[0], "*jtL"):
			failAt(v.Pos, "kiln does not support %.20q in a format", parts[0])
		case strings.Contains("fFeEgGaA", verb):
			mem = ir.MemF64
		case verb == "s" || verb == "p" || strings.ContainsAny(length, "lz"):
			mem = ir.MemI64
		}
		size := int64(mem.Bytes())
		offset = (offset + size - 1) &^ (size - 1)
		address := t.opImm(ir.OpAdd, v.Args[1], offset)
		x := t.Load(mem, 1, t.Emit(ir.OpIntToPtr, ir.Ptr, address), &ir.Access{Align: 1}, 0)[0]
		if verb == "s" {
			x = t.Emit(ir.OpIntToPtr, ir.Ptr, t.storedAt(address, x))
		}
		format.Args, printed, offset = append(format.Args, ir.FormatArg{Values: 1}), append(printed, x), offset+size
	}
	v.SetArgs(printed...)
	v.Aux = format
}

// storedAt gives the address that the block has just stored among a printf's arguments, or else the one loaded there.
func (t *translator) storedAt(address, loaded *ir.Value) *ir.Value {
	wanted, at := placeOf(address)
	recent := t.Block.Values[max(len(t.Block.Values)-maxStoreDistance, 0):]
	t.spend(len(recent) / 16)
	for _, v := range slices.Backward(recent) {
		if v.Op != ir.OpStore {
			continue
		}
		object, offset := placeOf(v.Args[0])
		if offset = at - offset; object != nil && object == wanted && offset >= 0 && offset < v.AccessBytes() {
			if v.Mem == ir.MemI64 && offset%8 == 0 {
				return v.Args[1+offset/8]
			}
			break
		}
	}
	return loaded
}
