// Each function logs the lines that it runs, with t. A line marked `?` has no place for that.
#![allow(unused)]

#[track_caller]
fn t<T>(value: T) -> T {
    print!(" {}", std::panic::Location::caller().line());
    value
}

fn straight(n: i32) -> i32 {
    let a = t(n + 1);
    let b = t(a * 2);
    t(b)
}
fn guard_passed(n: i32) -> i32 {
    if t(n < 0) { return 0; }
    let m = t(n + 1);
    t(m)
}
fn guard_taken(n: i32) -> i32 {
    if t(n > 0) {
        return t(0);
    }
    t(n)
}
fn branches(n: i32) -> i32 {
    if t(n == 0) {
        t(5)
    } else if t(n == 2) {
        t(6)
    } else {
        t(7)
    }
}
fn counted(n: i32) -> i32 {
    let mut sum = t(0);
    for i in 0..n { // ?
        sum += t(i);
    }
    t(sum)
}
fn repeated(mut n: i32) -> i32 {
    while t(n > 0) {
        n -= t(1);
    }
    t(n)
}
fn never_entered(mut n: i32) -> i32 {
    while t(n < 0) {
        n += t(1);
    }
    t(n)
}
fn endless(mut n: i32) -> i32 {
    loop { // ?
        n += t(1);
        if t(n > 3) { break; }
    }
    t(n)
}
fn labelled(n: i32) -> i32 {
    'outer: for i in 0..3 { // ?
        for j in 0..3 { // ?
            if t(j == 1) { continue 'outer; }
            if t(i == n) { break 'outer; }
        }
    }
    t(n)
}
fn matched(n: i32) -> i32 {
    match t(n) {
        1 => t(10),
        2 => t(20),
        _ => t(30),
    }
}
fn if_let(n: i32) -> i32 {
    if let Some(m) = t(n.checked_sub(1)) {
        return t(m);
    }
    t(0)
}
fn while_let(n: i32) -> i32 {
    let mut stack = t(vec![n, 1]);
    while let Some(top) = t(stack.pop()) {
        t(top);
    }
    t(n)
}
fn let_else(n: i32) -> i32 {
    let Some(m) = t(n.checked_div(0)) else {
        return t(-1);
    };
    t(m)
}
fn question(n: i32) -> Option<i64> {
    let a = t(n.checked_add(1))?;
    let b = t(a.checked_div(0))?;
    t(Some(b as i64))
}
fn recursive(n: i32) -> i32 {
    if t(n == 0) { return 1; }
    let rest = recursive(t(n - 1));
    t(n * rest)
}
fn if_body(n: i32) -> i32 {
    let mut all = t(vec![]);
    if t(n > 0) {
        all.push(t(n));
    }
    if t(n > 1) {
        all[0] += t(1);
    } else {
        t(0);
    }
    if let Some(word) = t(Some(n.to_string())) {
        t(word.len());
    }
    t(n)
}
fn if_in_a_loop(mut n: i32) -> i32 {
    loop { // ?
        if t(n < 4) {
            n += t(1);
        } else {
            break t(n);
        }
    }
}
fn if_last(n: i32) -> i32 {
    let mut all = t(vec![n]);
    for i in 0..n { // ?
        if t(i >= 0) {
            all[0] += t(i);
        }
    }
    let m = if t(all.len() > 1) {
        t(n + 1)
    } else {
        t(0)
    };
    match t(Some(m.to_string())) {
        Some(word) => { // ?
            all.push(t(word.len() as i32));
        }
        None => {}
    }
    if t(n > 0) {
        t(m) + 1
    } else {
        t(0)
    }
}
struct Shape;
impl Shape {
    fn method(n: i32) -> i32 {
        let m = t(n + 1);
        t(m)
    }
}

macro_rules! run {
    ($($shape:ident)*) => { $(print!("{}:", stringify!($shape)); println!(" = {:?}", $shape(2));)* };
}
fn main() {
    let method = Shape::method;
    run!(straight guard_passed guard_taken branches counted repeated never_entered endless labelled
        matched if_let while_let let_else question recursive if_body if_in_a_loop if_last method);
}
