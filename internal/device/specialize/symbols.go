package specialize

import (
	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/source"
)

// Symbols is the sites and formats that a variant's reports need, in a form that can be stored.
//
// What the kernel itself has is named by its number in the digest. What the compiler added is copied, without its
// pointers, and named by the negation of one more than its index. Zero is nil.
type Symbols struct {
	Sites, Formats []int
	AddedSites     []addedSite
	AddedObjects   []addedObject
	AddedFormats   []*ir.Format
}

type addedSite struct {
	Site   ir.Site
	Place  Place
	Object int
	Peers  []int
}

// Place is a position with the calls that led there, innermost first, in a form that can be stored.
type Place []struct {
	Func         string // that is called here; empty for the first
	File         int
	Line, Column int32
}

type addedObject struct {
	Object ir.Object
	Place  Place
}

// Detach takes the pointers out of sites and formats that were compiled from the shelf's kernel.
func (s *Shelf) Detach(sites []*ir.Site, formats []*ir.Format) Symbols {
	d := detacher{shelf: s, known: s.digest.numbers, added: map[any]int{}}
	d.Sites = d.sites(sites)
	for _, format := range formats {
		if format != nil && d.numberOf(format) == 0 {
			d.AddedFormats = append(d.AddedFormats, format)
			d.added[format] = -len(d.AddedFormats)
		}
		d.Formats = append(d.Formats, d.numberOf(format))
	}
	return d.Symbols
}

type detacher struct {
	Symbols
	shelf        *Shelf
	known, added map[any]int
}

func (d *detacher) numberOf(x any) int { return d.known[x] + d.added[x] }

func (d *detacher) sites(sites []*ir.Site) (numbers []int) {
	for _, site := range sites {
		if site != nil && d.numberOf(site) == 0 {
			i := len(d.AddedSites)
			d.AddedSites, d.added[site] = append(d.AddedSites, addedSite{}), -1-i
			added := addedSite{*site, d.shelf.DetachPos(site.Pos), d.object(site.Object), d.sites(site.Peers)}
			added.Site.Pos.File, added.Site.Object, added.Site.Peers = nil, nil, nil
			d.AddedSites[i] = added
		}
		numbers = append(numbers, d.numberOf(site))
	}
	return numbers
}

func (d *detacher) object(object *ir.Object) int {
	if object != nil && d.numberOf(object) == 0 {
		added := addedObject{*object, d.shelf.DetachPos(object.Pos)}
		added.Object.Pos.File, added.Object.Data, added.Object.Pointers = nil, nil, nil
		d.AddedObjects = append(d.AddedObjects, added)
		d.added[object] = -len(d.AddedObjects)
	}
	return d.numberOf(object)
}

// Attach is the reverse of Detach.
func (s *Shelf) Attach(symbols Symbols) ([]*ir.Site, []*ir.Format) {
	met := s.digest.met
	objects, sites := make([]*ir.Object, len(symbols.AddedObjects)), make([]*ir.Site, len(symbols.AddedSites))
	for i, added := range symbols.AddedObjects {
		added.Object.Pos = s.AttachPos(added.Place)
		objects[i] = &added.Object
	}
	for i := range sites {
		sites[i] = &symbols.AddedSites[i].Site
	}
	for i, added := range symbols.AddedSites {
		sites[i].Pos = s.AttachPos(added.Place)
		sites[i].Object, sites[i].Peers = numbered(met, objects, added.Object), allNumbered(met, sites, added.Peers)
	}
	return allNumbered(met, sites, symbols.Sites), allNumbered(met, symbols.AddedFormats, symbols.Formats)
}

// DetachPos takes the pointers out of a position in the shelf's kernel.
func (s *Shelf) DetachPos(pos source.Pos) Place {
	calls := []source.Call{{Pos: pos}}
	if s.digest.numbers[pos.File] == 0 { // the call was inlined after the front end
		calls = append([]source.Call{{Pos: pos.Plain()}}, pos.Calls()...)
	}
	place := make(Place, len(calls))
	for i, call := range calls {
		place[i].Func, place[i].File = call.Func, s.digest.numbers[call.Pos.File]
		place[i].Line, place[i].Column = call.Pos.Line, call.Pos.Column
	}
	return place
}

// AttachPos is the reverse of DetachPos.
func (s *Shelf) AttachPos(place Place) source.Pos {
	calls := make([]source.Call, len(place))
	for i, at := range place {
		file := numbered[source.File](s.digest.met, nil, at.File)
		calls[i] = source.Call{Func: at.Func, Pos: source.Pos{File: file, Line: at.Line, Column: at.Column}}
	}
	return calls[0].Pos.Within(calls[1:])
}

func numbered[T any](met []any, added []*T, number int) *T {
	switch {
	case number > 0:
		return met[number-1].(*T)
	case number < 0:
		return added[-1-number]
	}
	return nil
}

func allNumbered[T any](met []any, added []*T, numbers []int) (list []*T) {
	for _, number := range numbers {
		list = append(list, numbered(met, added, number))
	}
	return list
}
