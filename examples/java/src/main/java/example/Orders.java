package example;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The Spring examples. The active profile chooses one: amqp, amqp-fixed, kafka or kafka-fixed. */
@SpringBootApplication
public class Orders {
    public static void main(String[] args) {
        SpringApplication.run(Orders.class, args);
    }

    /** Logs each start and each finish. It throws a NumberFormatException on the poison. */
    static void handle(String body) throws InterruptedException {
        JsonNode order = JsonMapper.shared().readTree(body);
        System.out.println("start " + order.get("id"));
        Thread.sleep(1000L * order.path("seconds").asInt(0));
        int cents = Integer.parseInt(order.get("amount").asString()) * 100;
        System.out.println("done " + order.get("id") + " for " + cents);
    }
}
