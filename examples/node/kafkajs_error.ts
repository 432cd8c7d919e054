// kafkajs whose handler throws an Error, which kafkajs retries.
import { Kafka, type EachMessagePayload } from "kafkajs";
import { handle, parse } from "./orders.js";

const kafka = new Kafka({ brokers: [process.env.KAFKA_BOOTSTRAP!] });
const consumer = kafka.consumer({ groupId: "billing" });
await consumer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
await consumer.run({
  eachMessage: async ({ message }: EachMessagePayload): Promise<void> => {
    try {
      await handle(parse(message.value));
    } catch (cause) {
      throw new Error("the order could not be charged", { cause });
    }
  },
});
