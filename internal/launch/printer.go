package launch

import (
	"errors"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/kiln/kiln/internal/ir"
)

// A write costs more than a call of printf does, so text is held until there is this much or it is this old.
const (
	heldBytes = 64 << 10
	heldTime  = 10 * time.Millisecond
)

// ErrOutput is wrapped by the error of a launch whose Output failed.
var ErrOutput = errors.New("cannot write what printf prints")

// Printer takes the printf calls of one launch, from any thread. Once Output has failed it gets nothing more, and the
// launch is to fail.
type Printer struct {
	mu    sync.Mutex
	out   io.Writer
	held  []byte
	timer *time.Timer // runs while any text is held
	err   error
}

// NewPrinter returns a printer that writes to l's Output.
func NewPrinter(l *Launch) *Printer { return &Printer{out: l.Output} }

// Print carries out one OpPrint, whose text stays in one piece.
func (p *Printer) Print(format *ir.Format, types []ir.Type, values []uint64) error {
	if p.out == nil {
		return nil
	}
	text := Print(format, types, values)
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.timer == nil {
		p.timer = time.AfterFunc(heldTime, func() { _ = p.Flush() }) // the next call returns the error
	}
	if p.held = append(p.held, text...); len(p.held) >= heldBytes {
		p.write()
	}
	return p.err
}

// Flush delivers the text that is held. A launch must end with it.
func (p *Printer) Flush() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.write()
	return p.err
}

func (p *Printer) write() {
	if p.timer == nil {
		return
	}
	p.timer.Stop()
	if p.err == nil {
		if _, err := p.out.Write(p.held); err != nil {
			p.err = fmt.Errorf("%w: %w", ErrOutput, err)
		}
	}
	p.held, p.timer = p.held[:0], nil
}
