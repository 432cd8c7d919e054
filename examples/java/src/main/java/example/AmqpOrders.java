package example;

import java.nio.charset.StandardCharsets;
import org.springframework.amqp.core.Declarables;
import org.springframework.amqp.core.Message;
import org.springframework.amqp.core.Queue;
import org.springframework.amqp.core.QueueBuilder;
import org.springframework.amqp.rabbit.annotation.RabbitListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;

/** Spring AMQP with its default settings, and with the fix. */
@Configuration
@Profile({"amqp", "amqp-fixed"})
class AmqpOrders {
    @RabbitListener(queues = "orders")
    void onOrder(Message message) throws InterruptedException {
        Orders.handle(new String(message.getBody(), StandardCharsets.UTF_8));
    }

    @Bean
    @Profile("amqp")
    Queue plainQueue() {
        return new Queue("orders");
    }

    /** The other half of the fix is default-requeue-rejected, in application.properties. */
    @Bean
    @Profile("amqp-fixed")
    Declarables queueWithDeadLetters() {
        return new Declarables(
                QueueBuilder.durable("orders").deadLetterExchange("").deadLetterRoutingKey("orders.dlq").build(),
                QueueBuilder.durable("orders.dlq").build());
    }
}
