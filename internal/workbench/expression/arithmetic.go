package expression

import (
	"errors"
	"fmt"
	"slices"
)

func combine(op string, left, right Expression) Expression {
	if op == "&&" || op == "||" {
		return func(scope Scope) (Value, error) {
			holds, err := left.Holds(scope)
			if err == nil && holds == (op == "&&") {
				holds, err = right.Holds(scope)
			}
			return truth(holds), err
		}
	}
	return func(scope Scope) (Value, error) {
		x, err := left(scope)
		if err != nil {
			return nil, err
		}
		y, err := right(scope)
		if err != nil {
			return nil, err
		}
		return apply(op, x, y)
	}
}

func apply(op string, x, y Value) (Value, error) {
	a, isWholeX := asInteger(x)
	b, isWholeY := asInteger(y)
	whole, isCompound := x.(Compound)
	_, isUnsignedX := x.(uint64)
	_, isUnsignedY := y.(uint64)
	switch {
	case op == "[" && isCompound && isWholeY:
		return whole.Index(b)
	case op == "[":
		return nil, errors.New("only a pointer, an array or a vector has elements, and an index is a whole number")
	case isWholeX && isWholeY && (isUnsignedX || isUnsignedY):
		return integers(op, uint64(a), uint64(b))
	case isWholeX && isWholeY:
		return integers(op, a, b)
	}
	if result, ok := pointers(op, x, y); ok {
		return result, nil
	}
	f, errX := asFloat(x)
	g, errY := asFloat(y)
	if errX != nil || errY != nil {
		return nil, errNotNumber
	}
	_, isDoubleX := x.(float64)
	if _, isDoubleY := y.(float64); isDoubleX || isDoubleY {
		return numbers(op, f, g)
	}
	return numbers(op, float32(f), float32(g))
}

// pointers moves a pointer, holds it against null, or compares or subtracts two.
func pointers(op string, x, y Value) (result Value, ok bool) {
	p, isPointer := x.(Pointer)
	q, areBoth := y.(Pointer)
	if !isPointer && areBoth && (op == "+" || op == "==" || op == "!=") {
		return pointers(op, y, x)
	} else if !isPointer {
		return nil, false
	}
	object, index := p.Place()
	switch n, isWhole := asInteger(y); {
	case isWhole && op == "+":
		return p.Add(n), true
	case isWhole && op == "-":
		return p.Add(-n), true
	case isWhole && n == 0 && (op == "==" || op == "!="):
		return truth(object == "" == (op == "==")), true
	case !areBoth || !slices.Contains([]string{"-", "==", "!=", "<", "<=", ">", ">="}, op):
		return nil, false
	}
	other, otherIndex := q.Place()
	if other != object {
		return truth(op == "!="), op == "==" || op == "!="
	}
	result, _ = numbers(op, index, otherIndex)
	return result, true
}

func integers[N int64 | uint64](op string, x, y N) (Value, error) {
	if y == 0 && (op == "/" || op == "%") {
		return nil, errors.New("it divides by zero")
	}
	switch op {
	case "%":
		return x % y, nil
	case "&":
		return x & y, nil
	case "|":
		return x | y, nil
	case "^":
		return x ^ y, nil
	case "<<":
		return x << (y & 63), nil
	case ">>":
		return x >> (y & 63), nil
	}
	return numbers(op, x, y)
}

func numbers[N int64 | uint64 | float32 | float64](op string, x, y N) (Value, error) {
	switch op {
	case "+":
		return x + y, nil
	case "-":
		return x - y, nil
	case "*":
		return x * y, nil
	case "/":
		return x / y, nil
	case "==", "!=":
		return truth(x == y == (op == "==")), nil
	case "<", "<=":
		return truth(x < y || op == "<=" && x == y), nil
	case ">", ">=":
		return truth(x > y || op == ">=" && x == y), nil
	}
	return nil, fmt.Errorf("%s takes whole numbers", op)
}

func truth(holds bool) Value {
	if holds {
		return int64(1)
	}
	return int64(0)
}

func asInteger(x Value) (int64, bool) {
	if unsigned, ok := x.(uint64); ok {
		return int64(unsigned), true
	}
	signed, ok := x.(int64)
	return signed, ok
}

func asFloat(x Value) (float64, error) {
	switch x := x.(type) {
	case int64:
		return float64(x), nil
	case uint64:
		return float64(x), nil
	case float32:
		return float64(x), nil
	case float64:
		return x, nil
	}
	return 0, errNotNumber
}
