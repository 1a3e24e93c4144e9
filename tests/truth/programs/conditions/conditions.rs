// Each `if` says in which rounds its condition holds. One marked `!` may be refused.
#![allow(dead_code)]
use std::collections::HashMap;

#[derive(Clone, Copy, PartialEq)]
enum Colour { Red, Green, Blue }
#[derive(PartialEq)]
enum State { Idle, Busy(usize) }
const LEAST: usize = 1;
struct Order { id: u32, name: String, items: Vec<i32>, paid: bool }

fn held(line: u32, round: usize) { println!("held {line} {round}"); }

fn check(round: usize, order: &Order, word: &str, signed: i8, limit: &i32, colour: Colour) {
    let n = round % 3;
    let byte = [0u8, 200, 97][n];
    let letter = ['a', 'é', '\0'][n];
    let ratio = [0.0, 0.5, -1.5][n];
    let found = [None, Some(3), Some(0)][n];
    let parsed: Result<i32, _> = word.parse();
    let pair = (n as i32, n == 1);
    let stock: HashMap<usize, i32> = (0..n).map(|key| (key, 1)).collect();
    let wide = [0u64, 1 << 32, u64::MAX][n];
    let tenth = [0.0f32, 0.1, 0.2][n];
    let state = if n == 1 { State::Idle } else { State::Busy(n) };
    let (shared, other, copy) = (std::rc::Rc::new(n), &7, vec![5]);
    if n == 1 { held(line!(), round) }
    if order.paid { held(line!(), round) }
    if !order.paid && n > 0 { held(line!(), round) }
    if order.id % 2 == 0 || n == 0 { held(line!(), round) }
    if signed < 0 { held(line!(), round) }
    if byte > 127 { held(line!(), round) }
    if byte == b'a' { held(line!(), round) }
    if letter == 'a' { held(line!(), round) }
    if letter == 'é' { held(line!(), round) }
    if ratio > 0.25 { held(line!(), round) }
    if wide > 4_000_000_000 { held(line!(), round) }
    if *limit == 7 { held(line!(), round) }
    if pair.1 { held(line!(), round) }
    if pair.0 == 2 { held(line!(), round) }
    if n as i32 - 1 < 0 { held(line!(), round) }
    if word == "12" { held(line!(), round) }
    if word != "" { held(line!(), round) }
    if "tea" == word { held(line!(), round) }
    if order.name == "pot" { held(line!(), round) }
    if word.is_empty() { held(line!(), round) }
    if !order.items.is_empty() && order.items[0] == 5 { held(line!(), round) }
    if order.items.len() > 1 { held(line!(), round) }
    if stock.len() == 2 { held(line!(), round) }
    if found.is_none() { held(line!(), round) }
    if found == Some(3) { held(line!(), round) }
    if found != None { held(line!(), round) }
    if parsed.is_ok() { held(line!(), round) }
    if colour == Colour::Green { held(line!(), round) }
    if word.starts_with("te") { held(line!(), round) }
    if order.name.contains("o") { held(line!(), round) }
    if limit == &7 { held(line!(), round) }
    if order.name == word { held(line!(), round) }
    if n & 2 == 2 { held(line!(), round) }
    if (signed as u8) > 200 { held(line!(), round) }
    if (signed - 1) % 3 == -1 && signed as i32 / 2 == -1 { held(line!(), round) }
    if tenth == 0.1 { held(line!(), round) }
    if order.items.contains(&9) { held(line!(), round) }
    if stock.contains_key(&1) && stock[&1] == 1 { held(line!(), round) }
    if found.is_some() && found.unwrap() > 1 { held(line!(), round) }
    if parsed == Ok(12) { held(line!(), round) }
    if state == State::Idle { held(line!(), round) }
    if *shared == 1 { held(line!(), round) }
    if n > LEAST { held(line!(), round) } // !
    if limit == other { held(line!(), round) } // !
    if order.items == copy { held(line!(), round) } // !
    if order.items.iter().any(|item| *item > 5) { held(line!(), round) } // !
    if matches!(colour, Colour::Red) { held(line!(), round) } // !
}

fn main() {
    for round in 0..6 {
        let n = round % 3;
        let name = ["cup", "pot", "tea"][n].to_string();
        let order = Order { id: n as u32, name, items: [5, 9][..n].to_vec(), paid: n == 1 };
        let colour = [Colour::Red, Colour::Green, Colour::Blue][n];
        check(round, &order, ["", "12", "tea"][n], [0, -3, 4][n], &[0, 7, 9][n], colour);
    }
}
