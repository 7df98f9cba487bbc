package link

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/backend/regalloc"
	"github.com/kiln/kiln/internal/ir"
)

// Calls. A subroutine is entered and left just as a kernel is, and takes its values through the frame. Callees are
// compiled first, so a call saves only the registers that its callee writes. Their code is laid out in the reverse
// order, so that what follows a function's pool is known when it is assembled.

// firstCallee is the offset of a reference to the byte after the pool. Lower ones go further.
const firstCallee = ToThunk - 1

// Callee is the Aux of an ir.OpCall by the time that its function is compiled.
type Callee struct {
	Offset   int32 // for Buffer.Refer
	Label    string
	Clobbers regalloc.Set
}

// Compiler compiles one function, and says which of the allocator's registers it may change.
type Compiler func(*ir.Func) (*backend.Code, regalloc.Set, error)

// callees is the functions that have been compiled so far.
type callees struct {
	known map[*ir.Func]*compiled
	order []*compiled
	bytes int32
}

type compiled struct {
	*backend.Code // whose StackBytes covers its callees
	label         string
	fromEnd       int32 // how far its start is from the end of all the code
	written       regalloc.Set
}

// Compile compiles f and all that it calls, and joins their code.
func Compile(f *ir.Func, compile Compiler) (*backend.Code, error) {
	c := &callees{known: map[*ir.Func]*compiled{}}
	if err := c.add(f, compile); err != nil {
		return nil, err
	}
	code := c.known[f].Code
	var listing strings.Builder
	for _, callee := range slices.Backward(c.order[:len(c.order)-1]) {
		for _, place := range callee.Places {
			code.Places = append(code.Places, backend.Place{At: int32(len(code.Bytes)) + place.At, Pos: place.Pos})
		}
		code.Bytes = append(code.Bytes, callee.Bytes...)
		if code.Listing != "" {
			own := strings.NewReplacer(".L", ".L"+callee.label+".", "pool", callee.label+".pool")
			fmt.Fprintf(&listing, "\t.text\n%s:\n%s", callee.label, own.Replace(callee.Listing))
		}
	}
	code.Listing += listing.String()
	return code, nil
}

func (c *callees) add(f *ir.Func, compile Compiler) error {
	var calls []*ir.Value
	for v := range ir.Values(f.Blocks) {
		if v.Op != ir.OpCall {
			continue
		}
		calls = append(calls, v)
		if callee := v.Aux.(*ir.Func); c.known[callee] == nil {
			if err := c.add(callee, compile); err != nil {
				return err
			}
		}
	}
	stackBytes := 0
	for _, call := range calls {
		callee := c.known[call.Aux.(*ir.Func)]
		call.Aux = Callee{firstCallee - (c.bytes - callee.fromEnd), callee.label, callee.written}
		stackBytes = max(stackBytes, callee.StackBytes)
	}
	code, written, err := compile(f)
	if err != nil {
		return err
	}
	code.StackBytes += stackBytes
	c.bytes += int32(len(code.Bytes))
	c.known[f] = &compiled{code, fmt.Sprintf("%s.%d", f.Name, len(c.order)), c.bytes, written}
	c.order = append(c.order, c.known[f])
	return nil
}
