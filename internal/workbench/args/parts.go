package args

// This file lists the numbers that make up an element, and finds them by the names that a file gives them.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/workbench/array"
)

// slot is where an element keeps a number. The zero slot is nowhere.
type slot struct {
	offset int64
	array.Type
}

func appendSlots(slots []slot, t *ir.DataType, offset int64) []slot {
	for _, field := range t.Fields {
		slots = appendSlots(slots, field.Type, offset+field.Offset)
	}
	component := ScalarType(t)
	for i := range int64(t.Length) {
		if t.Elem != nil {
			slots = appendSlots(slots, t.Elem, offset+i*t.Elem.Size)
		} else if component.Kind != array.Record {
			slots = append(slots, slot{offset + i*component.Size, component})
		}
	}
	return slots
}

// part is a slot with its names.
type part struct {
	slot
	paths    []string // from the element; the first is C's, such as ".pos.y" or ".taps[2]"
	isUnused bool     // it is the fourth component of a vector of three
}

func (p part) name() string { return strings.TrimPrefix(p.paths[0], ".") }

func (p part) lastName() string { return p.name()[strings.LastIndexByte(p.name(), '.')+1:] }

// partsOf also names the numbers of each field by their ordinals, since NumPy may shape an array otherwise than C.
func partsOf(t *ir.DataType) (parts []part) {
	nest := func(inner []part, offset int64, name string) {
		for i, p := range inner {
			paths := lists.Map(p.paths, func(path string) string { return name + path })
			if len(inner) > 1 && name != "" {
				paths = append(paths, fmt.Sprintf("%s[%d]", name, i))
			}
			parts = append(parts, part{slot{offset + p.offset, p.Type}, paths, p.isUnused})
		}
	}
	switch component := ScalarType(t); {
	case t.Elem != nil:
		inner := partsOf(t.Elem)
		for i := range int64(t.Length) {
			nest(inner, i*t.Elem.Size, fmt.Sprintf("[%d]", i))
		}
	case component.Kind == array.Record:
		for _, field := range t.Fields {
			nest(partsOf(field.Type), field.Offset, strings.TrimSuffix("."+field.Name, "."))
		}
	case t.Length <= 1:
		return []part{{slot: slot{0, component}, paths: []string{""}}}
	default:
		for i := range t.Size / component.Size {
			paths := []string{fmt.Sprintf(".s%x", i), fmt.Sprintf(".s%d", i)} // The second is PyOpenCL's.
			if t.Length <= 4 {
				paths[0] = "." + "xyzw"[i:i+1]
			}
			parts = append(parts, part{slot{i * component.Size, component}, paths, i >= int64(t.Length)})
		}
	}
	return parts
}

// spellings gives a name without its letter case and marks, and then its beginnings, so that "Unit Price (EUR)" can
// be found as unit_price.
func spellings(name string) []string {
	isMark := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var all []string
	joined := ""
	for word := range strings.FieldsFuncSeq(strings.ToLower(name), isMark) {
		if joined != "" && joined[len(joined)-1] <= '9' && word[0] <= '9' {
			joined += "." // m[1][11] is not m[11][1].
		}
		joined += word
		all = append(all, joined)
	}
	slices.Reverse(all)
	return all
}

// findParts gives the index of the part that each title names, or -1. In order of preference, a title is a part's
// name, begins with one of its paths, or is its last name alone: x for pos.x.
func findParts(parts []part, titles []string) []int {
	exact, whole, last := map[string]int{}, map[string]int{}, map[string]int{}
	enter := func(names map[string]int, name string, i int) {
		if all := spellings(name); all != nil {
			if other, isTaken := names[all[0]]; isTaken && other != i {
				i = -1
			}
			names[all[0]] = i
		}
	}
	for i, p := range parts {
		exact[p.name()] = i
		for _, path := range p.paths {
			enter(whole, path, i)
		}
		enter(last, p.lastName(), i)
	}
	return lists.Map(titles, func(title string) int {
		if i, ok := exact[title]; ok {
			return i
		}
		for _, names := range [...]map[string]int{whole, last} {
			for _, spelling := range spellings(title) {
				if i, ok := names[spelling]; ok {
					return i
				}
			}
		}
		return -1
	})
}

