package shop.core;

import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.*;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CartTest {
  @Test
  void passes() {
    assertThrows(IllegalArgumentException.class, () -> Cart.total(1, -1));
    try {
      fail("caught");
    } catch (AssertionError expected) {
      assertEquals(2, Cart.total(1, 2));
    }
  }

  @Test
  void skips() {
    Assumptions.assumeTrue(false);
  }

  @Test
  void compares() {
    int total = Cart.total(5, 3);
    assertEquals(15, total);
  }

  @Test
  void raises() {
    Cart.total(5, -2);
  }

  @Test
  void raisesNothing() {
    assertThrows(IllegalArgumentException.class, () -> Cart.total(1, 1));
  }

  @Test
  void failsTwice() {
    assertAll(() -> assertEquals(1, 2), () -> assertEquals(3, 4));
  }

  @Test
  void cleansUp() throws Exception {
    try (AutoCloseable resource = () -> {}) {
      int left = 4;
      assertEquals(0, left);
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 3, 2, 4})
  void rows(int count) {
    assertEquals(count, Cart.total(1, count));
  }

  @TestFactory
  DynamicTest made() {
    return DynamicTest.dynamicTest("made[1]", () -> {
      int count = 3;
      assertThrows(IllegalArgumentException.class, () -> Cart.total(1, -1));
      assertEquals(0, count);
    });
  }

  @Nested
  class Inner {
    @Test
    void nested() {
      assertTrue(Cart.total(0, 3) == 0, "free things cost nothing");
    }
  }
}
