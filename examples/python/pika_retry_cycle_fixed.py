"""pika with a retry queue, and a handler that counts the rounds in x-death."""

import json
import os

import pika
from pika.adapters.blocking_connection import BlockingChannel
from pika.spec import Basic, BasicProperties

from orders import handle

RETRIES = 2


def rounds(properties: BasicProperties) -> int:
    deaths = (properties.headers or {}).get("x-death", [])
    return sum(death["count"] for death in deaths if death["queue"] == "orders")


def on_message(channel: BlockingChannel, method: Basic.Deliver, properties: BasicProperties, body: bytes) -> None:
    try:
        handle(json.loads(body))
    except Exception:
        if rounds(properties) < RETRIES:
            channel.basic_reject(method.delivery_tag, requeue=False)
            return
        channel.basic_publish("", "orders.dlq", body, properties)
    channel.basic_ack(method.delivery_tag)


channel = pika.BlockingConnection(pika.URLParameters(os.environ["AMQP_URL"])).channel()
channel.confirm_delivery()
channel.queue_declare("orders.dlq", durable=True)
channel.queue_declare(
    "orders", durable=True, arguments={"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders.retry"}
)
channel.queue_declare(
    "orders.retry",
    durable=True,
    arguments={"x-message-ttl": 1000, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders"},
)
channel.basic_qos(prefetch_count=1)
channel.basic_consume("orders", on_message)
channel.start_consuming()
