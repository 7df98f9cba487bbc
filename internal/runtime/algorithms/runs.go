package algorithms

import "context"

// fewInRuns is the most elements for which the plain loop is quicker.
const fewInRuns = 12_000

// ReduceByKey combines the values of each run of equal keys, and returns the number of runs.
func ReduceByKey[K, V Number](
	ctx context.Context, q Queue, op Op, dstKeys Array[K], dstValues Array[V], keys Array[K], values Array[V],
) (int, error) {
	switch {
	case op > Max:
		return 0, errOp(op)
	case keys.Len() != values.Len():
		return 0, errLengths("keys", keys, "values", values)
	case dstKeys.Len() != dstValues.Len():
		return 0, errLengths("dstKeys", dstKeys, "dstValues", dstValues)
	case overlapPartly(dstKeys.elements, keys.elements):
		return 0, errOverlapPartly("dstKeys", "keys")
	case overlapPartly(dstValues.elements, values.elements):
		return 0, errOverlapPartly("dstValues", "values")
	case overlap(dstKeys.elements, dstValues.elements):
		return 0, errOverlap("dstKeys", "dstValues")
	case overlap(dstKeys.elements, values.elements):
		return 0, errOverlap("dstKeys", "values")
	case overlap(dstValues.elements, keys.elements):
		return 0, errOverlap("dstValues", "keys")
	case keys.Len() <= fewInRuns && keys.isAtHand() && values.buffer == nil && dstKeys.buffer == nil &&
		dstValues.buffer == nil:
		return reduceRunsPlain(op, dstKeys.elements, dstValues.elements, keys.elements, values.elements)
	}
	return reduceRunsOn(ctx, q, op, dstKeys, dstValues, keys, values)
}

func reduceRunsOn[K, V Number](
	ctx context.Context, q Queue, op Op, dstKeys Array[K], dstValues Array[V], keys Array[K], values Array[V],
) (int, error) {
	var runs int
	t := task{isShort: keys.Len() <= fewInRuns, isCounting: true}
	t.operands = []operand{output(dstKeys), output(dstValues), input(keys), input(values)}
	t.plain = func() (err error) {
		runs, err = reduceRunsPlain(op, dstKeys.elements, dstValues.elements, keys.elements, values.elements)
		return err
	}
	t.kernels = func(j *job, operands []array) error {
		if runs = j.reduceRuns(op, operands[0], operands[1], operands[2], operands[3]); runs > dstKeys.Len() {
			return errRoom("dstKeys", dstKeys.Len(), runs)
		}
		return nil
	}
	if err := t.perform(ctx, q); err != nil {
		return 0, err
	}
	return runs, nil
}

// reduceRuns writes nothing if there are more runs than there is room.
func (j *job) reduceRuns(op Op, dstKeys, dstValues, keys, values array) (runs int) {
	c := j.cut(keys.len(), j.grain(), leastSpanBytes/8)
	if c.each < c.n || j.isGPU { // one span would overwrite what another has yet to read
		if dstKeys.isAt(keys) {
			keys = j.clone(keys)
		}
		if dstValues.isAt(values) {
			values = j.clone(values)
		}
	}
	k := kernel{file: "runs", name: "count", t: values.kind, u: keys.kind, op: op}
	ends, unfinished := j.temporary(countKind, c.spans), j.temporary(values.kind, c.spans)
	j.run(k, c, ends, keys)
	j.scanFew(Sum, ends)
	k.name = "total"
	j.run(k, c, dstKeys, dstValues, unfinished, dstKeys.len(), ends, keys, values)
	if k.name = "join"; c.each < c.n {
		j.runGroups(k, c.spans/j.subGroups, dstValues, unfinished, dstKeys.len(), ends)
	}
	return j.last(ends)
}

func reduceRunsPlain[K, V Number](op Op, dstKeys []K, dstValues []V, keys []K, values []V) (runs int, err error) {
	if len(dstKeys) < len(keys) {
		for i := 1; i < len(keys); i++ {
			runs += flag(keys[i] != keys[i-1])
		}
		if runs+1 > len(dstKeys) {
			return 0, errRoom("dstKeys", len(dstKeys), runs+1)
		}
	}
	if len(keys) == 0 {
		return 0, nil
	}
	key, total := keys[0], values[0]
	runs, keys, values, dstValues = 0, keys[1:], values[1:][:len(keys)-1], dstValues[:len(dstKeys)]
	for i, next := range keys {
		switch x := values[i]; {
		case next != key:
			dstKeys[runs], dstValues[runs] = key, total
			runs, total = runs+1, x
		case op == Sum:
			total += x
		default:
			total = combine(op, total, x)
		}
		key = next // as in the kernels, of 0 and -0 the last stands for the run
	}
	dstKeys[runs], dstValues[runs] = key, total
	return runs + 1, nil
}
