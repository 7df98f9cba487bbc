package expression

import (
	"errors"
	"fmt"
	"reflect"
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
	switch {
	case op == "[" && isCompound && isWholeY:
		return whole.Index(b)
	case op == "[":
		return nil, errors.New("only a pointer, an array or a vector has elements, and an index is a whole number")
	case isWholeX && isWholeY && (op == "<<" || op == ">>"):
		return integerTypes[rank(x)](op, a, b)
	case isWholeX && isWholeY:
		return integerTypes[max(rank(x), rank(y))](op, a, b)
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

// integerTypes computes in each of C's promoted types. Of two, the later is the common one.
var integerTypes = [...]func(op string, a, b int64) (Value, error){
	integers[int32], integers[uint32], integers[int64], integers[uint64],
}

// rank gives the index of a value's type in integerTypes, or -1.
func rank(x Value) int {
	kinds := []reflect.Kind{reflect.Int32, reflect.Uint32, reflect.Int64, reflect.Uint64}
	return slices.Index(kinds, reflect.ValueOf(x).Kind())
}

type integer interface {
	int32 | uint32 | int64 | uint64
}

func integers[N integer](op string, a, b int64) (Value, error) {
	x, y := N(a), N(b)
	shift := y & N(reflect.TypeFor[N]().Bits()-1)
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
		return x << shift, nil
	case ">>":
		return x >> shift, nil
	}
	return numbers(op, x, y)
}

func numbers[N integer | float32 | float64](op string, x, y N) (Value, error) {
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
		return int32(1)
	}
	return int32(0)
}

func asInteger(x Value) (int64, bool) {
	if rank(x) < 0 {
		return 0, false
	}
	return reflect.ValueOf(x).Convert(reflect.TypeFor[int64]()).Int(), true
}

func asFloat(x Value) (float64, error) {
	if number := reflect.ValueOf(x); rank(x) >= 0 || number.CanFloat() {
		return number.Convert(reflect.TypeFor[float64]()).Float(), nil
	}
	return 0, errNotNumber
}
