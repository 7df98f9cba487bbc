package simt

// How the host reads a log.

import (
	"encoding/binary"
	"iter"
)

// Record is something that happened to a work-item.
type Record struct {
	*Event
	Interval uint64 // how many barriers its group had passed
	Position uint64 // in the range, with x varying fastest
	Values   []uint64
}

// Bytes is the size of so many records.
func (r *Region) Bytes(records int) int64 { return 8 * int64(r.Words) * int64(records) }

// Taken is how many records threads have tried to add to a region, given the log's header.
func (r *Region) Taken(header []byte) int { return int(binary.LittleEndian.Uint32(header[r.Counter:])) }

// Records reads the bytes of some of a region's records.
func (log *Log) Records(r *Region, bytes []byte) iter.Seq[Record] {
	return func(yield func(Record) bool) {
		all := make([]uint64, len(bytes)/8)
		for i := range all {
			all[i] = binary.LittleEndian.Uint64(bytes[8*i:])
		}
		for ; len(all) > 0; all = all[r.Words:] {
			// With checks off, a kernel may have written over the log.
			number, values := int(uint32(all[0])), all[recordWords:r.Words]
			if number >= len(log.Events) || len(log.Events[number].Types) > len(values) {
				continue
			}
			event := &log.Events[number]
			if !yield(Record{event, all[0] >> 32, all[1], values[:len(event.Types)]}) {
				return
			}
		}
	}
}

// Count is the number of faults at log.Sites[site], over all shards. start is the log's first ZeroBytes.
func (log *Log) Count(start []byte, site int) (count uint64) {
	for shard := range int64(tableShards) {
		count += binary.LittleEndian.Uint64(start[log.row(shard)+int64(site)*entryBytes+entryCount:])
	}
	return count
}

// IsStopped reports whether a log's header says that a thread has stopped the launch.
func IsStopped(header []byte) bool { return header[headerStopped] != 0 }

// RanAway reports whether a log's header says that a thread has reached check.FaultBudget.
func RanAway(header []byte) bool { return header[headerRanAway] != 0 }

// NeedsReplay reports whether a log's header says that a thread has met a fault, and left its report to a replay.
func NeedsReplay(header []byte) bool { return header[headerReplay] != 0 }
