package kiln

import (
	"io/fs"
	"net/url"
	"reflect"
	"runtime"
	"strings"

	"github.com/kiln/kiln/internal/frontend/golang"
)

// Offer gives kiln the source of the calling package, and of those in the folders that it embeds:
//
//	//go:embed *.go
//	var source embed.FS
//
//	func init() { kiln.Offer(source) }
//
// Any kernel can then use the package's functions, types and constants. Each kernel that the package declares can be
// launched without [Register], and so can each instance of a generic one; but [Check] compiles only registered ones.
//
// A kernel can read a package-level variable that is declared with a literal, if the source shows that it never
// changes. Any other, such as a table that init fills, is offered by its address, and each launch then reads
// and writes the variable itself. kiln learns the names from the call, which must be in an embedded file:
//
//	kiln.Offer(source, &table, &tone.Gain)
func Offer(source fs.FS, variables ...any) {
	o := callersOffer(golang.NewSource(source))
	for _, v := range variables {
		o.Variables = append(o.Variables, reflect.ValueOf(v))
	}
	golang.Add(o)
}

// callersOffer describes the call of the function that calls it.
func callersOffer(source *golang.Source) golang.Offer {
	var pc [1]uintptr
	frame, _ := runtime.CallersFrames(pc[:runtime.Callers(3, pc[:])]).Next()
	name, _, _ := strings.Cut(frame.Function, "[")
	last := strings.LastIndexByte(name, '/') + 1
	element, _, _ := strings.Cut(name[last:], ".") // its own dots are escaped
	importPath, _ := url.PathUnescape(name[:last] + element)
	return golang.Offer{Source: source, ImportPath: importPath, File: frame.File, Line: frame.Line}
}

// offerKernel makes the source that a kernel is registered with serve other kernels too.
func offerKernel(o golang.Offer, t reflect.Type) {
	o.ImportPath, o.Kernel = t.PkgPath(), golang.NameOf(t)
	if t.Name() != "" {
		golang.Add(o)
	}
}
