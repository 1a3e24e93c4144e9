options gen2
options debugger
require daslib/debug

def pick(prices : array<int>; count : int) : int {
    return prices[count] // CRASH
}

[export]
def main() {
    print("{pick([3, 5, 7], 3)}\n")
}
