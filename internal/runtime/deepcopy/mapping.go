package deepcopy

// Mappings: which data is present, counted for each byte as OpenACC counts it for each variable.

import (
	"bytes"
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
)

// mapping says that some bytes are present: their copy on the device is the one that counts.
type mapping struct {
	counts  [2]int32 // by Count
	written bool     // by a kernel, since the two copies were last made the same
}

func (c mapping) isHeld() bool { return c.counts != [2]int32{} }

// Count is one of OpenACC's two reference counters.
type Count uint8

// The counters.
const (
	Structured Count = iota // of the regions that have begun and not ended
	Dynamic                 // of the entries that no exit has matched
)

// Data is what one variable of a clause reached when the clause was met.
type Data struct {
	Name     string
	In, Out  bool // it is copied in if it is absent, and back when it becomes so
	Required bool // it must be present already

	reached []span // sorted
	spans   []span // the same bytes, disjoint
	links   []link
}

// Gather follows a slice or a pointer, to any depth.
func (d *Data) Gather(value reflect.Value) {
	own := reflect.New(value.Type())
	own.Elem().Set(value)
	var g graph
	g.add(visit{span: referent(own.UnsafePointer(), value.Kind(), elementOf(value.Type()), false)})
	d.reached, d.spans, d.links = g.spans, disjoint(g.spans), g.links
}

// Entered is zero until some data has been made present on some device. It is read and written atomically.
var Entered uint32

// Holds reports whether any of some bytes are present.
func (s *Space) Holds(bytes []byte) bool {
	if len(bytes) == 0 || atomic.LoadUint32(&Entered) == 0 {
		return false
	}
	s.lock <- struct{}{}
	defer func() { <-s.lock }()
	return len(s.mappings.within(spanOf(bytes).from(), spanOf(bytes).to())) > 0
}

// Enter adds one to a counter of each datum, and makes present what is absent. It does all of that or nothing.
//
// Memory that is not copied in must still start as it is on the host, or a loop that writes a part of it would give
// another result than its serial form. Zeros need no transfer for that.
func (s *Space) Enter(caller Caller, count Count, data []Data) error {
	atomic.StoreUint32(&Entered, 1)
	return s.do(context.Background(), caller, func() error {
		for _, d := range data {
			if d.Required && slices.ContainsFunc(s.absent(d.spans), func(part span) bool { return part.layout.numbers != 0 }) {
				return fmt.Errorf("%s is not present on %s: name it in a copy, copyin or create clause first", d.Name,
					s.heap.device.Info().Name)
			}
			for i, part := range d.reached {
				d.reached[i].direction = d.directionOf(part)
			}
		}
		all := allOf(data)
		pieces := joined(all)
		if err := s.fill(pieces, disjoint(all), data); err != nil {
			s.evict(pieces)
			return err
		}
		s.recount(data, count, +1)
		return nil
	})
}

func (s *Space) recount(data []Data, count Count, change int32) {
	for _, d := range data {
		s.mappings.edit(d.spans, func(_ span, c mapping) (mapping, bool) {
			c.counts[count] += change
			return c, true
		})
	}
}

func allOf(data []Data) (all []span) {
	if len(data) == 1 {
		return data[0].reached
	}
	for _, d := range data {
		all = append(all, d.reached...)
	}
	return all
}

func (d *Data) directionOf(s span) (w direction) {
	if d.In || d.Required || s.layout.holes != nil || !isZero(s.bytes()) {
		w = toDevice
	}
	if d.Out && s.layout.numbers != 0 {
		w |= toHost
	}
	return w
}

func isZero(data []byte) bool { return data[0] == 0 && bytes.Equal(data[1:], data[:len(data)-1]) }

