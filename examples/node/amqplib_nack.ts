// amqplib that answers a failure with nack, whose default is to requeue.
import { connect, type ConsumeMessage } from "amqplib";
import { handle, parse } from "./orders.js";

const connection = await connect(process.env.AMQP_URL!);
const channel = await connection.createChannel();
await channel.assertQueue("orders");
await channel.prefetch(1);
await channel.consume("orders", async (message: ConsumeMessage | null): Promise<void> => {
  if (message === null) return;
  try {
    await handle(parse(message.content));
    channel.ack(message);
  } catch {
    channel.nack(message);
  }
});
