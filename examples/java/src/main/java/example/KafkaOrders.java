package example;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Profile;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Spring Kafka with its default error handler, and with one that writes dead letters. */
@Configuration
@Profile({"kafka", "kafka-fixed"})
class KafkaOrders {
    @KafkaListener(topics = "orders")
    void onOrder(String body) throws InterruptedException {
        Orders.handle(body);
    }

    @Bean
    @Profile("kafka-fixed")
    DefaultErrorHandler deadLetters(KafkaTemplate<?, ?> template) {
        return new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template), new FixedBackOff(1000, 2));
    }
}
