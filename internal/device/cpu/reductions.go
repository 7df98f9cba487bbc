package cpu

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// privatise gives a helper its own zeroed copy of each buffer that the kernel only adds to.
func (w *worker) privatise() error {
	for i, reduction := range w.manifest.Reductions {
		size := len(w.launch.Args[reduction.Param].Bytes)
		if i == len(w.copies) {
			w.copies = append(w.copies, nil)
		}
		if w.copies[i] == nil || len(w.copies[i].Bytes) < size {
			block, err := alloc.Allocate(int64(max(size, 1)))
			if err != nil {
				return err
			}
			if w.copies[i] != nil {
				w.copies[i].Free()
			}
			w.copies[i] = block
		}
		for _, slot := range w.manifest.Frame.Buffers {
			if slot.Param == reduction.Param {
				w.put(slot.At, uint64(address(w.copies[i].Bytes)))
			}
		}
	}
	return nil
}

// mergeCopies adds a helper's copies to the buffers, once no thread is running, and zeroes them for next time.
func (w *worker) mergeCopies() {
	for i, reduction := range w.manifest.Reductions {
		total := w.launch.Args[reduction.Param].Bytes
		addAndClear(total, w.copies[i].Bytes[:len(total)], reduction)
	}
}

func addAndClear(total, part []byte, reduction abi.Reduction) {
	const topBits = 1<<63 | 1<<31
	order := binary.LittleEndian
	for ; len(total) >= 8 && len(part) >= 8; total, part = total[8:], part[8:] {
		addend := order.Uint64(part)
		if addend == 0 {
			continue
		}
		if old := order.Uint64(total); reduction.ElementBytes == 8 {
			order.PutUint64(total, old+addend)
		} else {
			// Two additions at once, with no carry from the first into the second.
			order.PutUint64(total, (old&^topBits+addend&^topBits)^(old^addend)&topBits)
		}
		order.PutUint64(part, 0)
	}
	if len(total) >= 4 {
		order.PutUint32(total, order.Uint32(total)+order.Uint32(part))
		order.PutUint32(part, 0)
	}
}
