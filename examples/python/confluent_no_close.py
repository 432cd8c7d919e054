"""confluent-kafka with auto-commit, which an exception ends without a close."""

import json
import os

from confluent_kafka import Consumer

from orders import handle

consumer = Consumer(
    {"bootstrap.servers": os.environ["KAFKA_BOOTSTRAP"], "group.id": "billing", "auto.offset.reset": "earliest"}
)
consumer.subscribe(["orders"])
while True:
    record = consumer.poll(1)
    if record is not None and record.error() is None:
        handle(json.loads(record.value()))
