#include <stdio.h>
struct node { int value; struct node *next; };
int sum(struct node *node, int count) {
    int total = 0;
    for (int i = 0; i < count; i++) {
        total += node->value;  // CRASH
        node = node->next;
    }
    return total;
}
int main(void) {
    struct node last = {2, NULL}, first = {1, &last};
    printf("summing\n");
    return sum(&first, 3);
}
