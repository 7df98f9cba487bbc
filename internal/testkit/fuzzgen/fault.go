package fuzzgen

// fault gives a statement that only a faulty program has. Most faults are injected into other statements.
func fault(s *scope) *node {
	if !s.faulty {
		return nil
	}
	m, wild := s.inputs[0], s.anyIndex(s.indexType(), s.chance(20))
	switch roll := s.IntN(40); {
	case roll < 12: // every write to the sink has one value, so their order does not matter
		return line("sink[$] = 77;", wild)
	case roll < 15:
		return line("for (int k = 0; k < trips; k++) sink[$ + k] = 77;", wild)
	case roll < 20:
		return s.checksum(m.typ, code("(*(const $ $ *)((ulong)$ + (int)$ * $))", m.space, m.typ, m.name, wild, m.bytes()))
	case roll < 23: // in no object, since its top bits are not an object's number
		return line("*($ int *)((ulong)$ | 0x7fff000000000000UL) += 1;", oneOf(s.rng, "global", "local", "private"), wild)
	case roll < 25:
		return s.checksum(intType, code("(*(global int *)(ulong)(uint)$)", wild))
	case roll < 29:
		width := oneOf(s.rng, 2, 3, 4, 16)
		return s.checksum(typ{m.scalar, width}, code("vload$($, $)", width, wild, m.name))
	case roll < 31:
		return line("{\nvolatile ulong kept[2] = {(ulong)sink, 0};\n((global char *)kept[$ & 1])[$ * sizeof *sink] = 77;\n}",
			s.value(uintType), wild)
	case roll < 33:
		return line("atomic_or(&sums[$ * 8L + $], 1);", code("(ushort)$", wild), 8*atomicCells-1)
	case roll == 35 && s.traits.Racy:
		return line("atomic_inc((global int *)((global char *)sums + $));", wild)
	case roll == 33:
		return hugeArray(s, wild)
	case roll == 34:
		s.traits.Endless = true
		return line(oneOf(s.rng, "while ($) h++;", "if ($) for (;;) {}",
			"for (uint k = 1; $ && k != 0; k += 2) sink[0] = 77;"), s.condition(1, s.chance(30)))
	case s.traits.Racy:
		space := oneOf(s.rng, "global", "global", "local", "private")
		return line("*($ long *)(($UL << 48) + (long)$) = (long)$;", space, s.IntN(30), wild, s.anyIndex(longType, false))
	}
	return nil
}

func hugeArray(s *scope, index *node) *node {
	length := oneOf(s.rng, 3000, 3000, 20000, 1<<28)
	return line("{\nint huge[$];\nconst long at = $;\nhuge[at] = h;\n$}", length, index,
		s.checksum(intType, code("huge[at]")))
}