var paddingName = regexp.MustCompile(`(?i)(^|\.)_*(pad|padding|unused|reserved)_?\d*(\[\d+\])*$`)

// slotsByName gives the slot that each title names. Every number of t must be named once, padding aside.
func slotsByName(t *ir.DataType, titles []string) ([]slot, error) {
	parts, slots, titleAt := partsOf(t), make([]slot, len(titles)), map[int64]string{}
	var unknown, missing []string
	for column, i := range findParts(parts, titles) {
		if i < 0 {
			if !paddingName.MatchString(titles[column]) {
				unknown = append(unknown, titles[column])
			}
			continue
		}
		if other, isTaken := titleAt[parts[i].offset]; isTaken {
			return nil, fmt.Errorf("both %q and %q stand for %q of %s", other, titles[column], parts[i].name(), t.Name)
		}
		slots[column], titleAt[parts[i].offset] = parts[i].slot, titles[column]
	}
	for _, p := range parts { // A union needs only one of its members.
		if titleAt[p.offset] == "" && !p.isUnused && !paddingName.MatchString(p.name()) {
			missing = append(missing, p.name())
		}
	}
	switch {
	case unknown != nil && missing != nil:
		return nil, fmt.Errorf("it has %s where %s has %s", some(unknown), t.Name, some(missing))
	case unknown != nil:
		return nil, fmt.Errorf("it has %s, which %s has not", some(unknown), t.Name)
	case missing != nil:
		return nil, fmt.Errorf("it lacks %s, which %s has", some(missing), t.Name)
	}
	return slots, nil
}

func some(names []string) string {
	const most = 5
	quoted := lists.Map(names[:min(len(names), most)], func(name string) string { return fmt.Sprintf("%.40q", name) })
	if len(names) > most {
		quoted = append(quoted, "...")
	}
	return strings.Join(quoted, ", ")
}

// slotsByTitle is slotsByName, except that titles which leave no doubt of the order take t's numbers in order.
func slotsByTitle(t *ir.DataType, titles []string) ([]slot, error) {
	named, err := slotsByName(t, titles)
	slots := appendSlots(nil, t, 0)
	if err == nil || len(slots) == 0 || len(titles)%len(slots) != 0 {
		return named, err
	}
	all := partsOf(t)
	parts := lists.Filter(all, func(p part) bool { return !p.isUnused })
	hasMeaning := t.Fields != nil && !isSeries(titles) // as neither a vector's x and y nor the titles f0 and f1 have
	found, unknown := findParts(all, titles), 0
	for column, i := range found {
		place := column % len(slots)
		if i >= 0 && all[i].slot != slots[place] || i != found[place] {
			return nil, err
		}
		isLike := func(p part) bool { return resembles(titles[column], p.lastName()) }
		if i < 0 && hasMeaning {
			if !isLike(parts[place]) && slices.ContainsFunc(parts, isLike) {
				return nil, err
			}
			unknown++
		}
	}
	if unknown > 1 && unknown < len(titles) { // The file means to name the fields, and two of them may be swapped.
		return nil, err
	}
	return slices.Repeat(slots, len(titles)/len(slots)), nil
}

// resembles reports whether the letters of one name all stand in the other, in order, as qty's do in quantity.
func resembles(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	rest, isFound := strings.ToLower(b), false
	for _, letter := range strings.ToLower(a) {
		if unicode.IsLetter(letter) {
			if _, rest, isFound = strings.Cut(rest, string(letter)); !isFound {
				break
			}
		}
	}
	return isFound
}

func isSeries(titles []string) bool {
	stem := func(title string) string { return strings.TrimRight(title, "0123456789[]") }
	for i, title := range titles[1:] {
		before := titles[i]
		isNextLetter := len(title) == 1 && len(before) == 1 && title[0] == before[0]+1
		if !isNextLetter && (stem(title) != stem(before) || title == before) {
			return false
		}
	}
	return true
}
