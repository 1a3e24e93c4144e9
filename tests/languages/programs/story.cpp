#include <iostream>
#include <map>
#include <string>
#include <vector>

struct Item { std::string name; int price; };

int add(int total, int price) {
    int result = total + price;  // ADD
    return result;
}

int main() {
    std::vector<int> prices{3, 5, 7};
    std::map<std::string, int> stock{{"cup", 2}};
    Item kettle{"kettle", 39};
    int total = 0;
    for (int price : prices) {
        total = add(total, price);  // LOOP
    }
    std::cout << "total " << total << "\n";  // PRINT
    return 3;
}
