package check

import (
	"cmp"
	"fmt"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/launch"
	"github.com/kiln/kiln/internal/source"
	"github.com/kiln/kiln/internal/source/words"
)

// What all common GPUs allow.
const (
	PortableLocalBytes    = 32 << 10
	PortableConstantBytes = 64 << 10
	PortableGroupSize     = 256
	PortableGroupDepth    = 64
)

// Unportable words what other drivers or common GPUs would refuse in a kernel's program, and in a valid launch whose
// group size has not yet been chosen for it. objects are those that the kernel refers to.
func Unportable(kernel *ir.Kernel, l *launch.Launch, objects []*ir.Object) []Finding {
	p := &portability{Collector: Collector{kernel: kernel, launch: l}}
	for _, site := range kernel.Unportable {
		p.report(site.Pos, site.Note, "other drivers may refuse the program: "+site.Hint)
	}
	if l.Iteration == nil { // The author of a loop chose none of these.
		p.checkLocalMemory(objects)
		p.checkConstantBuffers()
		p.checkGroup()
	}
	return p.findings
}

type portability struct {
	Collector
	findings []Finding
}

func (p *portability) report(pos source.Pos, message string, notes ...string) {
	if pos = cmp.Or(pos, p.kernel.Pos).Plain(); !p.allowances.Allows(pos, Portability) {
		p.findings = append(p.findings,
			Finding{Kind: Portability, Pos: pos, Count: 1, Message: message, Notes: notes, unit: "time"})
	}
}

// checkLocalMemory reports too much of it at the largest object.
func (p *portability) checkLocalMemory(objects []*ir.Object) {
	var largest *ir.Object
	var total, most int64
	for _, object := range objects {
		if object.Space == ir.Local {
			size := p.launch.ObjectSize(p.kernel, object)
			if total += size; size > most {
				largest, most = object, size
			}
		}
	}
	if total > PortableLocalBytes {
		p.report(largest.Pos,
			fmt.Sprintf("kernel %q uses %s of local memory, but some common GPUs have only %s", p.kernel.Label(),
				words.Counted(total, "byte"), words.Grouped(PortableLocalBytes)),
			fmt.Sprintf("%s takes %s", p.describe(largest), words.Counted(most, "byte")),
			"the specification promises 32 KiB, and NVIDIA's GPUs have 48: "+
				"use smaller tiles, or size them by CL_DEVICE_LOCAL_MEM_SIZE")
	}
}

func (p *portability) checkConstantBuffers() {
	for i, param := range p.kernel.Declared() {
		size := len(p.launch.Args[i].Bytes)
		if param.Kind == ir.ParamBuffer && param.Object.Space == ir.Constant && size > PortableConstantBytes &&
			!p.kernel.Pos.IsGo() {
			p.report(param.Pos,
				fmt.Sprintf("constant argument %q has %s, but some common GPUs allow only %s", param.Name,
					words.Counted(size, "byte"), words.Grouped(PortableConstantBytes)),
				"the specification promises 64 KiB, which is what NVIDIA's GPUs have: declare it global const")
		}
	}
}

func (p *portability) checkGroup() {
	const remedy = "use smaller groups, or size them by CL_KERNEL_WORK_GROUP_SIZE and CL_DEVICE_MAX_WORK_ITEM_SIZES"
	group := cmp.Or(p.kernel.GroupSize, p.launch.Local)
	if size := group[0] * group[1] * group[2]; size > PortableGroupSize {
		p.report(p.kernel.Pos,
			fmt.Sprintf("kernel %q runs in groups of %s, but some common GPUs allow only %d", p.kernel.Label(),
				words.Counted(size, "work-item"), PortableGroupSize),
			"AMD's GPUs allow 256 by default, and NVIDIA's 1,024: "+remedy)
	} else if group[2] > PortableGroupDepth {
		p.report(p.kernel.Pos,
			fmt.Sprintf("kernel %q runs in groups that are %d deep, but NVIDIA's GPUs allow only %d", p.kernel.Label(),
				group[2], PortableGroupDepth), remedy)
	}
}
