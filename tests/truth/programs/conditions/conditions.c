// Each `if` says in which rounds its condition holds. One marked `!` may be refused.
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

#define HELD printf("held %d %d\n", __LINE__, round)
enum colour { RED, GREEN, BLUE };
struct order { int id; unsigned paid : 1; };

static void check(int round, const char *word, struct order *order) {
  int n = round % 3;
  char letter = "\0a0"[n];
  unsigned char byte = n * 100;
  bool flag = n == 1;
  double ratio = n * 0.25;
  long long wide = (long long)n << 32;
  unsigned count = n;
  enum colour colour = n;
  if (letter) HELD;
  if (letter == '0') HELD;
  if (byte > 127) HELD;
  if (flag) HELD;
  if (!flag && n) HELD;
  if (ratio) HELD;
  if (wide) HELD;
  if (n & 2) HELD;
  if (count - 1 > 5) HELD;
  if (colour) HELD;
  if (colour == BLUE) HELD;
  if (order) HELD;
  if (order && order->paid) HELD;
  if (order && (*order).id > 3 && order != NULL) HELD;
  if (order == NULL) HELD;
  if (*word) HELD;
  if (word[0] == 't') HELD;
  if (strcmp(word, "tea") == 0) HELD;
  if (strlen(word) > 2) HELD;
}

int main(void) {
  const char *words[] = {"", "12", "tea"};
  for (int round = 0; round < 6; round++) {
    struct order order = {round, round % 3 == 1};
    check(round, words[round % 3], round % 3 ? &order : NULL);
  }
}
