// The handler of every Node example. It logs each start and each finish.
import { setTimeout as sleep } from "node:timers/promises";

export interface Order {
  id: number;
  amount: number;
  seconds?: number;
}

export function parse(body: Buffer | null): Order {
  return JSON.parse(String(body)) as Order;
}

// handle throws a TypeError on the poison, whose amount is no number.
export async function handle(order: Order): Promise<void> {
  console.log("start", order.id);
  await sleep(1000 * (order.seconds ?? 0));
  const amount = order.amount.toFixed(2);
  console.log("done", order.id, "for", amount);
}
