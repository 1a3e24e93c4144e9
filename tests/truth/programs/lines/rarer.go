// As lines.go, with shapes that are less common.
package main

import (
	"fmt"
	"runtime"
)

func t[T any](value T) T {
	_, _, line, _ := runtime.Caller(1)
	fmt.Print(" ", line)
	return value
}

func refuse(n int) int { panic("no") }
func quiet(n int)      {}
func safely(n int) (result int) {
	defer func() { recover() }()
	return refuse(n)
}
func pair(yield func(int) bool) { _ = yield(1) && yield(2) }

type counter struct{ step int }

func (c *counter) method(n int) int {
	n += t(c.step)
	return t(n)
}
func generic[T int | float64](n T) T {
	n += t[T](1)
	return t(n)
}
func named(n int) (result int) {
	result = t(n + 1)
	return // ?
}
func amended(n int) (result int) {
	defer func() { // ?
		result += t(10)
	}() // ?
	return t(n)
}
func deferredInALoop(n int) int {
	for i := 0; t(i < n); i++ {
		defer func() { // ?
			t(i)
		}() // ?
	}
	return t(n)
}
func deferredCall(n int) int {
	defer quiet(t(n))
	n += t(1)
	return t(n)
}
func recoveredBelow(n int) int {
	n += safely(t(n))
	return t(n)
}
func typed(n int) int {
	switch held := t(any(n)).(type) {
	case string: // ?
		n = t(len(held))
	case int: // ?
		n = t(held + 1)
	}
	return t(n)
}
func tagless(n int) int {
	switch { // ?
	case t(n < 0):
		n = t(0)
	case t(n == 2):
		n = t(7)
	}
	return t(n)
}
func switchedInALoop(n int) int {
	for i := 0; t(i < 2); i++ {
		switch t(i) {
		case 0: // ?
			n += t(1)
		default: // ?
			n += t(2)
		}
	}
	return t(n)
}
func endless(n int) int {
	for { // ?
		n += t(1)
		if t(n > 3) {
			return t(n)
		}
	}
}
func iterated(n int) int {
	for item := range pair { // ?
		n += t(item)
	}
	return t(n)
}
func initialized(n int) int {
	if m := n + 1; t(m < 0) {
		return t(0)
	}
	returned := t(`
return 5
`)
	return t(len(returned))
}
func wrapped(
	n int,
) int {
	n += t(1)
	return t(n)
}
func local(n int) int {
	add := func(m int) int { // ?
		return t(m + 1)
	}
	n = add(t(n))
	return t(n)
}

func run(name string, shape func(int) int) {
	fmt.Print(name, ":")
	fmt.Println(" =", shape(2))
}

func main() {
	run("method", (&counter{1}).method)
	run("generic", generic[int])
	run("named", named)
	run("amended", amended)
	run("deferredInALoop", deferredInALoop)
	run("deferredCall", deferredCall)
	run("recoveredBelow", recoveredBelow)
	run("typed", typed)
	run("tagless", tagless)
	run("switchedInALoop", switchedInALoop)
	run("endless", endless)
	run("iterated", iterated)
	run("initialized", initialized)
	run("wrapped", wrapped)
	run("local", local)
}
