package tax

import "testing"

func TestPasses(t *testing.T) {}

func TestPanics(t *testing.T) {
	var rates map[string]int
	rates["food"] = 7
}
