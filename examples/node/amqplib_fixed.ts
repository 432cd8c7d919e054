// amqplib that answers a failure with reject, on a quorum queue with a limit and a dead-letter queue.
import { connect, type ConsumeMessage } from "amqplib";
import { handle, parse } from "./orders.js";

const connection = await connect(process.env.AMQP_URL!);
const channel = await connection.createChannel();
await channel.assertQueue("orders.dlq");
await channel.assertQueue("orders", {
  deadLetterExchange: "",
  deadLetterRoutingKey: "orders.dlq",
  arguments: { "x-queue-type": "quorum", "x-delivery-limit": 2 },
});
await channel.prefetch(1);
await channel.consume("orders", async (message: ConsumeMessage | null): Promise<void> => {
  if (message === null) return;
  try {
    await handle(parse(message.content));
    channel.ack(message);
  } catch {
    channel.reject(message, true); // from RabbitMQ 4.3, a nack does not count toward the limit
  }
});
