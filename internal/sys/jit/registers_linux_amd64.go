package jit

// registers is the start of a ucontext_t.
type registers struct {
	_      [20]uintptr
	sp, pc uintptr
}

// goFramePointer is where switchStacks has left it.
//
//go:nosplit
//go:norace
func (*registers) goFramePointer(r *stackRecord) uintptr { return *wordAt(r.link + 8) }

//go:nosplit
//go:norace
func (*registers) setLink(uintptr) {}
