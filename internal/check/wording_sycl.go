package check

import "strings"

// syclTerms put SYCL's names in place of OpenCL's in a finding's message and advice.
var syclTerms = strings.NewReplacer(
	`local argument "`, `local accessor "`,
	"an atomic function such as atomic_add", "an atomic_ref or a reduction",
	"barrier(CLK_LOCAL_MEM_FENCE)", "a group_barrier",
	"barrier(CLK_GLOBAL_MEM_FENCE)", "a group_barrier",
	"with clSVMAlloc or as unified shared memory", "with malloc_shared, malloc_device or malloc_host",
	"use vloadn and vstoren in place of a cast", "use vec's load and store in place of a cast",
)

func (w *wording) putInSYCL() {
	w.message = syclTerms.Replace(w.message)
	for i, note := range w.advice {
		w.advice[i] = syclTerms.Replace(note)
	}
}
