package depend

// The inspector: a loop's kernel whose stores go to a table, where two iterations that reach one number are seen.

import (
	_ "embed"
	"reflect"
	"slices"
	"strings"

	"github.com/kiln/kiln/internal/frontend/golang"
)

// These stand in a kernel's source: at the end of its struct, and at the start of _iteration.
const (
	MoreFields = "/*more fields*/"
	moreCode   = "/*more code*/"
)

//go:embed inspector.txt
var inspectorSource string

// Table is the inspector's last field. Its length is one more than a power of two.
type Table []struct{ key, owners, value uint64 }

// HasConflict reports whether an iteration has reached a number that another has stored.
func (t Table) HasConflict() bool { return t[len(t)-1].key&1 != 0 }

// IsFull reports whether the inspection has stopped for want of room.
func (t Table) IsFull() bool { return t[len(t)-1].key&2 != 0 }

// MaxItems is the most work-items that a table can tell apart.
const MaxItems = 1 << 30

// Inspector returns the kernel that inspects a loop, once it has a plan's changes, and the type of its fields.
func Inspector(loop golang.Outlined, fields reflect.Type) (golang.Outlined, reflect.Type) {
	all := slices.Collect(fields.Fields())
	all = append(all, reflect.StructField{Name: "_cells", PkgPath: all[0].PkgPath, Type: reflect.TypeFor[Table]()})
	source := strings.Replace(loop.Source, MoreFields, "_cells []_cell", 1) + inspectorSource
	source = strings.Replace(source, moreCode, "_ = _kernel._inspect;", 1) // only what is named is compiled
	return golang.Outlined{Name: loop.Name, Source: source, Files: loop.Files}, reflect.StructOf(all)
}
