package simt

import (
	"encoding/binary"
	"iter"
)

// Record is something that happened to a work-item.
type Record struct {
	*Event
	Interval uint64
	Position uint64 // in the range, with x varying fastest
	Values   []uint64
}

// Count is how many records a region holds, given the log's header, and whether more would not fit.
func (r *Region) Count(header []byte) (count int, overflowed bool) {
	taken := int(binary.LittleEndian.Uint32(header[r.Counter:]))
	return min(taken, r.Capacity), taken > r.Capacity
}

// Records reads the bytes of some of a region's records. A record's Values last until the next one comes.
func (log *Log) Records(r *Region, bytes []byte) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		words := make([]uint64, r.Words)
		for ; len(bytes) > 0; bytes = bytes[8*r.Words:] {
			for i := range words {
				words[i] = binary.LittleEndian.Uint64(bytes[8*i:])
			}
			// With checks off, a kernel may have written over the log.
			if number := int(uint32(words[0])); number < len(log.Events) && len(log.Events[number].Types) <= r.Words-recordWords {
				event := &log.Events[number]
				if !yield(Record{event, words[0] >> 32, words[1], words[recordWords:][:len(event.Types)]}) {
					return
				}
			}
		}
	}
}

// IsStopped reports whether a log's header says that a thread has stopped the launch.
func IsStopped(header []byte) bool { return header[headerStopped] != 0 }
