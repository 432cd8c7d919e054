// kafkajs that copies a failed record to a dead-letter topic.
import { Kafka, type EachMessagePayload } from "kafkajs";
import { handle, parse } from "./orders.js";

const kafka = new Kafka({ brokers: [process.env.KAFKA_BOOTSTRAP!] });
const producer = kafka.producer();
await producer.connect();
const consumer = kafka.consumer({ groupId: "billing" });
await consumer.connect();
await consumer.subscribe({ topic: "orders", fromBeginning: true });
await consumer.run({
  eachMessage: async ({ message }: EachMessagePayload): Promise<void> => {
    try {
      await handle(parse(message.value));
    } catch {
      await producer.send({ topic: "orders.dlt", messages: [{ key: message.key, value: message.value }] });
    }
  },
});
