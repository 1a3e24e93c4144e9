// Each `if` says in which rounds its condition holds. One marked `!` may be refused.
options gen2
options debugger
require daslib/debug
require daslib/rtti

struct Order {
    id : int
    paid : bool
}

def held(round : int) {
    print("held {int(get_line_info(1).line)} {round}\n")
}

def check(round : int; word : string; order : Order) {
    var n = round % 3
    var flag = n == 1
    var ratio = float(n) / 4.0
    var items <- [n, 5]
    if (flag) { held(round); }
    if (n == 2) { held(round); }
    if (!flag && n > 0) { held(round); }
    if (n == 0 || flag) { held(round); }
    if (n % 2 == 0) { held(round); } // !
    if (ratio > 0.25) { held(round); } // !
    if (word == "false") { held(round); } // !
    if (order.paid) { held(round); }
    if (order.id != 1) { held(round); }
    if (items[0] == 1) { held(round); }
    if (length(items) > n) { held(round); }
}

[export]
def main() {
    let words = fixed_array("", "12", "false")
    for (round in range(6)) {
        check(round, words[round % 3], Order(id = round % 3, paid = round % 3 == 2))
    }
}
