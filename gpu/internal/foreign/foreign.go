// Package foreign calls the functions of shared libraries, without cgo.
package foreign

import "sync"

// Func is the address of a C function whose arguments are all integers or pointers.
type Func uintptr

// CString is text with a zero byte after it.
func CString(text string) *byte { return &append([]byte(text), 0)[0] }

// Pool keeps the handles of queues that no goroutine is using.
type Pool struct {
	mu   sync.Mutex
	idle []uintptr
}

// With calls use with a handle that is its own meanwhile, made by create if none is idle.
func (p *Pool) With(create func() (uintptr, error), use func(handle uintptr) error) (err error) {
	var handle uintptr
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		handle, p.idle = p.idle[last], p.idle[:last]
	}
	p.mu.Unlock()
	if handle == 0 {
		if handle, err = create(); err != nil {
			return err
		}
	}
	err = use(handle)
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, handle)
	return err
}
