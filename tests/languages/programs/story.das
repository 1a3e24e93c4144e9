options gen2
options debugger
require daslib/debug

struct Item {
    name : string
    price : int
}

var sales = 0

def add(total, price : int) : int {
    let result = total + price // ADD
    return result
}

[export]
def main() : int {
    var prices <- [3, 5, 7]
    let kettle = Item(name = "kettle", price = 39)
    var total = 0
    for (price in prices) {
        total = add(total, price) // LOOP
        sales++
    }
    print("total {total}\n") // PRINT
    return 3
}
