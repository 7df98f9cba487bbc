package discrete

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/kiln/kiln/internal/compiler/simt"
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
)

const (
	maxIdleChannels = 4
	// maxKeptBytes is the largest room that a channel keeps for its next launch.
	maxKeptBytes = 64 << 20
	stagingAlign = 256
)

// channel is what one launch at a time needs on the device. Channels are kept, since allocating there is slow.
type channel struct {
	Stream
	log, staging, spills room
	saved                room  // what a grid may write, while it may have to be undone
	zeroBytes            int64 // at the start of the log, that are known to be zero

	// These keep their room from launch to launch, which spares a short launch the time to allocate it.
	args     []launch.Arg
	settings []byte
	buffers  []Place
	inputs   []uint64
}

// room is storage that grows when it has to.
type room struct {
	launch.Storage
	size int64
}

// reserve reports whether the storage is new.
func (r *room) reserve(d *gpu, size int64) (fresh bool, err error) {
	if size <= r.size {
		return false, nil
	}
	r.free()
	if r.Storage, err = d.Allocate(size); err == nil {
		r.size = size
	}
	return true, err
}

func (r *room) free() {
	if r.size > 0 {
		r.Free()
	}
	*r = room{}
}

func (d *gpu) takeChannel() (*channel, error) {
	d.mu.Lock()
	if last := len(d.idle) - 1; last >= 0 {
		c := d.idle[last]
		d.idle = d.idle[:last]
		d.mu.Unlock()
		return c, nil
	}
	d.mu.Unlock()
	stream, err := d.driver.NewStream()
	return &channel{Stream: stream}, err
}

// giveBack keeps a channel if it is fit for another launch.
func (d *gpu) giveBack(c *channel, isFit bool) {
	d.mu.Lock()
	keep := isFit && len(d.idle) < maxIdleChannels
	d.mu.Unlock()
	clear(c.args)
	clear(c.buffers)
	for _, r := range []*room{&c.log, &c.staging, &c.spills, &c.saved} {
		if !keep || r.size > maxKeptBytes {
			r.free()
		}
	}
	if !keep {
		c.Free()
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.idle = append(d.idle, c)
}

// prepareLog makes the log ready for a grid that may add so many records of printf calls.
func (c *channel) prepareLog(d *gpu, log *simt.Log, prints int) error {
	if !log.IsUsed() {
		return nil
	}
	fresh, err := c.log.reserve(d, log.Prints.Start+log.Prints.Bytes(prints))
	if err != nil || !fresh && c.zeroBytes >= log.ZeroBytes() {
		return err
	}
	c.zeroBytes = log.ZeroBytes()
	c.Signal().Words[simt.SignalLogged].Store(0)
	return c.log.Upload(0, make([]byte, c.zeroBytes))
}

func address(arg *launch.Arg) int64 {
	return int64(uintptr(unsafe.Pointer(unsafe.SliceData(arg.Bytes))))
}

// place gives room in the channel to the arguments whose memory is the host's, and returns their numbers. Those
// that overlap there do so on the device, with the alignment that they had.
func (c *channel) place(d *gpu, kernel *ir.Kernel, args []launch.Arg) (staged []int, err error) {
	for i := range args {
		if param := &kernel.Params[i]; param.Object != nil && param.Kind != ir.ParamLocal && args[i].Storage == nil &&
			len(args[i].Bytes) > 0 {
			staged = append(staged, i)
		}
	}
	slices.SortFunc(staged, func(i, j int) int { return cmp.Compare(address(&args[i]), address(&args[j])) })
	var size int64
	for rest := staged; len(rest) > 0; {
		start := address(&args[rest[0]])
		end, count := start, 0
		for ; count == 0 || count < len(rest) && address(&args[rest[count]]) < end; count++ {
			end = max(end, address(&args[rest[count]])+int64(len(args[rest[count]].Bytes)))
		}
		size = (size + stagingAlign - 1) &^ (stagingAlign - 1)
		if count > 1 {
			size += start % simt.MaxAlign
		}
		for _, i := range rest[:count] {
			args[i].StorageOffset = size + address(&args[i]) - start
		}
		size, rest = size+end-start, rest[count:]
	}
	if _, err := c.staging.reserve(d, size); err != nil {
		return nil, err
	}
	for _, i := range staged {
		args[i].Storage = c.staging.Storage
	}
	return staged, nil
}
