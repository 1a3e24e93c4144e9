import { Component, type ReactNode, useState } from "react";
import { discount, type Order } from "./prices";

interface Coupon {
  code: string;
}

export function Cart({ item }: { item: string }) {
  const [total, setTotal] = useState(0);
  const [shown, show] = useState("");
  const coupons: Coupon[] = [];

  async function buy() {
    const order: Order = { item, count: 3 };
    const percent = discount(order);
    const reply = await fetch("/api/orders", { method: "POST", body: JSON.stringify(order) });
    const bill = await reply.json();
    setTotal(bill.total - (bill.total * percent) / 100);
  }

  function redeem() {
    const index = coupons.length;
    console.log(coupons[index].code);
  }

  function redeemWithCare() {
    try {
      redeem();
    } catch {
      console.warn("no coupon");
    }
  }

  return (
    <>
      <button id="buy" onClick={buy} />
      <button id="redeem" onClick={redeem} />
      <button id="redeem-async" onClick={async () => redeem()} />
      <button id="careful" onClick={redeemWithCare} />
      <button id="badge" onClick={() => show("bare")} />
      <button id="guarded" onClick={() => show("guarded")} />
      <output>{total}</output>
      {shown === "bare" && <Badge coupon={coupons[0]} />}
      <Boundary>{shown === "guarded" && <Badge coupon={coupons[0]} />}</Boundary>
    </>
  );
}

function Badge({ coupon }: { coupon: Coupon }) {
  return <b>{coupon.code}</b>;
}

class Boundary extends Component<{ children: ReactNode }> {
  state = { failed: false };
  static getDerivedStateFromError = () => ({ failed: true });

  render() {
    return this.state.failed ? <i>sorry</i> : this.props.children;
  }
}
