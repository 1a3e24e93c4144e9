// Each function logs the lines that it runs, with t. A line marked `?` has no place for that.
options gen2
options debugger
require daslib/debug
require daslib/rtti

var logged = ""

def t(value : int) : int {
    logged += " {int(get_line_info(1).line)}"
    return value
}
def straight(n : int) : int {
    let a = t(n + 1)
    let b = t(a * 2)
    return t(b)
}
def guard_passed(n : int) : int {
    if (t(n) < 0) { return 0; }
    let m = t(n + 1)
    return t(m)
}
def guard_taken(n : int) : int {
    if (t(n) > 0) {
        return t(0)
    }
    return t(n)
}
def postfix(n : int) : int {
    return 0 if (t(n) < 0)
    return t(n)
}
def branches(n : int) : int {
    var m = t(0)
    if (t(n) == 0) {
        m = t(5)
    } elif (t(n) == 2) {
        m = t(6)
    } else {
        m = t(7)
    }
    return t(m)
}
def otherwise(n : int) : int {
    if (t(n) < 0) {
        return t(1)
    } else {
        return t(2)
    }
}
def counted(n : int) : int {
    var sum = t(0)
    for (i in range(n)) { // ?
        sum += t(i)
    }
    return t(sum)
}
def ranged(n : int) : int {
    var sum = t(0)
    for (item in [1, 2]) { // ?
        sum += t(item)
    }
    return t(sum)
}
def repeated(n : int) : int {
    var m = t(n)
    while (t(m) > 0) {
        m -= t(1)
    }
    return t(m)
}
def never_entered(n : int) : int {
    var m = t(n)
    while (t(m) < 0) {
        m += t(1)
    }
    return t(m)
}
def skipping(n : int) : int {
    for (i in range(5)) { // ?
        t(i)
        if (t(i) == 0) { continue; }
        if (t(i) == n) { break; }
        t(0)
    }
    return t(n)
}
def nested(n : int) : int {
    for (i in range(n)) { // ?
        for (j in range(i + 1)) { // ?
            t(j)
        }
    }
    return t(n)
}
def from_a_loop(n : int) : int {
    for (i in range(9)) { // ?
        if (t(i) == n) {
            return t(i)
        }
    }
    return t(-1)
}
def cleaning(n : int) : int {
    var m = t(n)
    {
        m += t(1)
    } finally { // ?
        t(0)
    }
    return t(m)
}
def choosing(n : int) : int {
    let m = t(n) > 1 ? 5 : 6
    return t(m)
}
def recursive(n : int) : int {
    if (t(n) == 0) { return 1; }
    let rest = recursive(n - 1) // ?
    return t(n * rest)
}

def report(name : string; result : int) {
    print("{name}:{logged} = {result}\n")
    logged = ""
}

[export]
def main() {
    report("straight", straight(2))
    report("guard_passed", guard_passed(2))
    report("guard_taken", guard_taken(2))
    report("postfix", postfix(2))
    report("branches", branches(2))
    report("otherwise", otherwise(2))
    report("counted", counted(2))
    report("ranged", ranged(2))
    report("repeated", repeated(2))
    report("never_entered", never_entered(2))
    report("skipping", skipping(2))
    report("nested", nested(2))
    report("from_a_loop", from_a_loop(2))
    report("cleaning", cleaning(2))
    report("choosing", choosing(2))
    report("recursive", recursive(2))
}
