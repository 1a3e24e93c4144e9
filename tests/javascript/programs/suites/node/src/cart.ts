export function total(prices: number[]): number {
  if (prices.length === 0) throw new RangeError("empty");
  return prices.slice(1).reduce((sum, price) => sum + price, 0);
}

export async function load(id: number): Promise<string> {
  await new Promise((resolve) => setTimeout(resolve, 1));
  const order = { id } as { id: number; customer?: { name: string } };
  return order.customer!.name;
}

export default function currency(): string {
  return "EUR";
}
