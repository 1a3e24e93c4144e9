options gen2
options debugger
require daslib/debug
require strings

enum Colour {
    red
    green
}
struct Point {
    x : int
    y : int
}
struct Segment {
    from : Point
    to : Point
}
variant Either {
    number : int
    word : string
}

[export]
def main() {
    var negative = -7
    var widest = 0xffffffffu
    var large = -5000000000l
    var huge = 0xfffffffffful
    var small = int8(-3)
    var octet = uint8(200)
    var medium = int16(-300)
    var unsigned = uint16(7)
    var single = 1.5
    var real = 0.25lf
    var yes = true
    var no = false
    var text = "plain é"
    var nothing = ""
    var pair = int2(1, 2)
    var triple = float3(1.5, 2.5, 3.5)
    var quad = uint4(1u, 2u, 3u, 4u)
    var span = range(1, 4)
    var colour = Colour.green
    var fixed = fixed_array(3, 5, 7)
    var point = Point(x = 1, y = -2)
    var segment = Segment(from = Point(x = 1, y = 2), to = Point(x = 3, y = 4))
    var both = (1, "a")
    var either = Either(number = 4)
    var pointer = new Point(x = 5, y = 6)
    var items <- [3, 5, 7]
    var words <- ["one", "two"]
    var nested <- [[1], [2, 3]]
    var points <- [Point(x = 1, y = 2)]
    var stock <- {"cup" => 2}
    var by_number <- {40 => "forty"}
    var no_items : array<int>
    var nowhere : Point?
    var long = repeat("0123456789", 1200) + "end"
    print("negative = {negative}\n")
    print("widest = {widest}\n")
    print("large = {large}\n")
    print("huge = {huge}\n")
    print("small = {small}\n")
    print("octet = {octet}\n")
    print("medium = {medium}\n")
    print("unsigned = {unsigned}\n")
    print("single = {single}\n")
    print("real = {real}\n")
    print("yes = {yes}\n")
    print("no = {no}\n")
    print("text = {text}\n")
    print("nothing = {nothing}\n")
    print("pair = {pair}\n")
    print("triple = {triple}\n")
    print("quad = {quad}\n")
    print("span = {span}\n")
    print("colour = {colour}\n")
    print("fixed = {fixed}\n")
    print("point = {point}\n")
    print("segment = {segment}\n")
    print("both = {both}\n")
    print("either = {either}\n")
    print("pointer = {pointer}\n")
    print("items = {items}\n")
    print("words = {words}\n")
    print("nested = {nested}\n")
    print("points = {points}\n")
    print("stock = {stock}\n")
    print("by_number = {by_number}\n")
    print("no_items = {no_items}\n")
    print("nowhere = {nowhere}\n")
    print("long = \"{long}\"\n")
    print("stop\n") // STOP
}
