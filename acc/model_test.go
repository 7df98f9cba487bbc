package acc_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kiln/kiln"
	"github.com/kiln/kiln/acc"
	"github.com/kiln/kiln/work"
)

// model is OpenACC's rules for each element of some arrays, which lie end to end in it.
type model struct {
	*testing.T
	q      *kiln.Queue
	random *rand.Rand

	arrays       [][]int32
	host, device []int32
	counts       [][2]int // structured and dynamic
	written      []bool
	ends         []func()
	tables       [2]choice // long ones, which launches use again and again
}

const arrays, length = 5, 24

// choice is rows of the arrays, which may overlap, and where they lie in the model.
type choice struct {
	rows   [][]int32
	bounds [][2]int
}

func (m *model) choose() (c choice) {
	for range 1 + m.random.IntN(6) {
		array, from := m.random.IntN(arrays), m.random.IntN(length)
		to := from + m.random.IntN(length-from+1)
		c.rows, c.bounds = append(c.rows, m.arrays[array][from:to]),
			append(c.bounds, [2]int{array*length + from, array*length + to})
	}
	return c
}

// each visits a choice's elements once.
func (c choice) each(visit func(i int)) {
	for i := range arrays * length {
		if slices.ContainsFunc(c.bounds, func(b [2]int) bool { return b[0] <= i && i < b[1] }) {
			visit(i)
		}
	}
}

func (c choice) within(all []int32) (rows [][]int32) {
	for _, b := range c.bounds {
		rows = append(rows, all[b[0]:b[1]])
	}
	return rows
}

func (m *model) real(i int) *int32    { return &m.arrays[i/length][i%length] }
func (m *model) isPresent(i int) bool { return m.counts[i] != [2]int{} }

func (m *model) enter(c choice, counter int) {
	c.each(func(i int) {
		if !m.isPresent(i) {
			m.device[i], m.written[i] = m.host[i], false
		}
		m.counts[i][counter]++
	})
}

func (m *model) exit(c choice, counter int, out, finalize bool) {
	c.each(func(i int) {
		was := m.isPresent(i)
		m.counts[i][counter] = max(m.counts[i][counter]-1, 0)
		if finalize {
			m.counts[i][counter] = 0
		}
		// What no kernel wrote need not come back.
		if was && !m.isPresent(i) && out && (m.written[i] || *m.real(i) == m.device[i]) {
			m.host[i] = m.device[i]
		}
	})
}

func (m *model) launch() {
	from, to, flat := m.choose(), m.choose(), m.choose()
	if m.random.IntN(2) == 0 {
		from, to = m.tables[0], m.tables[1]
	}
	flat.bounds = flat.bounds[:1]
	succeed(m, m.q.Run(m.Context(), kiln.Range1(1), mix{from.rows, to.rows, flat.rows[0]}))
	for i, x := range m.host {
		if !m.isPresent(i) {
			m.device[i] = x
		}
	}
	mix{from.within(m.device), to.within(m.device), flat.within(m.device)[0]}.Run(work.Item{})
	choice{bounds: slices.Concat(to.bounds, flat.bounds)}.each(func(i int) {
		m.written[i] = true
		if !m.isPresent(i) {
			m.host[i] = m.device[i]
		}
	})
}

func (m *model) update(c choice, to, from []int32) {
	c.each(func(i int) {
		if m.isPresent(i) {
			to[i], m.written[i] = from[i], false
		}
	})
}

func (m *model) begin(c choice) {
	kind, absent := m.random.IntN(5), false
	c.each(func(i int) { absent = absent || !m.isPresent(i) })
	region, err := acc.Begin(m.q,
		[]func(...any) acc.Clause{acc.Copy, acc.CopyOut, acc.CopyIn, acc.Create, acc.Present}[kind](c.rows))
	if (err != nil) != (kind == 4 && absent) {
		m.Fatalf("clause %d, with absent data (%v): %v", kind, absent, err)
	} else if err == nil {
		c.bounds = slices.Clone(c.bounds)
		m.enter(c, 0)
		m.ends = append(m.ends, func() {
			succeed(m, region.End())
			m.exit(c, 0, kind < 2, false)
		})
	}
}

func (m *model) step() (name string) {
	c, either := m.choose(), m.random.IntN(2)
	if m.random.IntN(4) == 0 {
		c = m.tables[m.random.IntN(2)]
	}
	switch m.random.IntN(16) {
	case 10:
		other, i := m.choose(), m.random.IntN(len(c.rows))
		c.rows[i], c.bounds[i] = other.rows[0], other.bounds[0]
		return "a change of row"
	case 0:
		m.begin(c)
		return "begin"
	case 1, 2:
		if len(m.ends) > 0 {
			i := m.random.IntN(len(m.ends))
			m.ends[i]()
			m.ends = slices.Delete(m.ends, i, i+1)
		}
		return "end"
	case 3:
		succeed(m, acc.Enter(m.q, []acc.Clause{acc.CopyIn(c.rows), acc.Create(c.rows)}[either]))
		m.enter(c, 1)
		return "enter"
	case 4, 5:
		clauses := []acc.Clause{[]acc.Clause{acc.CopyOut(c.rows), acc.Delete(c.rows)}[either],
			acc.Finalize()}[:1+m.random.IntN(2)]
		succeed(m, acc.Exit(m.q, clauses...))
		m.exit(c, 1, either == 0, len(clauses) == 2)
		return "exit"
	case 6:
		succeed(m, acc.UpdateSelf(m.q, c.rows))
		m.update(c, m.host, m.device)
		return "update self"
	case 7:
		succeed(m, acc.UpdateDevice(m.q, c.rows))
		m.update(c, m.device, m.host)
		return "update device"
	case 8, 9:
		c.each(func(i int) {
			m.host[i] = int32(either) * m.random.Int32()
			*m.real(i) = m.host[i]
		})
		return "the host's write"
	}
	m.launch()
	return "launch"
}

func TestPresenceFollowsTheModel(t *testing.T) {
	onEach(t, discrete(), func(t *testing.T, q *kiln.Queue) {
		for seed := range uint64(20) {
			const size = arrays * length
			m := &model{T: t, q: q, random: rand.New(rand.NewPCG(seed, 1)),
				host: make([]int32, size), device: make([]int32, size), counts: make([][2]int, size), written: make([]bool, size)}
			for range arrays {
				m.arrays = append(m.arrays, make([]int32, length))
			}
			for i := range m.tables {
				for table, c := &m.tables[i], m.choose(); len(table.rows) < 16; {
					table.rows, table.bounds = append(table.rows, c.rows...), append(table.bounds, c.bounds...)
				}
			}
			for step := range 300 {
				if name, got := m.step(), slices.Concat(m.arrays...); !slices.Equal(got, m.host) {
					t.Fatalf("seed %d, step %d, after %s:\n got %v\nwant %v", seed, step, name, got, m.host)
				}
			}
			for _, end := range m.ends {
				end()
			}
			succeed(t, acc.Exit(q, acc.Delete(m.arrays), acc.Finalize()))
		}
	})
}
