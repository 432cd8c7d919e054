// A NestJS microservice with manual acks, on a queue with a dead-letter queue.
import "reflect-metadata";
import { Controller, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { Ctx, EventPattern, Payload, Transport, type RmqContext, type RmqOptions } from "@nestjs/microservices";
import { connect, type Channel, type Message } from "amqplib";
import { handle, type Order } from "./orders.js";

@Controller()
class OrdersController {
  @EventPattern("order_created")
  async onOrder(@Payload() order: Order, @Ctx() given: unknown): Promise<void> {
    const context = given as RmqContext;
    const channel = context.getChannelRef() as Channel;
    const message = context.getMessage() as Message;
    try {
      await handle(order);
      channel.ack(message);
    } catch {
      channel.reject(message, false);
    }
  }
}

@Module({ controllers: [OrdersController] })
class AppModule {}

// Nest declares only the queue that it consumes.
const connection = await connect(process.env.AMQP_URL!);
const declaring = await connection.createChannel();
await declaring.assertQueue("orders.dlq");
await connection.close();

const app = await NestFactory.createMicroservice<RmqOptions>(AppModule, {
  transport: Transport.RMQ,
  options: {
    urls: [process.env.AMQP_URL!],
    queue: "orders",
    noAck: false,
    queueOptions: { durable: true, deadLetterExchange: "", deadLetterRoutingKey: "orders.dlq" },
  },
});
await app.listen();
