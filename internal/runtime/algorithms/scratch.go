package algorithms

import (
	"slices"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/device"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/runtime/reclaim"
	"github.com/kiln/kiln/internal/sys/alloc"
)

const (
	// keepFor is the least time that unused scratch memory is kept. It is freed within twice that.
	keepFor = time.Second
	// leastScratch lets one small piece serve for any other.
	leastScratch = 32 << 10
)

// pool keeps scratch memory between calls, since getting it can take longer than the algorithm.
type pool struct {
	mu         sync.Mutex
	idle       []*piece
	isSweeping bool
}

// piece is some scratch memory. On a discrete device, its pages on the host are touched only by downloads.
type piece struct {
	host     *alloc.Block
	storage  launch.Storage
	isResult bool
	wasIdle  bool // at the last sweep, and ever since
}

// take returns at least size bytes, which hold anything. A result is only written by kernels and read by the host.
func (p *pool) take(d device.Sequencer, size int, isResult bool) (*piece, error) {
	size, isResult = max(size, leastScratch), isResult && d != nil
	p.mu.Lock()
	for i, idle := range slices.Backward(p.idle) {
		if room := len(idle.host.Bytes); size <= room && room/2 <= size && idle.isResult == isResult {
			p.idle = slices.Delete(p.idle, i, i+1)
			p.mu.Unlock()
			return idle, nil
		}
	}
	p.mu.Unlock()
	allocate := func() (*piece, error) { return newPiece(d, int64(size), isResult) }
	if made, err := allocate(); err == nil {
		return made, nil
	}
	p.free(func(*piece) bool { return true })
	return reclaim.Retry(allocate)
}

func newPiece(d device.Sequencer, size int64, isResult bool) (made *piece, err error) {
	made = &piece{isResult: isResult}
	if made.host, err = alloc.AllocateStale(size); err != nil {
		return nil, err
	}
	if isResult {
		made.storage, err = d.AllocateResult(size)
	} else if d != nil {
		made.storage, err = d.Allocate(size)
	}
	if err != nil {
		made.host.Free()
		return nil, err
	}
	return made, nil
}

func (p *pool) giveBack(pieces []*piece) {
	if len(pieces) == 0 {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, used := range pieces {
		used.wasIdle = false
	}
	if p.idle = append(p.idle, pieces...); !p.isSweeping {
		p.isSweeping = true
		time.AfterFunc(keepFor, p.sweep)
	}
}

func (p *pool) sweep() {
	p.free(func(idle *piece) bool { return idle.wasIdle })
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, idle := range p.idle {
		idle.wasIdle = true
	}
	if p.isSweeping = len(p.idle) > 0; p.isSweeping {
		time.AfterFunc(keepFor, p.sweep)
	}
}

func (p *pool) free(isUnwanted func(*piece) bool) {
	var unwanted []*piece
	p.mu.Lock()
	p.idle = slices.DeleteFunc(p.idle, func(idle *piece) bool {
		if isUnwanted(idle) {
			unwanted = append(unwanted, idle)
		}
		return isUnwanted(idle)
	})
	p.mu.Unlock()
	for _, idle := range unwanted {
		if idle.host.Free(); idle.storage != nil {
			idle.storage.Free()
		}
	}
}
