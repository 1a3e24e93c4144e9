package main

import "fmt"

func answer(question int) int {
	reply := question * 2
	return reply // REPLY
}

func main() {
	fmt.Println("ready")
	for question := 0; ; {
		if _, err := fmt.Scan(&question); err != nil {
			return
		}
		fmt.Println(answer(question))
	}
}
