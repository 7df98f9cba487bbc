package jit

// registers is the start of a ucontext_t.
type registers struct {
	_              [23 + 29]uintptr
	fp, lr, sp, pc uintptr
}

// goFramePointer is in a register that generated code leaves alone.
//
//go:nosplit
//go:norace
func (c *registers) goFramePointer(*stackRecord) uintptr { return c.fp }

//go:nosplit
//go:norace
func (c *registers) setLink(pc uintptr) { c.lr = pc }
