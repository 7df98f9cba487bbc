package link

// Where in the source each part of the code belongs.

import (
	"sort"

	"github.com/kiln/kiln/internal/backend"
	"github.com/kiln/kiln/internal/ir"
)

// Note says that the next instructions are those of v, which may be nil.
func (b *Buffer) Note(v *ir.Value) {
	b.Listing.Note(v)
	if b.KeepsPlaces && v != nil && v.Pos.IsKnown() {
		b.places = addPlace(b.places, backend.Place{At: b.Position(), Pos: v.Pos})
	}
}

// addPlace keeps the places in order, with one for each line.
func addPlace(places []backend.Place, place backend.Place) []backend.Place {
	place.Pos.Column = 1
	for len(places) > 0 && places[len(places)-1].At >= place.At {
		places = places[:len(places)-1]
	}
	if len(places) > 0 && places[len(places)-1].Pos == place.Pos {
		return places
	}
	return append(places, place)
}

// placesIn moves the places to where their fragments have gone.
func (b *Buffer) placesIn(layout []placed) (places []backend.Place) {
	for k := 0; k < len(layout) && len(b.places) > 0; k++ {
		fragment := &layout[k]
		i := max(0, sort.Search(len(b.places), func(i int) bool { return b.places[i].At > fragment.Start })-1)
		for ; i < len(b.places) && b.places[i].At < fragment.End; i++ {
			at := fragment.address + max(0, b.places[i].At-fragment.Start)
			places = addPlace(places, backend.Place{At: at, Pos: b.places[i].Pos})
		}
	}
	return places
}
