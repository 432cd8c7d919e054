// A NestJS microservice on RabbitMQ with its default settings.
import "reflect-metadata";
import { Controller, Module } from "@nestjs/common";
import { NestFactory } from "@nestjs/core";
import { EventPattern, Transport, type RmqOptions } from "@nestjs/microservices";
import { handle, type Order } from "./orders.js";

@Controller()
class OrdersController {
  @EventPattern("order_created")
  async onOrder(order: Order): Promise<void> {
    await handle(order);
  }
}

@Module({ controllers: [OrdersController] })
class AppModule {}

const app = await NestFactory.createMicroservice<RmqOptions>(AppModule, {
  transport: Transport.RMQ,
  options: { urls: [process.env.AMQP_URL!], queue: "orders", queueOptions: { durable: true } },
});
await app.listen();
