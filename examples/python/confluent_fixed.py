"""confluent-kafka that commits after the handler, and first copies a failed record to a dead-letter topic."""

import json
import os

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

from orders import handle

cluster = {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP"]}
producer = Producer(cluster)
consumer = Consumer(cluster | {"group.id": "billing", "auto.offset.reset": "earliest", "enable.auto.commit": False})


def require_stored(error: KafkaError | None, _: Message) -> None:
    if error is not None:
        raise KafkaException(error)


consumer.subscribe(["orders"])
while True:
    record = consumer.poll(1)
    if record is None or record.error() is not None:
        continue
    try:
        handle(json.loads(record.value()))
    except Exception:
        producer.produce("orders.dlt", record.value(), record.key(), on_delivery=require_stored)
        producer.flush()
    consumer.commit(record, asynchronous=False)