// fill gives the absent parts of spans their room and contents.
func (s *Space) fill(pieces, spans []span, data []Data) error {
	if err := s.place(pieces); err != nil {
		return err
	}
	var out, blank transfer
	absent := s.absent(spans)
	out.segments = make([]segment, 0, len(absent))
	for _, part := range absent {
		if e := s.placements.at(part.from()); (part.direction|e.value.direction)&toDevice == 0 && e.value.lastSent == nil {
			blank.add(e, part)
		} else {
			s.load(&out, part, false)
		}
	}
	for _, d := range data {
		s.relink(d.links, &out)
	}
	if err := s.clear(&blank); err != nil {
		return err
	}
	return s.send(&out, false)
}

// Exit takes one from a counter of each datum, or with finalize all. What is then no longer present comes back, if
// the datum is Out and a kernel may have written it.
func (s *Space) Exit(caller Caller, count Count, finalize bool, data []Data) error {
	return s.do(context.Background(), caller, func() error {
		for _, d := range data {
			s.mappings.edit(d.spans, func(_ span, c mapping) (mapping, bool) {
				c.counts[count] = max(c.counts[count]-1, 0)
				if finalize {
					c.counts[count] = 0
				}
				if !c.isHeld() && len(s.snapshots) > 0 {
					clear(s.snapshots)
				}
				return c, c.isHeld() || c.written
			})
		}
		_, err := s.fetch(s.toCopyOut(data, func(c *mapping) bool { return c.written && !c.isHeld() }), changesOnly)
		for _, d := range data {
			s.mappings.edit(d.spans, func(_ span, c mapping) (mapping, bool) { return c, c.isHeld() })
		}
		s.evict(joined(allOf(data)))
		return err
	})
}

// Preview brings back what the end of a region would, and leaves it present.
func (s *Space) Preview(caller Caller, data []Data) error {
	return s.do(context.Background(), caller, func() error {
		s.recount(data, Structured, -1)
		spans := s.toCopyOut(data, func(c *mapping) bool { return c.written && !c.isHeld() })
		s.recount(data, Structured, +1)
		return s.copyOut(spans, changesOnly)
	})
}

// Refresh brings back what kernels may have written of the data, and leaves alone what only the host has changed.
func (s *Space) Refresh(caller Caller, data []Data) error {
	return s.do(context.Background(), caller, func() error {
		return s.copyOut(s.toCopyOut(data, func(c *mapping) bool { return c.written }), segment.lastSent)
	})
}

// changesOnly spares what the host has meanwhile written beside its pointers, such as a counter or a lock.
func changesOnly(p segment) []byte {
	if p.layout.holes == nil {
		return nil
	}
	return p.lastSent()
}

// toCopyOut lists the parts of the data that are Out and whose mappings pass a test.
func (s *Space) toCopyOut(data []Data, test func(*mapping) bool) (spans []span) {
	for _, d := range data {
		if d.Out {
			spans = s.appendParts(spans, d.spans, func(c *mapping) bool { return c != nil && test(c) })
		}
	}
	return disjoint(spans)
}

func (s *Space) copyOut(spans []span, before func(segment) []byte) error {
	_, err := s.fetch(spans, before)
	if err == nil {
		s.markSame(spans)
	}
	return err
}

func (s *Space) markSame(spans []span) {
	if len(spans) == 0 {
		return
	}
	clear(s.snapshots) // their rows must be marked again when they are written
	s.mappings.edit(spans, func(_ span, c mapping) (mapping, bool) { return mapping{counts: c.counts}, true })
}

// Update copies what is present of the data, to the host if it is Out and to the device if it is In. The rest needs
// no update, since each launch copies it.
func (s *Space) Update(caller Caller, data []Data) error {
	return s.do(context.Background(), caller, func() error {
		isPresent := func(c *mapping) bool { return c != nil }
		if err := s.copyOut(s.toCopyOut(data, isPresent), func(segment) []byte { return nil }); err != nil {
			return err
		}
		var spans []span
		for _, d := range data {
			if d.In {
				spans = s.appendParts(spans, d.spans, isPresent)
			}
		}
		var out transfer
		spans = disjoint(spans)
		for _, part := range spans {
			s.load(&out, part, true)
		}
		s.markSame(spans)
		return s.send(&out, false)
	})
}
