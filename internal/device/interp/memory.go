package interp

import (
	"sync/atomic"
	"unsafe"

	"github.com/kiln/kiln/internal/ir"
)

// locate returns the memory of an access's object and its offset there, and whether all of it is inside. If not, that
// is a fault where the access is checked.
func (g *group) locate(w *item, in *instruction, offset int64) (memory []byte, at int64, inside bool) {
	memory, size := g.memory[in.object], in.value.AccessBytes()
	if object := g.objects[in.object]; object.Space == ir.Private {
		memory = w.private[g.places[in.object]:][:object.Size]
	} else if memory == nil && object.IsParam && g.launch.Args[object.Param].Unbounded {
		address := uintptr(offset) // of memory that the launch's caller keeps alive
		return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size), 0, true
	}
	inside = offset >= 0 && offset <= int64(len(memory))-size
	if !inside && in.value.Flags&ir.Checked != 0 {
		g.record(w, in.value.Access().Site, [4]int64{offset})
	}
	return memory, offset, inside
}

func (g *group) load(w *item, in *instruction) {
	v, results := in.value, w.registers[in.to:][:in.value.Count]
	w.watching = w.watching || v.Flags&ir.Volatile != 0
	memory, at, inside := g.locate(w, in, int64(w.registers[in.a]))
	if !inside {
		v.Mem.LoadInside(memory, at, v.Grain(), results)
		return
	}
	if v.IsAtomic() {
		results[0] = loadAtomically(v.Mem, memory[at:][:v.Mem.Bytes()])
		return
	}
	for i := range results {
		results[i] = v.Mem.Read(memory[int(at)+i*v.Mem.Bytes():])
	}
}

func (g *group) store(w *item, in *instruction) {
	v := in.value
	memory, at, inside := g.locate(w, in, int64(w.registers[in.a]))
	if inside && v.IsAtomic() {
		g.update(v.Mem, memory[at:][:v.Mem.Bytes()], func(uint64) uint64 { return w.registers[in.args[1]] })
		return
	}
	for i, arg := range in.args[1:] {
		if element := at + int64(i*v.Mem.Bytes()); inside {
			v.Mem.Write(memory[element:], w.registers[arg])
		} else {
			v.Mem.StoreInside(memory, element, v.Grain(), w.registers[arg:][:1])
		}
	}
}

func (g *group) atomic(w *item, in *instruction) {
	r, v := w.registers, in.value
	w.watching = true
	var old uint64
	if memory, at, inside := g.locate(w, in, int64(r[in.a])&-v.AccessBytes()); inside {
		old = g.update(v.Mem, memory[at:][:v.Mem.Bytes()],
			func(old uint64) uint64 { return v.Updated(old, r[in.b], r[in.c]) })
	}
	r[in.to] = old
}

func loadAtomically(mem ir.Mem, bytes []byte) uint64 {
	switch address := unsafe.Pointer(&bytes[0]); {
	case uintptr(address)%uintptr(len(bytes)) != 0:
		return mem.Read(bytes)
	case len(bytes) == 8:
		return atomic.LoadUint64((*uint64)(address))
	default:
		return uint64(atomic.LoadUint32((*uint32)(address)))
	}
}

// update replaces the integer in bytes as one step, and returns what it was.
func (g *group) update(mem ir.Mem, bytes []byte, next func(old uint64) uint64) uint64 {
	address := unsafe.Pointer(&bytes[0])
	if uintptr(address)%uintptr(len(bytes)) != 0 {
		g.unaligned.Lock()
		defer g.unaligned.Unlock()
		old := mem.Read(bytes)
		mem.Write(bytes, next(old))
		return old
	}
	for {
		if mem == ir.MemI64 {
			old := atomic.LoadUint64((*uint64)(address))
			if atomic.CompareAndSwapUint64((*uint64)(address), old, next(old)) {
				return old
			}
			continue
		}
		old := atomic.LoadUint32((*uint32)(address))
		if atomic.CompareAndSwapUint32((*uint32)(address), old, uint32(next(uint64(old)))) {
			return uint64(old)
		}
	}
}
