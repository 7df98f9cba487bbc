package discrete

// Covering a range with grids that the hardware allows, that end soon, and whose printf calls fit in the log.

import (
	"encoding/binary"
	"fmt"

	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
)

const (
	// minGridBlocks is enough to fill any device, however long each block takes.
	minGridBlocks = 4096
	// defaultPrintBytes is the room for the records of one grid's printf calls.
	defaultPrintBytes = 32 << 20
	// maxPrintBytes is how far that room grows for a single block.
	maxPrintBytes = 2 << 30
	// fewPrints is the most calls in a work-item for which grids that cannot overflow still fill a device.
	fewPrints = 8
)

// grid is a part of the range, in blocks.
type grid struct{ first, blocks [3]uint64 }

func (g grid) size() uint64 { return g.blocks[0] * g.blocks[1] * g.blocks[2] }

// halves splits the outermost dimension that has several blocks, so that all of one half comes before the other.
func (g grid) halves() [2]grid {
	d := 2
	for g.blocks[d] == 1 {
		d--
	}
	low, high := g, g
	low.blocks[d] /= 2
	high.first[d] += low.blocks[d]
	high.blocks[d] -= low.blocks[d]
	return [2]grid{low, high}
}

func (r *run) coverRange() error {
	defer r.unwatch()
	return r.cover(r.wholeGrid())
}

func (r *run) wholeGrid() (whole grid) {
	for d, size := range r.launch.Global {
		whole.blocks[d] = (size-1)/uint64(r.Tile[d]) + 1
	}
	return whole
}

// cover runs the blocks of a grid, in increasing order, until the launch is stopped.
func (r *run) cover(g grid) error {
	// The first grid runs even if time is already up, so that an endless loop can name itself.
	if g.first != [3]uint64{} && r.isStopped() {
		r.skipFrom(g.first)
		return nil
	}
	items := uint64(r.Tile[0] * r.Tile[1] * r.Tile[2])
	mayOverflow := r.Log.MaxPrints > 0 && g.size() > uint64(r.printRoom())/r.Log.MaxPrints/items
	fits := g.size() <= max(r.GridWork/max(r.MaxWork, 1)/items, minGridBlocks)
	fits = fits && (r.ShadowBytes == 0 || g.size() <= r.shadowBlocks())
	for d, blocks := range g.blocks {
		fits = fits && blocks <= r.MaxGrid[d]
	}
	if g.size() == 1 || fits && (!mayOverflow || r.Log.MaxPrints > fewPrints) {
		if ran, err := r.attempt(g, mayOverflow); ran || err != nil {
			return err
		}
	}
	for _, half := range g.halves() {
		if err := r.cover(half); err != nil {
			return err
		}
	}
	return nil
}

// printRoom is the usual capacity of the log's region for printf calls.
func (r *run) printRoom() int { return int(max(r.PrintBytes/max(r.Log.Prints.Bytes(1), 1), 1)) }

// attempt runs a grid and reads its log. A running grid cannot be made to wait for the host on every device, so one
// whose printf calls overflow the log is undone. If it is a single block, it runs again with a larger log.
func (r *run) attempt(g grid, mayOverflow bool) (ran bool, err error) {
	if mayOverflow {
		if err := r.copyWritten(false); err != nil {
			return false, err
		}
	}
	for room := r.printRoom(); ; {
		if err := r.runGrid(g, room); err != nil {
			return false, err
		}
		header, err := r.header()
		if header == nil {
			return true, err
		}
		if simt.NeedsReplay(header) {
			return false, errReplay
		}
		if r.Log.Prints.Taken(header) <= room || !mayOverflow || simt.IsStopped(header) {
			return true, r.readLog(header, room)
		}
		if err := r.copyWritten(true); err != nil || g.size() > 1 {
			return false, err
		}
		most := int((min(maxPrintBytes, r.MaxBufferBytes) - r.Log.Prints.Start) / r.Log.Prints.Bytes(1))
		if room >= most {
			return false, device.Unsupported(fmt.Sprintf("a group of kernel %q calls printf more than %d times, "+
				"which is all that the %s device can hold: use the cpu device", r.kernel.Name, room, r.Name))
		}
		room = min(4*room, most)
	}
}

// copyWritten saves the memory that the code may write, or restores it.
func (r *run) copyWritten(restore bool) error {
	var written []*launch.Arg
	var size int64
	for _, object := range r.Buffers {
		if r.Written[object] && object.IsParam && len(r.launch.Args[object.Param].Bytes) > 0 {
			written = append(written, &r.launch.Args[object.Param])
			size += int64(len(r.launch.Args[object.Param].Bytes))
		}
	}
	_, err := r.saved.reserve(r.gpu, size)
	for _, arg := range written {
		bytes := int64(len(arg.Bytes))
		size -= bytes
		switch {
		case err != nil:
		case restore:
			err = arg.Storage.(launch.Copier).CopyFrom(arg.StorageOffset, r.saved.Storage, size, bytes)
		default:
			err = r.saved.Storage.(launch.Copier).CopyFrom(size, arg.Storage, arg.StorageOffset, bytes)
		}
	}
	return err
}

func (r *run) runGrid(g grid, printRoom int) error {
	if err := r.prepareLog(r.gpu, &r.Log, printRoom); err != nil {
		return err
	}
	r.launch.Args[len(r.kernel.Params)+simt.ArgLog].Storage = r.log.Storage
	binary.LittleEndian.PutUint64(r.settings[simt.SettingPrints:], uint64(printRoom))
	for d, n := range g.first {
		binary.LittleEndian.PutUint64(r.settings[simt.SettingFirstBlock+8*d:], n)
	}
	for d, n := range g.blocks[:2] {
		binary.LittleEndian.PutUint64(r.settings[simt.SettingGridSize+8*d:], n)
	}
	r.buffers, r.inputs = r.buffers[:0], r.inputs[:0]
	for i, object := range r.Buffers {
		place := Place{r.tables, r.starts[object]}
		if object.IsParam {
			place = Place{r.launch.Args[object.Param].Storage, r.launch.Args[object.Param].StorageOffset}
		}
		binary.LittleEndian.PutUint64(r.settings[simt.SettingStarts+8*i:], uint64(place.Offset))
		r.buffers = append(r.buffers, place)
	}
	for _, in := range r.Inputs {
		r.inputs = append(r.inputs, r.launch.Input(r.kernel, in))
	}
	var spilled []byte
	for _, in := range r.Spilled {
		spilled = binary.LittleEndian.AppendUint64(spilled, r.launch.Input(r.kernel, in))
	}
	if spilled != nil {
		if err := r.spills.Upload(0, spilled); err != nil {
			return err
		}
	}
	if starter := r.starter(); starter != nil {
		return starter.Start(r.code, g.blocks, r.buffers, r.inputs)
	}
	return r.Stream.Run(r.code, g.blocks, r.buffers, r.inputs, r.watch)
}
