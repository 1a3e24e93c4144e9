package shop.app;

import static org.junit.Assert.*;

import org.junit.*;
import shop.core.Cart;

public class OldTest {
  @Test(expected = IllegalArgumentException.class)
  public void expects() {
    Cart.total(1, -1);
  }

  @Test(expected = IllegalArgumentException.class)
  public void expectsInVain() {
    Cart.total(1, 1);
  }

  @Test
  public void passes() {
    assertThrows(IllegalArgumentException.class, () -> Cart.total(1, -1));
  }

  @Test
  public void skips() {
    Assume.assumeTrue(false);
  }

  @Test
  public void compares() {
    int total = Cart.total(2, 3);
    assertEquals(6, total);
  }
}
