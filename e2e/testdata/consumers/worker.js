// A consumer that fails on any body with "poison" in it: node worker.js nack|reject
const amqp = require("amqplib");

async function main(onFail) {
  const channel = await (await amqp.connect(process.env.ACKSCOPE_URL)).createChannel();
  await channel.prefetch(10);
  await channel.consume(process.env.ACKSCOPE_QUEUE, (message) => {
    if (!message.content.includes("poison")) channel.ack(message);
    else if (onFail === "nack") channel.nack(message);
    else channel.reject(message, true);
  });
}

main(process.argv[2]);
