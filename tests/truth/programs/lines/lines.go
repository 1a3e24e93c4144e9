// Each function logs the lines that it runs, with t. A line marked `?` has no place for that.
package main

import (
	"fmt"
	"runtime"
	"sort"
)

func t[T any](value T) T {
	_, _, line, _ := runtime.Caller(1)
	fmt.Print(" ", line)
	return value
}

func straight(n int) int {
	a := t(n + 1)
	b := t(a * 2)
	return t(b)
}
func guardPassed(n int) int {
	if t(n < 0) { return 0 }
	n += t(1)
	return t(n)
}
func guardTaken(n int) int {
	if t(n > 0) {
		return t(0)
	}
	return t(n)
}
func branches(n int) int {
	if t(n == 0) {
		n = t(5)
	} else if t(n == 2) {
		n = t(6)
	} else {
		n = t(7)
	}
	return t(n)
}
func counted(n int) int {
	sum := t(0)
	for i := 0; t(i < n); i++ {
		sum += t(i)
	}
	return t(sum)
}
func ranged(n int) int {
	for _, item := range []int{1, 2} { // ?
		n += t(item)
	}
	return t(n)
}
func labelled(n int) int {
outer: // ?
	for i := 0; t(i < 3); i++ {
		for j := 0; t(j < 3); j++ {
			if t(j == 1) {
				continue outer // ?
			}
			if t(i == n) {
				break outer // ?
			}
		}
	}
	return t(n)
}
func falling(n int) int {
	switch t(n) {
	case 2: // ?
		n = t(20)
		fallthrough // ?
	case 3: // ?
		n = t(30)
	default:
		n = t(40)
	}
	return t(n)
}
func selecting(n int) int {
	ready := make(chan int, t(1))
	select { // ?
	case n = <-ready: // ?
		n = t(1)
	default: // ?
		n = t(9)
	}
	return t(n)
}
func jumping(n int) int {
again: // ?
	n -= t(1)
	if t(n > 0) {
		goto again // ?
	}
	return t(n)
}
func deferring(n int) int {
	defer func() { // ?
		t(n)
		t(n + 1)
	}() // ?
	n += t(1)
	return t(n)
}
func recovering(n int) (result int) {
	defer func() { // ?
		if t(recover() != nil) {
			result = t(-1)
		}
	}() // ?
	panic(t("no"))
}
func callback(n int) int {
	found := sort.Search(t(4), func(i int) bool {
		big := t(i >= n)
		return t(big)
	})
	return t(found)
}
func spawning(n int) int {
	done := make(chan int, t(1))
	go func() { // ?
		done <- n
	}() // ?
	n = <-t(done)
	return t(n)
}
func recursive(n int) int {
	if t(n == 0) {
		return t(1)
	}
	rest := recursive(t(n - 1))
	return t(n * rest)
}
func oneLine(n int) int { return t(n + 1) }

func run(name string, shape func(int) int) {
	fmt.Print(name, ":")
	fmt.Println(" =", shape(2))
}

func main() {
	run("straight", straight)
	run("guardPassed", guardPassed)
	run("guardTaken", guardTaken)
	run("branches", branches)
	run("counted", counted)
	run("ranged", ranged)
	run("labelled", labelled)
	run("falling", falling)
	run("selecting", selecting)
	run("jumping", jumping)
	run("deferring", deferring)
	run("recovering", recovering)
	run("callback", callback)
	run("spawning", spawning)
	run("recursive", recursive)
	run("oneLine", oneLine)
}
