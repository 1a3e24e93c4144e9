#include <stdio.h>

int answer(int question) {
    int reply = question * 2;
    return reply;  // REPLY
}

int main(void) {
    int question;
    setbuf(stdout, NULL);
    puts("ready");
    while (scanf("%d", &question) == 1) printf("%d\n", answer(question));
}
