export interface Order {
  item: string;
  count: number;
}

export function discount(order: Order): number {
  let percent = 0;
  for (let i = 1; i < order.count; i++) {
    percent += 5;
  }
  return percent;
}
