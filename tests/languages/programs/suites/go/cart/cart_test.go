package cart

import (
	"fmt"
	"os"
	"testing"
)

func TestReadsItsOwnFolder(t *testing.T) {
	if _, err := os.ReadFile("testdata/price"); err != nil {
		t.Fatal(err)
	}
}

func TestRecovers(t *testing.T) {
	defer func() { recover() }()
	panic("expected")
}

func TestFailsAnotherT(t *testing.T) { new(testing.T).Fail() }

func TestSkips(t *testing.T) { t.Skip("not today") }

func TestRows(t *testing.T) {
	for _, row := range []struct {
		name     string
		in, want int
	}{{"far below", -5, 5}, {"just below (-1)", -1, 1}, {"above", 2, 2}} {
		t.Run(row.name, func(t *testing.T) {
			if got := Abs(row.in); got != row.want {
				t.Errorf("got %d", got)
			}
		})
	}
}

func TestLoop(t *testing.T) {
	for _, row := range [][2]int{{4, 4}, {-1, 1}, {-3, 3}, {7, 8}, {9, 9}} {
		if got := Abs(row[0]); got != row[1] {
			t.Errorf("Abs(%d) is %d,\nnot %d", row[0], got, row[1])
		}
	}
}

func TestParallel(t *testing.T) {
	t.Parallel()
	t.Log("only a remark")
	t.Fatal("gave up")
}

func ExampleAbs() {
	fmt.Println(Abs(-1))
	// Output: 1
}

func ExampleAbs_positive() {
	fmt.Println(Abs(2))
	// Output: 2
}
