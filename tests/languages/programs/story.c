#include <stdio.h>

struct item { const char *name; int price; };

int add(int total, int price) {
    int result = total + price;  // ADD
    return result;
}

int main(void) {
    int prices[] = {3, 5, 7};
    struct item kettle = {"kettle", 39}, *chosen = &kettle;
    int total = 0;
    for (int i = 0; i < 3; i++) {
        total = add(total, prices[i]);  // LOOP
    }
    printf("total %d\n", total);  // PRINT
    return 3;
}
