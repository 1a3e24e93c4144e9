package shop.app;

import static org.junit.Assert.assertEquals;

import org.junit.Test;
import org.junit.runner.RunWith;
import org.junit.runners.Parameterized;
import shop.core.Cart;

@RunWith(Parameterized.class)
public class RowsTest {
  @Parameterized.Parameter public int count;

  @Parameterized.Parameters
  public static Object[] counts() {
    return new Object[] {1, 3};
  }

  @Test
  public void rows() {
    assertEquals(count, Cart.total(1, count));
  }
}
