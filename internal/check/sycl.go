package check

// This file has what differs in the findings of SYCL kernels.

import (
	"strings"

	"github.com/kiln/kiln/internal/ir"
)

// isSYCLsOwn reports whether an access is one that DPC++ adds to a kernel, which its author can do nothing about.
// A position is in a header only if no line of the program led there.
func isSYCLsOwn(site *ir.Site) bool {
	return site.Pos.IsKnown() && site.Pos.File.IsLibrary && strings.Contains(site.Pos.File.Name, "/include/sycl/") ||
		site.Object != nil && strings.HasPrefix(strings.ToLower(site.Object.Name), "__sycl")
}

// syclTerms put SYCL's names in place of OpenCL's in a finding's message and advice.
var syclTerms = strings.NewReplacer(
	`local argument "`, `local accessor "`,
	"an atomic function such as atomic_add", "an atomic_ref or a reduction",
	"barrier(CLK_LOCAL_MEM_FENCE)", "a group_barrier",
	"barrier(CLK_GLOBAL_MEM_FENCE)", "a group_barrier",
	"; a barrier orders only the memory that its flags name", "",
	"with clSVMAlloc or as unified shared memory", "with malloc_shared, malloc_device or malloc_host",
	"use vloadn and vstoren in place of a cast", "use vec's load and store in place of a cast",
)

func (w *wording) putInSYCL() {
	w.message = syclTerms.Replace(w.message)
	for i, note := range w.advice {
		w.advice[i] = syclTerms.Replace(note)
	}
}
