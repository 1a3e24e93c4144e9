#include <stdio.h>
struct account { int history[4]; int balance; };
void record(struct account *account, int count) {
    for (int i = 0; i <= count; i++) {
        account->history[i] = -1;  // WRITE
    }
}
int main(void) {
    struct account account = {{0}, 100};
    record(&account, 4);  // CALL
    printf("%d\n", account.balance);
}
