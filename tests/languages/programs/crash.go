package main

func pick(prices []int, count int) int {
	return prices[count] // CRASH
}

func main() {
	println(pick([]int{3, 5, 7}, 3))
}
