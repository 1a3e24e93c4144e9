import kotlin.system.exitProcess

data class Item(val name: String, val price: Int)

var total = 0

fun add(total: Int, price: Int): Int {
    val result = total + price // ADD
    return result
}

fun main() {
    val prices = listOf(3, 5, 7)
    val stock = mapOf("cup" to 2)
    val kettle = Item("kettle", 39)
    prices.forEach { price ->
        total = add(total, price) // LOOP
    }
    println("total $total") // PRINT
    exitProcess(3)
}
