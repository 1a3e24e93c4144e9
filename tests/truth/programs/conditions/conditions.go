// Each `if` says in which rounds its condition holds. One marked `!` may be refused.
package main

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
)

type Order struct {
	name  string
	items []int
}

func held(round int) {
	_, _, line, _ := runtime.Caller(1)
	fmt.Println("held", line, round)
}

func check(round int, order *Order, word string, err error) {
	n := round % 3
	flag, letter, ratio := n == 1, []rune("aé0")[n], float64(n)/4
	stock := map[string]int{word: n}
	if flag { held(round) }
	if !flag && n > 0 { held(round) }
	if letter == 'é' { held(round) }
	if ratio > 0.25 { held(round) }
	if word == "false" { held(round) }
	if len(word) > 2 { held(round) }
	if err != nil { held(round) }
	if order == nil { held(round) }
	if order != nil && order.name == "pot" { held(round) }
	if order != nil && len(order.items) > 1 { held(round) }
	if stock[word] == 2 { held(round) }
	if stock["12"] == 0 { held(round) } // !
	if strings.HasPrefix(word, "fa") { held(round) }
}

func main() {
	orders := []*Order{nil, {"pot", []int{5}}, {"tea", []int{5, 9}}}
	for round := 0; round < 6; round++ {
		n := round % 3
		check(round, orders[n], []string{"", "12", "false"}[n], []error{nil, errors.New(""), nil}[n])
	}
}
