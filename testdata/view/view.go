// Package view gives a kernel the host's view of a buffer, and must not compile.
package view

import "github.com/kiln/kiln"

type kernel struct{ In kiln.Reader[int32] }

func bind(v kiln.View[int32]) kernel { return kernel{In: v} }
