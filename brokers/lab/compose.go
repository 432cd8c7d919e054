package lab

import _ "embed"

// Compose is a Docker Compose file for Kafka and RabbitMQ 4.3, with the flags that reach them.
//
//go:embed files/compose.yaml
var Compose string

const composeCommands = `:
  ackscope lab compose > compose.yaml
  docker compose up --detach --wait
  ackscope --kafka 127.0.0.1:9092 --rabbitmq amqp://127.0.0.1:5672`
