const { writeSync } = require("node:fs");
const { createInterface } = require("node:readline");
const { Queue, Worker } = require("bullmq");

const connection = { url: process.env.REDIS_URL };
const concurrency = 10;

function fail(error) {
  console.error(error);
  process.exit(1);
}

function worker() {
  let finished = 0;
  new Worker("jobs", async () => {}, { connection, concurrency }).on("error", fail).on("completed", () => {
    if (++finished % 100 === 0) writeSync(3, ".");
  });
}

async function producer() {
  const queue = new Queue("jobs", { connection }).on("error", fail);
  for await (const line of createInterface({ input: process.stdin })) {
    const add = async () => {
      for (let i = 0; i < Number(line) / concurrency; i++) await queue.add("empty", {}, { removeOnComplete: true });
    };
    await Promise.all(Array.from({ length: concurrency }, add));
  }
}

({ worker, producer })[process.argv[2]]();
