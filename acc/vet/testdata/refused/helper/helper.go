// Package helper has state that is carried from call to call.
package helper

var seed = 1

func Next() int {
	seed = seed*5 + 1
	return seed
}
