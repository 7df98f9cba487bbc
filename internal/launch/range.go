package launch

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"

	"github.com/kiln/kiln/internal/ir"
	"github.com/kiln/kiln/internal/lists"
)

// preferredGroupSize is large enough to spread a group's overhead and small enough to keep many threads busy.
const preferredGroupSize = 256

// HasLocal reports whether the group size is given.
func (r *Range) HasLocal() bool { return r.Local[0]|r.Local[1]|r.Local[2] != 0 }

// GroupSize is the number of work-items in a full group.
func (r Range) GroupSize() uint64 { return r.Local[0] * r.Local[1] * r.Local[2] }

// Groups is the number of groups in each dimension.
func (r Range) Groups() [3]uint64 {
	return [3]uint64{r.groupsAlong(0), r.groupsAlong(1), r.groupsAlong(2)}
}

func (r *Range) groupsAlong(d int) uint64 { return (r.Global[d] + r.Local[d] - 1) / r.Local[d] }

// NumGroups is the number of groups in the range.
func (r Range) NumGroups() uint64 {
	groups := r.Groups()
	return groups[0] * groups[1] * groups[2]
}

// GroupID turns a group's linear number, in which x varies fastest, into its id.
func (r Range) GroupID(group uint64) [3]uint64 { return spread(group, r.Groups()) }

// LocalID turns a work-item's linear number within a full group into its local id.
func (r Range) LocalID(item uint64) [3]uint64 { return spread(item, r.Local) }

// GlobalID is the global id, offset included, of a work-item given by linear numbers.
func (r Range) GlobalID(group, item uint64) [3]uint64 {
	groupID, id := r.GroupID(group), r.OfGroup(group).LocalID(item)
	for d := range id {
		id[d] += r.Offset[d] + groupID[d]*r.Local[d]
	}
	return id
}

// NumbersOf is the reverse of GlobalID, for an id without the offset.
func (r Range) NumbersOf(position [3]uint64) (group, item uint64) {
	groups := r.Groups()
	for d := 2; d >= 0; d-- {
		id := position[d] / r.Local[d]
		group, item = group*groups[d]+id, item*r.sizeOfGroup(d, id)+position[d]%r.Local[d]
	}
	return group, item
}

func spread(n uint64, size [3]uint64) [3]uint64 {
	return [3]uint64{n % size[0], n / size[0] % size[1], n / size[0] / size[1]}
}

// Spell writes an id or a size as "(2, 0)", with as many numbers as the range has dimensions.
func (r Range) Spell(id [3]uint64) string {
	numbers := lists.Join(id[:min(max(r.Dims, 1), 3)], ", ", func(n uint64) string {
		if r.Signed {
			return strconv.FormatInt(int64(n), 10)
		}
		return strconv.FormatUint(n, 10)
	})
	if r.Dims <= 1 {
		return numbers
	}
	return "(" + numbers + ")"
}

// ChooseLocal returns the group size for a valid range: its own if it has one, else the one that the kernel
// requires, else up to 256 work-items in rows that fill whole vectors where the global size allows.
func ChooseLocal(kernel *ir.Kernel, r Range) [3]uint64 {
	r.chooseLocal(kernel)
	return r.Local
}

func (r *Range) chooseLocal(kernel *ir.Kernel) {
	if r.HasLocal() {
		return
	}
	if kernel.GroupSize != [3]uint64{} {
		r.Local = kernel.GroupSize
		return
	}
	local := &r.Local
	for _, step := range [...]uint64{16, 8, 1} {
		if local[0] = largestDivisor(r.Global[0], preferredGroupSize, step); local[0] != 0 {
			break
		}
	}
	local[1], local[2] = 1, 1
	for d := 1; d < len(local) && r.Global[1]|r.Global[2] > 1; d++ {
		local[d] = largestDivisor(r.Global[d], preferredGroupSize/(local[0]*local[1]), 1)
	}
}

// largestDivisor returns the largest multiple of step, up to limit, that divides n; or 0.
func largestDivisor(n, limit, step uint64) uint64 {
	if n%step != 0 {
		return 0
	}
	if n <= limit {
		return n
	}
	if step > 1 {
		d := limit / step * step
		for d > 0 && n%d != 0 {
			d -= step
		}
		return d
	}
	// Divisors come in pairs, and an odd number's are odd. So a short launch of prime length tries only a few.
	largest := uint64(1)
	for d := 2 + n%2; d <= limit && d*d <= n; d += 1 + n%2 {
		if n%d == 0 && n/d <= limit {
			return n / d
		} else if n%d == 0 {
			largest = d
		}
	}
	return largest
}

// Validate reports what keeps r from being a range for a kernel.
func (r *Range) Validate(kernel *ir.Kernel) error {
	if r.Dims < 1 || r.Dims > 3 {
		return fmt.Errorf("a range has 1, 2 or 3 dimensions, not %d", r.Dims)
	}
	items := uint64(1)
	for d, size := range &r.Global {
		if d >= r.Dims && (size != 1 || r.Offset[d] != 0 || r.Local[d] > 1) {
			return fmt.Errorf("the range has %d dimensions, but has sizes or an offset in dimension %d", r.Dims, d)
		}
		if size == 0 {
			return fmt.Errorf("the global size %s is zero in dimension %d", r.Spell(r.Global), d)
		}
		if _, carry := bits.Add64(size, r.Offset[d], 0); carry != 0 && !r.Signed {
			return fmt.Errorf("the offset %s plus the global size %s does not fit in 64 bits", r.Spell(r.Offset),
				r.Spell(r.Global))
		}
		var over uint64
		if over, items = bits.Mul64(items, size); over != 0 || items > MaxWorkItems {
			return fmt.Errorf("the global size %s is more than 2^62 work-items", r.Spell(r.Global))
		}
	}
	if !r.HasLocal() && kernel.GroupSize == [3]uint64{} {
		return nil
	}
	return r.validateLocal(kernel)
}

func (r Range) validateLocal(kernel *ir.Kernel) error {
	if required := kernel.GroupSize; required != [3]uint64{} {
		if r.HasLocal() && r.Local != required {
			return fmt.Errorf("kernel %q requires the local size %s, not %s", kernel.Name, Range{Dims: 3}.Spell(required),
				r.Spell(r.Local))
		}
		r.Local = required
		if required[2] > 1 || required[1] > 1 {
			r.Dims = 3
		}
	}
	if d := slices.Index(r.Local[:], 0); d >= 0 {
		return fmt.Errorf("the local size %s is zero in dimension %d", r.Spell(r.Local), d)
	}
	if max(r.Local[0], r.Local[1], r.Local[2]) > MaxGroupSize || r.GroupSize() > MaxGroupSize {
		return fmt.Errorf("the local size %s is more than the %d work-items that a group may have", r.Spell(r.Local),
			MaxGroupSize)
	}
	for d, size := range r.Local {
		if r.Global[d]%size != 0 && !kernel.NonUniform {
			return fmt.Errorf("the local size %s does not divide the global size %s: "+
				"round the global size up to %d in dimension %d, and test the id in the kernel",
				r.Spell(r.Local), r.Spell(r.Global), (r.Global[d]/size+1)*size, d)
		}
	}
	return nil
}
