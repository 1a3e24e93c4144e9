package main

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

type Point struct{ X, Y int }
type Celsius float64
type Tagged struct {
	Point
	name string
	tags []string
}
type Box[T any] struct{ item T }
type Stock map[string]int

func show(name, verb string, value any) { fmt.Printf("%s = "+verb+"\n", name, value) }

func main() {
	negative := -7
	var widest uint64 = math.MaxUint64
	var small uint8 = 200
	letter := 'é'
	real := 0.1
	var single float32 = 1.1
	infinite := math.Inf(1)
	wave := complex(1, 2)
	yes := true
	text := "tab\t \"quoted\" é"
	tricky := "[]int len: 3, cap: 3, [1,2,3]"
	empty := ""
	warm := Celsius(21.5)
	wait := 1500 * time.Millisecond
	array := [3]int{3, 5, 7}
	slice := array[1:]
	var noSlice []int
	noItems := []int{}
	bytes := []byte{1, 0, 255}
	words := []string{"one", "two"}
	nested := [][]int{{1}, {2, 3}}
	stock := map[string]int{"cup": 2}
	named := Stock{"pot": 1}
	byNumber := map[int]bool{40: true}
	byPoint := map[Point]int{{1, 2}: 3}
	ofLists := map[string][]int{"k": {1, 2}}
	var noMap map[string]int
	point := Point{1, -2}
	pointer := &point
	var nowhere *Point
	numberPointer := &negative
	points := []Point{{1, 2}, {3, 4}}
	tagged := Tagged{Point{1, 2}, "ada", []string{"a"}}
	row := struct {
		name     string
		in, want int
	}{"neg", -1, 1}
	rows := []struct{ in, want int }{{1, 2}}
	boxed := Box[int]{4}
	var anything any = 42
	var anyPoint any = Point{5, 6}
	var nothing any
	mixed := []any{1, "a", nil}
	failure := errors.New("bad")
	var noError error
	long := strings.Repeat("0123456789", 1200) + "end"

	for name, value := range map[string]any{
		"negative": negative, "widest": widest, "small": small, "letter": letter, "real": real,
		"single": single, "infinite": infinite, "wave": wave, "yes": yes, "warm": warm,
		"array": array, "slice": slice, "noItems": noItems, "bytes": bytes,
		"nested": nested, "byNumber": byNumber, "byPoint": byPoint, "point": point,
		"pointer": pointer, "nowhere": nowhere, "numberPointer": *numberPointer, "points": points,
		"rows": rows, "boxed": boxed, "anything": anything, "anyPoint": anyPoint,
		"nothing": nothing, "noError": noError,
	} {
		show(name, "%+v", value)
	}
	for name, value := range map[string]any{
		"text": text, "tricky": tricky, "empty": empty, "words": words, "long": long,
	} {
		show(name, "%q", value)
	}
	for name, value := range map[string]any{
		"noSlice": noSlice, "noMap": noMap, "stock": stock, "named": named, "ofLists": ofLists,
		"tagged": tagged, "row": row, "mixed": mixed, "wait": wait, "failure": failure,
	} {
		show(name, "%#v", value)
	}
	fmt.Println("stop") // STOP
}
