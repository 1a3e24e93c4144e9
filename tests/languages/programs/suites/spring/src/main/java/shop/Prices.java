package shop;

import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class Prices {
  private int served;

  @GetMapping("/total")
  String total(@RequestParam int price, @RequestParam int count) {
    int total = price + count;
    return total + " for customer " + ++served;
  }
}
