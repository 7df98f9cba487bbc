package cpu

import (
	"encoding/binary"

	"github.com/kiln/kiln/internal/compiler/abi"
	"github.com/kiln/kiln/internal/sys/alloc"
)

// takeTallies gives a helper its own zeroed copy of each buffer that the kernel only adds to.
func (w *worker) takeTallies() error {
	for i, tally := range w.manifest.Reductions {
		size := len(w.launch.Args[tally.Param].Bytes)
		if i == len(w.tallies) {
			w.tallies = append(w.tallies, nil)
		}
		if w.tallies[i] == nil || len(w.tallies[i].Bytes) < size {
			block, err := alloc.Allocate(int64(max(size, 1)))
			if err != nil {
				return err
			}
			if w.tallies[i] != nil {
				w.tallies[i].Free()
			}
			w.tallies[i] = block
		}
		for _, slot := range w.manifest.Frame.Buffers {
			if slot.Param == tally.Param {
				w.put(slot.At, uint64(address(w.tallies[i].Bytes)))
			}
		}
	}
	return nil
}

// addTallies adds a helper's copies to the buffers, once no thread is running, and zeroes them for next time.
func (w *worker) addTallies() {
	for i, tally := range w.manifest.Reductions {
		total := w.launch.Args[tally.Param].Bytes
		addAndClear(total, w.tallies[i].Bytes[:len(total)], tally)
	}
}

func addAndClear(total, part []byte, tally abi.Reduction) {
	const topBits = 1<<63 | 1<<31
	order := binary.LittleEndian
	for ; len(total) >= 8 && len(part) >= 8; total, part = total[8:], part[8:] {
		addend := order.Uint64(part)
		if addend == 0 {
			continue
		}
		if old := order.Uint64(total); tally.ElementBytes == 8 {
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
