package cart

func Abs(n int) int {
	if n < -1 {
		return -n
	}
	return n
}
