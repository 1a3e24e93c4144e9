package main

import (
	"fmt"
	"os"
)

type Item struct {
	name  string
	price int
}

func add(total, price int) int {
	result := total + price // ADD
	return result
}

func main() {
	prices := []int{3, 5, 7}
	stock := map[string]int{"cup": 2}
	kettle := &Item{"kettle", 39}
	total := 0
	for _, price := range prices {
		total = add(total, price) // LOOP
	}
	fmt.Println("total", total) // PRINT
	_, _ = stock, kettle
	os.Exit(3)
}
