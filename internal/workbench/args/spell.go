package args

// This file spells values as the text that gives them.

import (
	"bytes"
	"encoding/hex"
	"strings"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
	"github.com/kiln/kiln/internal/workbench/array"
)

// SpellValue gives the text of an argument that has exactly these bytes, padding aside.
func SpellValue(t *ir.DataType, value []byte) string {
	text, again := spellParts(t, value), make([]byte, t.Size)
	isExact := Scope(nil).Value(again, t, text) == nil
	for _, s := range appendSlots(nil, t, 0) {
		isExact = isExact && bytes.Equal(again[s.offset:][:s.Size], value[s.offset:][:s.Size])
	}
	if !isExact { // as for a NaN's payload
		return "bytes:" + hex.EncodeToString(value)
	}
	return text
}

// SpellAllBytes is SpellValue for a type whose gaps may hold fields that it does not list.
func SpellAllBytes(t *ir.DataType, value []byte) string {
	text, again := SpellValue(t, value), make([]byte, t.Size)
	if Scope(nil).Value(again, t, text) != nil || !bytes.Equal(again, value) {
		return "bytes:" + hex.EncodeToString(value)
	}
	return text
}

func spellParts(t *ir.DataType, value []byte) string {
	parts := lists.Map(t.Fields, func(f ir.Field) string { return f.Name + "=" + spellParts(f.Type, value[f.Offset:]) })
	component := ScalarType(t)
	for i := range int64(t.Length) {
		if t.Elem != nil {
			parts = append(parts, "{"+spellParts(t.Elem, value[i*t.Elem.Size:])+"}")
		} else if component.Kind != array.Record {
			parts = append(parts, component.Spell(value[i*component.Size:]))
		}
	}
	if component.Kind == array.Record {
		return "{" + strings.Join(parts, ",") + "}"
	}
	return strings.Join(parts, ",")
}

// Spell gives one element of contents that the buffer has held.
func (d *Data) Spell(contents []byte, index int64) string {
	element := contents[index*d.layout.size:]
	if t := d.Param.Data; t != nil {
		return spellParts(t, element)
	}
	return lists.Join(d.slots(), ",", func(s slot) string { return s.Spell(element[s.offset:]) })
}
