package main

import (
	"fmt"
	"os"

	"example.com/shop/cart"
)

func main() {
	fmt.Println(cart.Abs(-4), os.Args[1:], os.Getenv("TILL"))
}
