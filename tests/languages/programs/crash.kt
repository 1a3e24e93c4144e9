fun pick(prices: List<Int>, count: Int): Int {
    return prices[count] // CRASH
}

fun main() {
    println(pick(listOf(3, 5, 7), 3))
}
